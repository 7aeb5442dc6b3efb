"""Finds the names that a library's own files use.

This goes by spelling, as parsing a whole library would take several times as long. A name that may
be used counts as used, which costs at most one needless include.

`LibraryUses` and `standard_uses` find the uses. `Lookup`, at the end, does C++ name lookup through
namespaces, their aliases and using-directives.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from crawler.cpp.lexer import without_comments_and_literals, words_of
from crawler.cpp.macros import macros_among, scope_macros, with_scopes_expanded
from crawler.cpp.standard_names import STANDARD_NAMES
from crawler.model.names import UNNAMED_KINDS, FileNames, Names, unqualified
from crawler.model.paths import is_source_file

NAMESPACE_KINDS = ("namespace", "namespace_alias")
REDIRECT_KINDS = ("namespace_alias", "using_directive")
"""The kinds of declaration that make one namespace's names visible in another."""

_MAX_DEPTH = 32
"""Scopes that nest deeper add nothing to a qualified name."""
_MAX_NAMESPACES = 64
"""Where more namespaces are visible, a word counts as a use of every name that ends in it."""
_MAX_SPELLINGS = 64
_MAX_VISIBLE = 32

_BRACE = re.compile(r"[{}]")
_NAMESPACE = re.compile(r"namespace(?<!\wnamespace)\b((?:(?!\bnamespace\b)[^;{}=])*+)\{")
_INLINE = re.compile(r"\binline\s+$")
_NAMESPACE_NAME = re.compile(r"\[\[.*?\]\]|\w++\s*\(.*?\)+|inline\s+\w+|(\w+)", re.DOTALL)
_INCLUDE = re.compile(r"#[ \t]*include.*")
_USING = re.compile(r"using\s++namespace\s++([\w:]++)")
_ALIAS = re.compile(r"namespace\s++(\w++)\s*+=\s*+([\w:]++)")
_USING_STD = re.compile(r"using\s+namespace\s+std\b")
_IN_STD = re.compile(r"(std(?<!\wstd)::\w+)(::\w+)?")
_SEPARATORS = {c: " " for c in range(128) if not chr(c).isalnum() and chr(c) not in "_:."}
# A member is matched with its dot, so that it is stepped over.
_NAME = re.compile(r"(?<!\.)\.\w++|((?:::)?+\w++(?:::\w++)*+)")
_DECLARED_ONLY = re.compile(
    r"(?:class|struct|union)\s++\w++\s*+;|enum\s++(?:class|struct)\b[^{};]*+\{[^{}=]*+\}"
)
"""`class A;` and `enum class B { C }` use nothing."""
_POINTER = re.compile(r"(?<![\w:])([\w:]++)\s*+(?:const\s*+)?+[*&]++\s*+(?:const\s++)?+(?=(\w*+))")
"""Matches a pointer or a reference. The groups are its type and its variable's name."""
_SMART_POINTER = re.compile(
    r"(?:shared|weak)_ptr\s*+<\s*+(?:const\s++)?+([\w:]++)\s*+(?:const\s*+)?+>\s*+&?+\s*+(?=(\w*+))"
)
"""Unlike `unique_ptr`, these can be copied and destroyed without the class's definition."""
_DEREFERENCED = re.compile(r"(?<![\w.>])(\w++)(?:\.|->)\w")
_GLOBAL_STANDARD = frozenset(name for name in STANDARD_NAMES if "::" not in name)


class _Use(NamedTuple):
    """A name of the library that a file may use."""

    name: str
    needs_definition: bool
    """A forward declaration would not do."""


