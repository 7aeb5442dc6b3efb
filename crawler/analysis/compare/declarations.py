"""Finds the public declarations that a release removed or changed, class members included.

The declarations of the public headers, and of all that they include, are paired by qualified name,
whatever their order or file. Internal namespaces such as `detail` are ignored. A `Signature`
already leaves out export macros, attributes, parameter names, bodies and private members.

This compares text and knows no types. A type that is only spelled another way counts as changed,
and what a macro declares is seen only at namespace scope.

`_Interface` holds one version's declarations, and `_Pairing` compares those of one name.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, repeat
from typing import Literal

import msgspec

from crawler.analysis.compare.contrast import VersionPair
from crawler.analysis.graph.public import is_internal_name, prominence
from crawler.analysis.graph.walks import reachable
from crawler.analysis.symbols.provides import Providers
from crawler.cpp.lexer import tokens_of
from crawler.model.names import Signature, unqualified

Aspect = Literal[
    "kind", "template", "type", "parameters", "optional", "default", "base", "qualifier", "pure"
]
"""The part of a declaration that changed.

`optional` is a new parameter that has a default, and `pure` is a class's new pure virtual function.
"""
_BREAKS_IF_LOST = ("virtual", "static", "const", "&", "&&")
_BREAKS_IF_GAINED = ("= 0", "= delete", "explicit", "final", "class", "static", "const", "&", "&&")
_MAX_OVERLOADS = 30
"""Beyond this many changed overloads of one name, the rest count as removed."""
_MAX_TOKENS = 100
"""How many tokens of two parameter lists are compared, to find the most similar overload."""
_COMPUTED = re.compile(r"\b(?:auto|decltype)\b|>::type\b")
"""A type that the compiler deduces, or that a trait computes."""


class Difference(msgspec.Struct, frozen=True):
    """One way in which a declaration changed. A side that lacks the part has an empty text."""

    aspect: Aspect
    old: str
    new: str


class DeclarationBreak(msgspec.Struct, frozen=True):
    """A public declaration that was removed or changed."""

    change: Literal["removed", "changed"]
    name: str
    file: str
    """The header that has the declaration now or, if it was removed, the header that had it."""
    old: str
    """The text of the old declaration. `new` is that of the new one, or None if it was removed."""
    new: str | None
    hint: str | None
    """The old declaration's deprecation message."""
    differences: tuple[Difference, ...] = ()
    overload: str | None = None
    """The parameter types of a removed function, if other functions of its name remain."""
    may_have_moved: bool = False
    """Whether a header whose text was not read may declare it now. Its own header does not."""

    @property
    def removed_names(self) -> tuple[str, ...]:
        """The names that went with it. An enumerator may also be named without its enum."""
        if self.change != "removed":
            return ()
        scope, _, last = self.name.rpartition("::")
        if self.old != last:  # Only an enumerator's text is its bare name.
            return (self.name,)
        return self.name, f"{scope.rpartition('::')[0]}::{last}".removeprefix("::")

    @property
    def lost_virtual(self) -> bool:
        return Difference("qualifier", "virtual", "") in self.differences


def declaration_breaks(pair: VersionPair) -> list[DeclarationBreak]:
    """Return the removed and changed declarations, the most harmful first.

    The order is: removed, no longer virtual, changed. Within each, prominent and much-included
    headers lead.
    """
    old, new = _Interface(pair.old), _Interface(pair.new)
    offered = _offered_files(pair.old) - pair.hidden_files
    found: list[DeclarationBreak] = []
    for name, signatures in old.by_name.items():
        first = signatures[0]
        if first.kind == "namespace":
            continue  # Its members are compared one by one.
        # A class whose own signature is the same may still have a new pure virtual function.
        may_differ = signatures != new.by_name.get(name) or first.kind == "class"
        if may_differ and old.file_of(first) in offered and not _is_internal(name):
            found += _Pairing(pair, old, new, name).breaks()

    includers = Counter(include.target for include in pair.old.graph.includes)

    def harm(entry: DeclarationBreak) -> tuple[object, ...]:
        is_public = entry.file in pair.old.public or entry.file in pair.new.public
        place = prominence(entry.file, is_public), -includers[entry.file], entry.file, entry.name
        is_mild = all(difference.aspect == "optional" for difference in entry.differences)
        return entry.change != "removed", not entry.lost_virtual, is_mild, *place

    return sorted(dict.fromkeys(found), key=harm)


