"""The public declarations that a release removed or changed, members included.

Old and new ones are paired by their qualified names, whatever their order or file.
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
_BREAKS_IF_LOST = ("virtual", "static", "const", "&", "&&")
_BREAKS_IF_GAINED = ("= 0", "= delete", "explicit", "final", "class", "static", "const", "&", "&&")
_MOST_OVERLOADS = 30
"""Past so many changed overloads of one name, the rest count as removed."""
_MOST_TOKENS = 100
_DEDUCED = re.compile(r"\b(?:auto|decltype)\b")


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
    """The header that has it now or, if it was removed, that had it."""
    old: str
    new: str | None
    hint: str | None
    """The old one's deprecation message."""
    differences: tuple[Difference, ...] = ()
    overload: str | None = None
    """The types of its parameters, if it was removed and other functions of its name remain."""
    may_have_moved: bool = False
    """Its header surely lost it, but a header whose text was not read may declare it now."""

    @property
    def lost_virtual(self) -> bool:
        return Difference("qualifier", "virtual", "") in self.differences


def declaration_breaks(pair: VersionPair) -> list[DeclarationBreak]:
    """In order of harm: removed, no longer virtual, changed. Much-included headers lead each."""
    old, new = _Interface(pair.old), _Interface(pair.new)
    offered = _offered_files(pair.old) - pair.hidden_files
    found = [
        each
        for name, signatures in old.by_name.items()
        if signatures != new.by_name.get(name) or signatures[0].kind == "class"
        if signatures[0].kind != "namespace"  # Its members are compared one by one.
        if old.file_of(signatures[0]) in offered and not _is_internal(name)
        for each in _Pairing(pair, old, new, name).breaks()
    ]

    uses = Counter(include.target for include in pair.old.graph.includes)

    def harm(each: DeclarationBreak) -> tuple[object, ...]:
        is_public = each.file in pair.old.public or each.file in pair.new.public
        place = prominence(each.file, is_public), -uses[each.file], each.file, each.name
        is_mild = all(difference.aspect == "optional" for difference in each.differences)
        return each.change != "removed", not each.lost_virtual, is_mild, *place

    return sorted(dict.fromkeys(found), key=harm)


def inline_namespaces_gone(pair: VersionPair) -> tuple[str, ...]:
    """Those such as `lib::v1`. Users leave them out, except in a forward declaration."""
    old, new = set(pair.old.names.inline_namespaces), set(pair.new.names.inline_namespaces)
    return tuple(sorted(name for name in old - new if not _is_internal(name)))


def headers_not_compared(pair: VersionPair) -> set[str]:
    """The public headers whose listing was read, but whose declarations could not be."""
    return {
        path
        for providers in (pair.old, pair.new)
        for path in providers.public & providers.names.files.keys()
        if providers.of(path).interface is None
    }


def _offered_files(providers: Providers) -> set[str]:
    """The public headers, and all that those may include."""
    index = providers.index
    starts = (index.number[path] for path in providers.public)
    return set(index.names(reachable(starts, index.hinted_edges)))


def _is_internal(name: str) -> bool:
    """`lib::detail::f` is. A member called `detail` is not."""
    scope, _, last = name.rpartition("::")
    return is_internal_name(scope) or last.startswith("_") or (not scope and is_internal_name(last))


class _Interface:
    """The declarations of all of one version's headers."""

    def __init__(self, providers: Providers) -> None:
        self.by_name: dict[str, list[Signature]] = {}
        self.members: defaultdict[str, list[Signature]] = defaultdict(list)
        self._files: dict[Signature, str] = {}
        files = providers.names.files
        for path in sorted(files, key=lambda path: prominence(path, path in providers.public)):
            for each in files[path].interface or ():
                if each not in self._files:
                    self._files[each] = path
                    self.by_name.setdefault(each.name, []).append(each)
                    self.members[each.name.rpartition("::")[0]].append(each)

    def file_of(self, signature: Signature) -> str:
        return self._files[signature]

    def type_named(self, name: str) -> Signature | None:
        return next((s for s in self.by_name.get(name, ()) if s.kind in ("class", "enum")), None)

    def has_scope(self, name: str) -> bool:
        return any(s.kind in ("namespace", "class", "enum") for s in self.by_name.get(name, ()))

    def ancestors(self, class_name: str) -> dict[str, bool]:
        """Its public bases and theirs, each with whether the library defines it."""
        found: dict[str, bool] = {}
        pending = [class_name]
        for name in pending:
            for base in signature.bases if (signature := self.type_named(name)) else ():
                plain, scopes = base.partition("<")[0].removeprefix("::"), name.split("::")
                tried = ("::".join([*scopes[:depth], plain]) for depth in range(len(scopes)))
                known = [each for each in tried if self.type_named(each)]
                if (each := known[-1] if known else plain) not in found:
                    found[each] = bool(known)
                    pending.append(each)
        return found