class LibraryUses:
    """Resolves each file's uses among the names of its version's headers."""

    def __init__(self, names: Names) -> None:
        self._names = names
        headers = {path: file for path, file in names.files.items() if not is_source_file(path)}
        self._lookup = Lookup(replace(names, files=headers))
        shared = [found for file in headers.values() for found in file.declarations]
        self._macro_names = {found.name for found in shared if found.kind == "macro"}
        self._names_by_word: defaultdict[str, set[str]] = defaultdict(set)
        for found in shared:
            if found.kind not in (*UNNAMED_KINDS, "macro", "namespace", "namespace_alias"):
                self._names_by_word[unqualified(found.name)].add(found.name)
        self._macros = macros_among(shared)
        self.scopes = scope_macros(self._macros)
        """The library's `scope_macros`."""
        self._qualify = cache(self._lookup.qualify)
        self._meanings = cache(self._find_meanings)

    def with_uses(self, path: str, text: str) -> FileNames:
        """Return the names of the file at `path`, with `uses` and `needs_definition` filled in."""
        file = self._names.files[path]
        code = _INCLUDE.sub("", without_comments_and_literals(text))
        words = words_of(code)
        own = {found.name for found in file.declarations if found.kind == "macro"}
        macros = (words & self._macro_names) - own
        needed = macros | self._with_nested_macros(macros) | standard_uses(code, words)
        scopes = {name: self.scopes[name] for name in words & self.scopes.keys()}
        code = with_scopes_expanded(code, scopes)
        library_uses = set(self._uses_in(code, file, is_source_file(path)))
        uses = needed | {use.name for use in library_uses}
        needed |= {use.name for use in library_uses if use.needs_definition}
        return replace(file, uses=tuple(sorted(uses)), needs_definition=tuple(sorted(needed)))

    def _uses_in(self, code: str, file: FileNames, is_source: bool) -> Iterator[_Use]:
        """Yield the library's names that a file's code may use, other than macros.

        In a header, a class needs no definition if it is named only as a pointer or reference that
        is never dereferenced. In a source file, every use counts as needing one.
        """
        texts = _text_by_namespace(code if is_source else _DECLARED_ONLY.sub(";", code))
        usings = {name: dict.fromkeys(_USING.findall(text)) for name, text in texts.items()}
        aliases = dict(_ALIAS.findall(code))
        # The body of `void geo::Box::f() {` sees the names of `geo`.
        owners = {d.name.rpartition("::")[0] for d in file.declarations if d.kind == "members"}
        dereferenced = set() if is_source else set(_DEREFERENCED.findall(code))
        own = defaultdict(list)
        for name in {found.name for found in file.declarations if not found.forward}:
            own[name.rpartition("::")[0]].append(unqualified(name))
        unresolved_words: set[str] = set()
        for namespace, text in texts.items():
            prefixes = self._visible_prefixes(namespace, owners, usings)
            pointers = () if is_source else _POINTER.findall(text) + _SMART_POINTER.findall(text)
            as_pointer = Counter(
                name for name, variable in pointers if variable not in dereferenced
            )
            spellings = _count_spellings(text)
            spellings.subtract(own[namespace])  # A declaration is no use.
            wanted = [
                spelled
                for spelled, count in spellings.items()
                if count > 0 and (spelled in self._names_by_word or ":" in spelled)
            ]
            if len(prefixes) > _MAX_NAMESPACES:
                unresolved_words |= words_of(" ".join(wanted))
                continue
            for spelled in wanted:
                first, colons, rest = spelled.partition("::")
                written = aliases.get(first, first) + colons + rest
                for name in self._meanings(written, prefixes):
                    is_pointer = spellings[spelled] <= as_pointer.get(spelled, 0)
                    is_pointer = is_pointer and unqualified(name) == unqualified(spelled)
                    yield _Use(name, needs_definition=not is_pointer)
        for word in unresolved_words:
            for name in self._names_by_word.get(word, ()):
                yield _Use(name, needs_definition=True)

    def _visible_prefixes(
        self, namespace: str, owners: set[str], usings: Mapping[str, Iterable[str]]
    ) -> tuple[str, ...]:
        """Return the namespaces whose names need no qualifier in `namespace`, each as `a::b::`.

        `owners` are the namespaces of the classes whose members the file defines. `usings` has the
        targets of the using-directives in each namespace.
        """
        enclosing = [prefix.removesuffix("::") for prefix in scope_prefixes(namespace)]
        directives = chain.from_iterable(usings.get(scope, ()) for scope in enclosing)
        targets = dict.fromkeys(islice(directives, _MAX_NAMESPACES + 1))
        opened = [namespace, *sorted(owners)[: _MAX_NAMESPACES + 1]]
        for target in targets:
            scopes = namespace, *opened[-7:]  # An earlier directive may lead to this one's target.
            opened += sorted({self._qualify(target, scope) for scope in scopes})
        return tuple(dict.fromkeys(prefix for scope in opened for prefix in scope_prefixes(scope)))

    def _find_meanings(self, written: str, prefixes: tuple[str, ...]) -> set[str]:
        """Return the names that a spelling may mean. For `Class::member`, that is the class."""
        parts = written.removeprefix("::").split("::")
        if len(parts) > _MAX_DEPTH:
            return set()
        known = [self._names_by_word[part] for part in parts if part in self._names_by_word]
        if written.startswith("::"):
            candidates = [written.removeprefix("::")]
        else:
            candidates = [prefix + written for prefix in prefixes]
        direct = {*candidates, *(name.rpartition("::")[0] for name in candidates)}
        if all(names <= direct for names in known):  # No alias or directive can lead to more.
            return set[str]().union(*known)
        resolved = (self._lookup.resolve(name, max_members=len(parts) - 1) for name in candidates)
        return set(filter(None, resolved))

    def _with_nested_macros(self, used: set[str]) -> set[str]:
        """Return the `used` macros and all that they expand to, which must be defined too."""
        found, pending = set(used), list(used)
        for name in pending:
            if macro := self._macros.get(name):
                further = self._macro_names.intersection(macro.tokens) - found
                found |= further
                pending += further
        return found