def inline_namespaces_gone(pair: VersionPair) -> tuple[str, ...]:
    """Return the inline namespaces, such as `lib::v1`, that the new version lacks.

    Users leave those out of names, except in a forward declaration.
    """
    old, new = set(pair.old.names.inline_namespaces), set(pair.new.names.inline_namespaces)
    return tuple(sorted(name for name in old - new if not _is_internal(name)))


def headers_not_compared(pair: VersionPair) -> set[str]:
    """Return the public headers whose listing was read, but whose declarations could not be."""
    return {
        path
        for providers in (pair.old, pair.new)
        for path in providers.public & providers.names.files.keys()
        if providers.of(path).interface is None
    }


def _offered_files(providers: Providers) -> set[str]:
    """Return the public headers, and every file that they may reach."""
    index = providers.index
    starts = (index.number[path] for path in providers.public)
    return set(index.names(reachable(starts, index.hinted_edges)))


def _is_internal(name: str) -> bool:
    """Whether a name is internal. `lib::detail::f` is, but a member called `detail` is not."""
    scope, _, last = name.rpartition("::")
    return is_internal_name(scope) or last.startswith("_") or (not scope and is_internal_name(last))


class _Interface:
    """The declarations of all the headers of one version.

    A declaration that several headers repeat counts as belonging to the most prominent one.
    """

    def __init__(self, providers: Providers) -> None:
        self.by_name: dict[str, list[Signature]] = {}
        self.members: defaultdict[str, list[Signature]] = defaultdict(list)
        """The declarations directly within each class or namespace, by its qualified name."""
        self._files: dict[Signature, str] = {}
        files = providers.names.files
        for path in sorted(files, key=lambda path: prominence(path, path in providers.public)):
            for signature in files[path].interface or ():
                if signature not in self._files:
                    self._files[signature] = path
                    self.by_name.setdefault(signature.name, []).append(signature)
                    self.members[signature.name.rpartition("::")[0]].append(signature)

    def file_of(self, signature: Signature) -> str:
        return self._files[signature]

    def type_named(self, name: str) -> Signature | None:
        """Return the class or enum with a qualified name, or None if there is none."""
        return next((s for s in self.by_name.get(name, ()) if s.kind in ("class", "enum")), None)

    def has_scope(self, name: str) -> bool:
        return any(s.kind in ("namespace", "class", "enum") for s in self.by_name.get(name, ()))

    def ancestors(self, class_name: str) -> dict[str, bool]:
        """Map each direct or indirect public base of a class to whether the library defines it."""
        found: dict[str, bool] = {}
        pending = [class_name]
        for name in pending:
            signature = self.type_named(name)
            if signature is None:
                continue
            scopes = name.split("::")
            for base in signature.bases:
                plain = base.partition("<")[0].removeprefix("::")
                # As in C++, the innermost enclosing scope that has such a type wins.
                candidates = ("::".join([*scopes[:depth], plain]) for depth in range(len(scopes)))
                defined = [candidate for candidate in candidates if self.type_named(candidate)]
                ancestor = defined[-1] if defined else plain
                if ancestor not in found:
                    found[ancestor] = bool(defined)
                    pending.append(ancestor)
        return found