class _Pairing:
    """What became of the declarations of one name."""

    def __init__(self, pair: VersionPair, old: _Interface, new: _Interface, name: str) -> None:
        self._pair, self._old, self._new, self._name = pair, old, new, name
        self._scope, _, self._last = name.rpartition("::")
        self._is_member = old.type_named(self._scope) is not None
        self._bases = new.ancestors(self._scope) if self._is_member else {}
        self._inherited = [
            each for base in self._bases for each in new.by_name.get(f"{base}::{self._last}", ())
        ]

    def breaks(self) -> Iterator[DeclarationBreak]:
        if self._is_member and not self._new.has_scope(self._scope):
            return  # The entry for its class covers it.
        before = [s for s in self._old.by_name[self._name] if "= delete" not in s.qualifiers]
        own = self._new.by_name.get(self._name, [])
        after = own or self._inherited
        if any(each.kind == "using" for each in (*before, *after)):
            return  # Nothing in `using Base::f;` says what it declares.
        yield from self._new_pure_functions()
        lost = [was for was in before if all(self._differences(was, now) for now in after)]
        come = [now for now in after if all(self._differences(was, now) for was in before)]
        for was, now in _paired(lost, come):
            if now:
                differences, file = self._differences(was, now), self._new.file_of(now)
                yield DeclarationBreak(
                    "changed", self._name, file, was.text, now.text, was.hint, differences
                )
            elif self._is_gone(was, has_namesakes=bool(after)):
                file = self._old.file_of(was)
                overload = f"({', '.join(was.parameters)})" if after else None
                is_unique = not (self._is_member or after)
                may_have_moved = is_unique and self._pair.new.anywhere(self._name).answer != "no"
                yield DeclarationBreak(
                    "removed",
                    self._name,
                    file,
                    was.text,
                    None,
                    was.hint,
                    (),
                    overload,
                    may_have_moved,
                )

    def _is_gone(self, was: Signature, *, has_namesakes: bool) -> bool:
        """Whether users have really lost a declaration that has no counterpart."""
        if not self._is_member:
            # The reader of names also sees what macros declare, and what the site may hide.
            old, new, file = self._pair.old, self._pair.new, self._old.file_of(was)
            if has_namesakes or not old.declared(self._name) or new.anywhere(self._name).file:
                return has_namesakes
            home = new.through([file]) if file in new.index.number else new.all_headers
            return home.find(self._name).answer == "no"
        if was.kind == "function" and self._is_implicit(was):
            return False
        return not ("override" in was.qualifiers and not all(self._bases.values()))

    def _is_implicit(self, was: Signature) -> bool:
        """Whether the compiler now declares it: a destructor, a copy, or the only constructor."""
        class_name = unqualified(self._scope)
        if self._last == class_name and not was.parameters:
            return self._name not in self._new.by_name
        copies = ((f"const {class_name}&",), (f"{class_name}&&",))
        is_copy = self._last in (class_name, "operator=") and was.parameters in copies
        return is_copy or self._last.startswith("~")

    def _new_pure_functions(self) -> Iterator[DeclarationBreak]:
        """Each is a change of its class, since the classes that users derive become abstract."""
        was = self._old.type_named(self._name)
        if was is None or was.kind != "class":
            return
        had = self._old.ancestors(self._name)
        for now in (each for each in self._new.members[self._name] if "= 0" in each.qualifiers):
            last = now.name.removeprefix(self._name)
            earlier = [
                s for base in (self._name, *had) for s in self._old.by_name.get(base + last, ())
            ]
            is_known = any(not self._differences(each, now) for each in earlier)
            # With no more overloads than before, it is an old function that has changed.
            if not is_known and len(self._new.by_name[now.name]) > len(earlier):
                added = (Difference("pure", "", last.removeprefix("::")),)
                file = self._new.file_of(now)
                yield DeclarationBreak("changed", self._name, file, was.text, now.text, None, added)

    def _differences(self, was: Signature, now: Signature) -> tuple[Difference, ...]:
        """Those that can break a user. A new base, a new default and a new `virtual` cannot."""
        if was.kind != now.kind:
            return (Difference("kind", was.kind, now.kind),)
        found: list[Difference] = []
        qualifiers = {*now.qualifiers}
        if "virtual" in was.qualifiers and self._overrides(now):
            qualifiers.add("virtual")
        if "static" in was.qualifiers and not self._new.type_named(self._scope):
            qualifiers.add("static")  # Its class became a namespace, so calls stay the same.
        lost, gained = {*was.qualifiers} - qualifiers, qualifiers - {*was.qualifiers}
        found += (Difference("qualifier", word, "") for word in _BREAKS_IF_LOST if word in lost)
        found += (Difference("qualifier", "", word) for word in _BREAKS_IF_GAINED if word in gained)
        added = now.parameters[len(was.parameters) :]
        is_extended = added and (*was.parameters, *added) == now.parameters
        if is_extended and len(added) <= len(now.defaults) and "virtual" not in qualifiers:
            found.append(Difference("optional", "", ", ".join(added)))
        elif was.parameters != now.parameters:
            found.append(Difference("parameters", *_trimmed(was.parameters, now.parameters)))
        else:
            defaults = chain(reversed(now.defaults), repeat(""))
            values = zip(reversed(was.defaults), defaults, strict=False)
            found += (Difference("default", one, other) for one, other in values if one != other)
        if was.type != now.type and not _DEDUCED.search(f"{was.type} {now.type}"):
            found.append(Difference("type", was.type, now.type))
        if was.template != now.template:
            found.append(Difference("template", was.template, now.template))
        if set(was.bases) - set(now.bases):
            kept = {*now.bases, *map(unqualified, self._new.ancestors(now.name))}
            found += (Difference("base", base, "") for base in was.bases if base not in kept)
        return tuple(found)

    def _overrides(self, now: Signature) -> bool:
        """Whether a function is virtual without saying so, since its base class has it."""
        if self._last.startswith("~"):
            return bool(self._bases)
        return "final" in now.qualifiers or any(
            "virtual" in each.qualifiers and each.parameters == now.parameters
            for each in self._inherited
        )


def _paired(
    lost: Sequence[Signature], come: Iterable[Signature]
) -> Iterator[tuple[Signature, Signature | None]]:
    """Each old overload with the new one that is most like it, while there are any."""
    left = list(come)
    pairs = [(was, now) for was in lost[:_MOST_OVERLOADS] for now in left[:_MOST_OVERLOADS]]
    pairs = [
        (a, b) for a, b in pairs if "= delete" not in b.qualifiers or a.parameters == b.parameters
    ]
    if len(pairs) > 1:
        pairs.sort(key=lambda pair: -_likeness(*pair))
    chosen: dict[Signature, Signature] = {}
    for was, now in pairs:
        if was not in chosen and now in left:
            chosen[was] = left.pop(left.index(now))
    return ((was, chosen.get(was)) for was in lost)


def _likeness(one: Signature, other: Signature) -> float:
    was, now = (tokens_of(", ".join(each.parameters))[:_MOST_TOKENS] for each in (one, other))
    return SequenceMatcher(None, was, now).ratio()


def _trimmed(old: Sequence[str], new: Sequence[str]) -> tuple[str, str]:
    """Two lists of parameters, less those that they begin and end with alike."""
    while old and new and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return ", ".join(old), ", ".join(new)