def standard_uses(code: str, words: set[str]) -> set[str]:
    """Return the standard library's names that some code spells. `words` is `words_of(code)`."""
    found = {name for outer, inner in set(_IN_STD.findall(code)) for name in (outer, outer + inner)}
    if _USING_STD.search(code):
        found |= {f"std::{word}" for word in words}
    for word in words & _GLOBAL_STANDARD:
        # `time` and `log` name many a variable, and `remove` many a member.
        is_plain_word = word.isalpha() and word.islower() and not word.startswith(("std", "errno"))
        if not is_plain_word or re.search(rf"{word}(?<![\w.>:]{word})\s*\(", code):
            found.add(word)
    return {name for name in found if name in STANDARD_NAMES}


def _count_spellings(code: str) -> Counter[str]:
    """Count how often each name, such as `a::b`, is written other than as a member."""
    tokens = Counter(code.replace("->", " .").translate(_SEPARATORS).split())
    for token in [token for token in tokens if not token.isidentifier()]:
        count = tokens.pop(token)
        for name in filter(None, _NAME.findall(token)):
            tokens[name] += count
    return tokens


def _text_by_namespace(code: str) -> dict[str, str]:
    """Return the code that stands directly in each namespace, by a name such as `a::b`.

    `code` has no comments or literals. Inline and unnamed namespaces are left out of the names.
    """
    heads, parts = _namespace_heads(code), defaultdict[str, list[str]](list)
    stack: list[tuple[str, ...]] = [()]
    start = 0
    for brace in _BRACE.finditer(code):
        outer = stack[-1]
        if brace[0] == "{":
            stack.append((outer + heads.get(brace.start(), ()))[:_MAX_DEPTH])
        elif len(stack) > 1:
            stack.pop()
        if stack[-1] != outer:
            parts["::".join(outer)].append(code[start : brace.start()])
            start = brace.start()
    parts["::".join(stack[-1])].append(code[start:])
    return {namespace: " ".join(texts) for namespace, texts in parts.items()}


def _namespace_heads(code: str) -> dict[int, tuple[str, ...]]:
    """Return the names that each `namespace a::b {` opens, by the offset of its brace."""
    heads = {}
    for found in _NAMESPACE.finditer(code):
        is_inline = _INLINE.search(code, max(found.start() - 80, 0), found.start())
        names = list(filter(None, _NAMESPACE_NAME.findall(found[1][:999])))
        if "::" not in found[1]:  # Of `namespace EXPORT geo`, one word is a macro.
            names = sorted(names, key=str.isupper)[:1]
        heads[found.end() - 1] = () if is_inline else tuple(names)
    return heads