class _Pairing:
    """Compares the old and the new declarations of one qualified name."""

    def __init__(self, pair: VersionPair, old: _Interface, new: _Interface, name: str) -> None:
        self._pair, self._old, self._new, self._name = pair, old, new, name
        self._scope, _, self._last = name.rpartition("::")
        self._is_member = old.type_named(self._scope) is not None
        self._bases = new.ancestors(self._scope) if self._is_member else {}
        """For a member: the ancestors of its class in the new version."""
        self._inherited = [
            found for base in self._bases for found in new.by_name.get(f"{base}::{self._last}", ())
        ]
        """The declarations of the same member in those ancestors."""

    def breaks(self) -> Iterator[DeclarationBreak]:
        """Yield each old declaration of the name that was changed or removed."""
        if self._is_member and not self._new.has_scope(self._scope):
            return  # The entry for its class covers it.
        old = [s for s in self._old.by_name[self._name] if "= delete" not in s.qualifiers]
        new = self._new.by_name.get(self._name) or self._inherited
        if any(signature.kind == "using" for signature in (*old, *new)):
            return  # Nothing in `using Base::f;` says what it declares.
        yield from self._new_pure_functions()
        only_old = [before for before in old if all(self._differences(before, s) for s in new)]
        only_new = [after for after in new if all(self._differences(s, after) for s in old)]
        for before, after in _pair_overloads(only_old, only_new):
            if after:
                yield self._changed(before, after)
            elif self._is_gone(before, has_namesakes=bool(new)):
                yield self._removed(before, has_namesakes=bool(new))

    def _changed(self, before: Signature, after: Signature) -> DeclarationBreak:
        return DeclarationBreak(
            change="changed",
            name=self._name,
            file=self._new.file_of(after),
            old=before.text,
            new=after.text,
            hint=before.hint,
            differences=self._differences(before, after),
        )

    def _removed(self, before: Signature, *, has_namesakes: bool) -> DeclarationBreak:
        could_move = not (self._is_member or has_namesakes)
        return DeclarationBreak(
            change="removed",
            name=self._name,
            file=self._old.file_of(before),
            old=before.text,
            new=None,
            hint=before.hint,
            overload=f"({', '.join(before.parameters)})" if has_namesakes else None,
            may_have_moved=could_move and self._pair.new.anywhere(self._name).answer != "no",
        )

    def _is_gone(self, before: Signature, *, has_namesakes: bool) -> bool:
        """Whether users have really lost a declaration that has no counterpart.

        `has_namesakes` says that the new version has other declarations of the name.
        """
        if self._is_member:
            if before.kind == "function" and self._is_implicit(before):
                return False
            # An override may now be inherited from a base class that the library does not define.
            return "override" not in before.qualifiers or all(self._bases.values())
        if has_namesakes:
            return True
        # Ask the names too: they cover what macros declare, and what the site may hide.
        old, new, file = self._pair.old, self._pair.new, self._old.file_of(before)
        if not old.declared(self._name) or new.anywhere(self._name).file:
            return False
        provided = new.through([file]) if file in new.index.number else new.all_headers
        return provided.find(self._name).answer == "no"

    def _is_implicit(self, before: Signature) -> bool:
        """Whether the compiler now declares a removed member function by itself.

        It does so for a destructor, for a copy or move operation, and for the default constructor
        of a class that has no other.
        """
        class_name = unqualified(self._scope)
        if self._last == class_name and not before.parameters:
            return self._name not in self._new.by_name
        copies = ((f"const {class_name}&",), (f"{class_name}&&",))
        is_copy = self._last in (class_name, "operator=") and before.parameters in copies
        return is_copy or self._last.startswith("~")

    def _new_pure_functions(self) -> Iterator[DeclarationBreak]:
        """If the name is a class, yield a change of it for each new pure virtual function.

        Such a function makes the classes that users derive abstract.
        """
        old_class = self._old.type_named(self._name)
        if old_class is None or old_class.kind != "class":
            return
        old_classes = (self._name, *self._old.ancestors(self._name))
        for member in self._new.members[self._name]:
            if "= 0" not in member.qualifiers:
                continue
            suffix = member.name.removeprefix(self._name)
            earlier = [s for name in old_classes for s in self._old.by_name.get(name + suffix, ())]
            is_known = any(not self._differences(before, member) for before in earlier)
            # With no more overloads than before, it is an old function that has changed.
            if not is_known and len(self._new.by_name[member.name]) > len(earlier):
                yield DeclarationBreak(
                    change="changed",
                    name=self._name,
                    file=self._new.file_of(member),
                    old=old_class.text,
                    new=member.text,
                    hint=None,
                    differences=(Difference("pure", "", suffix.removeprefix("::")),),
                )

    def _differences(self, before: Signature, after: Signature) -> tuple[Difference, ...]:
        """Return the differences that can break a user.

        A new base, a new default and a new `virtual` cannot.
        """
        if before.kind != after.kind:
            return (Difference("kind", before.kind, after.kind),)
        found: list[Difference] = []
        old_qualifiers, qualifiers = set(before.qualifiers), set(after.qualifiers)
        if "virtual" in old_qualifiers and self._overrides(after):
            qualifiers.add("virtual")
        if "static" in old_qualifiers and not self._new.type_named(self._scope):
            qualifiers.add("static")  # Its class became a namespace, so calls stay the same.
        lost, gained = old_qualifiers - qualifiers, qualifiers - old_qualifiers
        found += (Difference("qualifier", word, "") for word in _BREAKS_IF_LOST if word in lost)
        found += (Difference("qualifier", "", word) for word in _BREAKS_IF_GAINED if word in gained)
        found += _parameter_differences(before, after, is_virtual="virtual" in qualifiers)
        if _types_differ(before.type, after.type):
            found.append(Difference("type", before.type, after.type))
        if before.template != after.template:
            found.append(Difference("template", before.template, after.template))
        if set(before.bases) - set(after.bases):
            kept = {*after.bases, *map(unqualified, self._new.ancestors(after.name))}
            found += (Difference("base", base, "") for base in before.bases if base not in kept)
        return tuple(found)

    def _overrides(self, after: Signature) -> bool:
        """Whether a function is virtual without saying so, since its base class has it."""
        if self._last.startswith("~"):
            return bool(self._bases)
        return "final" in after.qualifiers or any(
            "virtual" in found.qualifiers and found.parameters == after.parameters
            for found in self._inherited
        )


def _types_differ(old: str, new: str) -> bool:
    """Whether the texts show a change. That of a computed type says nothing of what it gives."""
    return old != new and not (_COMPUTED.search(old) or _COMPUTED.search(new))


def _parameter_differences(
    before: Signature, after: Signature, *, is_virtual: bool
) -> Iterator[Difference]:
    """Yield how the parameters changed or, if they did not, how their defaults did."""
    added = after.parameters[len(before.parameters) :]
    is_extended = added and (*before.parameters, *added) == after.parameters
    old_types = before.parameters
    if len(old_types) == len(after.parameters):
        pairs = zip(old_types, after.parameters, strict=True)
        old_types = tuple(old if _types_differ(old, new) else new for old, new in pairs)
    # An optional parameter spares the callers, but not the overrides of a virtual function.
    if is_extended and len(added) <= len(after.defaults) and not is_virtual:
        yield Difference("optional", "", ", ".join(added))
    elif old_types != after.parameters:
        yield Difference("parameters", *_differing_parameters(old_types, after.parameters))
    else:
        # Defaults belong to the last parameters, so they are paired from the end.
        new_defaults = chain(reversed(after.defaults), repeat(""))
        for old, new in zip(reversed(before.defaults), new_defaults, strict=False):
            if old != new:
                yield Difference("default", old, new)


def _pair_overloads(
    old: Sequence[Signature], new: Iterable[Signature]
) -> Iterator[tuple[Signature, Signature | None]]:
    """Pair each old overload with the most similar new one that is left, or else with None."""
    unpaired = list(new)
    pairs = [
        (before, after)
        for before in old[:_MAX_OVERLOADS]
        for after in unpaired[:_MAX_OVERLOADS]
        if "= delete" not in after.qualifiers or before.parameters == after.parameters
    ]
    if len(pairs) > 1:
        pairs.sort(key=lambda pair: -_similarity(*pair))
    chosen: dict[Signature, Signature] = {}
    for before, after in pairs:
        if before not in chosen and after in unpaired:
            chosen[before] = after
            unpaired.remove(after)
    return ((before, chosen.get(before)) for before in old)


def _similarity(one: Signature, other: Signature) -> float:
    """Return how alike the parameters of two functions are, from 0 to 1."""
    one_tokens = tokens_of(", ".join(one.parameters))[:_MAX_TOKENS]
    other_tokens = tokens_of(", ".join(other.parameters))[:_MAX_TOKENS]
    return SequenceMatcher(None, one_tokens, other_tokens).ratio()


def _differing_parameters(old: Sequence[str], new: Sequence[str]) -> tuple[str, str]:
    """Return two parameter lists as text, without the start and the end that they share."""
    while old and new and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return ", ".join(old), ", ".join(new)