class Lookup:
    """Looks up names among all that a version declares, as if one program included every file."""

    def __init__(self, names: Names) -> None:
        self.namespaces = {"std"}
        self.entities: set[str] = set()
        """The qualified names of everything but namespaces."""
        self._redirects: dict[str, dict[str, set[str]]] = defaultdict(dict)
        """For a namespace, the others whose names are visible in it, and the files that say so."""
        for inline in names.inline_namespaces:  # No file needs to say so.
            self._redirects[inline][inline.rpartition("::")[0]] = set()
        self._scopes_in_doubt = {
            part.scope for file in names.files.values() for part in file.unparsed
        }
        for path, file in names.files.items():
            for found in file.declarations:
                if found.kind not in UNNAMED_KINDS:
                    group = self.namespaces if found.kind in NAMESPACE_KINDS else self.entities
                    group.add(found.name)
                if found.kind in REDIRECT_KINDS and found.target and not is_source_file(path):
                    self._redirects[found.name].setdefault(found.target, set()).add(path)

    def resolve(self, name: str, *, max_members: int) -> str | None:
        """Return the library's entity that `name` means: `ns::Class` for `ns::Class::member`.

        At most `max_members` parts may follow the entity's name. That keeps a plain `x` inside
        `ns::Class`, which may mean `ns::Class::x`, from counting as a use of the class.
        """
        for spelling in self.spellings(name):
            parts = spelling.split("::")
            for count in range(1, len(parts) + 1):
                prefix = "::".join(parts[:count])
                if prefix in self.entities and len(parts) - count <= max_members:
                    return prefix
                if prefix not in self.namespaces:
                    break
        return None

    def qualify(self, spelled: str, scope: str) -> str:
        """Return the qualified form of a name written in `scope`. A foreign one stays as it is."""
        first = spelled.partition("::")[0]
        if first:  # Otherwise the name begins with `::`.
            for prefix in scope_prefixes(scope):
                if prefix + first in self.namespaces or prefix + first in self.entities:
                    return prefix + spelled
        return spelled.removeprefix("::")

    def spellings(self, name: str, *file_sets: Set[str]) -> list[str]:
        """Return `name`, and what inline namespaces, aliases and using-directives make of it.

        With `file_sets`, only the aliases and directives in those files count. Without, those of
        all headers count, but only the nearest few, as every use in a library is looked up so.
        """
        spellings, seen = [name], {name}
        limit = None if file_sets else _MAX_VISIBLE
        for spelling in spellings:  # The list grows as it is read.
            parts, namespace = spelling.split("::"), ""
            for position, part in enumerate(parts):
                inner = f"{namespace}::{part}" if position else part
                is_redirected = namespace in self._redirects
                visible = self._visible_in(namespace, file_sets) if is_redirected else ()
                for target in islice(visible, limit):
                    redirected = f"{target}::{part}".removeprefix("::")
                    other = "::".join((redirected, *parts[position + 1 :]))
                    is_declared = redirected in self.entities or redirected in self.namespaces
                    may_be_declared = (
                        bool(file_sets)
                        and target in self._scopes_in_doubt
                        and inner not in self.namespaces
                    )
                    if (is_declared or may_be_declared) and other not in seen:
                        seen.add(other)
                        spellings.append(other)
                namespace = inner
            if len(spellings) > _MAX_SPELLINGS:
                break
        return spellings

    def _visible_in(self, namespace: str, file_sets: tuple[Set[str], ...]) -> Iterator[str]:
        """Yield the namespaces whose names can be spelled as if they were in `namespace`."""
        queue, seen = [namespace], {namespace}
        for current in queue:
            for target, paths in self._redirects.get(current, {}).items():
                is_in_force = (
                    not file_sets or not paths or not all(map(paths.isdisjoint, file_sets))
                )
                if is_in_force and target not in seen:
                    seen.add(target)
                    queue.append(target)
                    yield target


def scope_prefixes(scope: str) -> Iterator[str]:
    """Yield `a::b::`, `a::` and the empty prefix, for the scope `a::b`."""
    while scope:
        yield f"{scope}::"
        scope = scope.rpartition("::")[0]
    yield ""
