"""The names that a library's own files use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from crawler.cpp.lexer import without_comments_and_literals, words_of
from crawler.cpp.macros import macros_of, scope_macros, with_scopes_expanded
from crawler.cpp.standard_names import STANDARD_NAMES
from crawler.model.names import UNNAMED, FileNames, Names, unqualified
from crawler.model.paths import is_source_file

MAX_DEPTH = 32
"""Scopes that nest deeper add nothing to a qualified name."""

_BRACE = re.compile(r"[{}]")
_NAMESPACE = re.compile(r"namespace(?<!\wnamespace)\b((?:(?!\bnamespace\b)[^;{}=])*+)\{")
_INLINE = re.compile(r"\binline\s+$")
_NAMESPACE_NAME = re.compile(r"\[\[.*?\]\]|\w++\s*\(.*?\)+|inline\s+\w+|(\w+)", re.DOTALL)


def text_by_namespace(code: str) -> dict[str, str]:
    """The code that stands in each namespace, such as `a::b`, and not in one within it.

    `code` has no comments or literals. Inline and unnamed namespaces are left out of the names.
    """
    heads, parts = _namespace_heads(code), defaultdict[str, list[str]](list)
    stack: list[tuple[str, ...]] = [()]
    start = 0
    for brace in _BRACE.finditer(code):
        outer = stack[-1]
        if brace[0] == "{":
            stack.append((outer + heads.get(brace.start(), ()))[:MAX_DEPTH])
        elif len(stack) > 1:
            stack.pop()
        if stack[-1] != outer:
            parts["::".join(outer)].append(code[start : brace.start()])
            start = brace.start()
    parts["::".join(stack[-1])].append(code[start:])
    return {namespace: " ".join(texts) for namespace, texts in parts.items()}


def _namespace_heads(code: str) -> dict[int, tuple[str, ...]]:
    """By the position of its brace, what `namespace a::b {` adds to a name."""
    heads = {}
    for found in _NAMESPACE.finditer(code):
        is_inline = _INLINE.search(code, max(found.start() - 80, 0), found.start())
        names = list(filter(None, _NAMESPACE_NAME.findall(found[1][:999])))
        if "::" not in found[1]:  # Of `namespace EXPORT geo`, one word is a macro.
            names = sorted(names, key=str.isupper)[:1]
        heads[found.end() - 1] = () if is_inline else tuple(names)
    return heads


_MAX_SPELLINGS = 64
_MAX_OFFERED = 32
REDIRECTS = ("namespace_alias", "using_directive")
NAMESPACES = ("namespace", "namespace_alias")


class Lookup:
    """All the names of a version, as if one program included every file."""

    def __init__(self, names: Names) -> None:
        self.namespaces = {"std"}
        self.entities: set[str] = set()
        self._redirects: dict[str, dict[str, set[str]]] = defaultdict(dict)
        """For a namespace, each other one whose names it offers, and the files that say so."""
        for inline in names.inline_namespaces:  # No file needs to say so.
            self._redirects[inline][inline.rpartition("::")[0]] = set()
        self._doubted = {part.scope for file in names.files.values() for part in file.unparsed}
        for path, file in names.files.items():
            for found in file.declarations:
                if found.kind not in UNNAMED:
                    group = self.namespaces if found.kind in NAMESPACES else self.entities
                    group.add(found.name)
                if found.kind in REDIRECTS and found.target and not is_source_file(path):
                    self._redirects[found.name].setdefault(found.target, set()).add(path)

    def resolve(self, candidates: Iterable[str], *, max_members: int | None = None) -> str | None:
        """The first candidate that the library declares. For `ns::Class::member`, `ns::Class`.

        At most `max_members` parts may follow the declared name. That keeps a plain `x` inside
        `ns::Class`, which has the candidate `ns::Class::x`, from counting as a use of the class.
        """
        for candidate in candidates:
            for spelling in self.spellings(candidate):
                parts = spelling.split("::")
                for count in range(1, len(parts) + 1):
                    name = "::".join(parts[:count])
                    may_end = max_members is None or len(parts) - count <= max_members
                    if name in self.entities and may_end:
                        return name
                    if name not in self.namespaces:
                        break
        return None

    def qualify(self, spelled: str, scope: str) -> str:
        """The full form of a name that is written in `scope`; as spelled, if it is foreign."""
        first = spelled.partition("::")[0]
        for outer in outward(scope) if first else ():
            if outer + first in self.namespaces or outer + first in self.entities:
                return outer + spelled
        return spelled.removeprefix("::")

    def spellings(self, name: str, *within: Set[str]) -> list[str]:
        """`name`, and what inline namespaces, aliases and using-directives make of it.

        Given some sets of files, only the aliases and directives in those count. Without any, only
        the nearest count, since all the uses in a library are looked up so.
        """
        found, seen = [name], {name}
        for spelling in found:
            parts, namespace = spelling.split("::"), ""
            for count, part in enumerate(parts):
                inner = f"{namespace}::{part}" if count else part
                is_redirected = namespace in self._redirects
                offered = self._offered_by(namespace, within) if is_redirected else ()
                for target in islice(offered, None if within else _MAX_OFFERED):
                    step = f"{target}::{part}".removeprefix("::")
                    other = "::".join((step, *parts[count + 1 :]))
                    leads_on = step in self.entities or step in self.namespaces
                    may_hide = within and target in self._doubted and inner not in self.namespaces
                    if (leads_on or may_hide) and other not in seen:
                        seen.add(other)
                        found.append(other)
                namespace = inner
            if len(found) > _MAX_SPELLINGS:
                break
        return found

    def _offered_by(self, namespace: str, within: tuple[Set[str], ...]) -> Iterator[str]:
        """The namespaces whose names can be spelled as if they were in `namespace`."""
        found, seen = [namespace], {namespace}
        for each in found:
            for target, paths in self._redirects.get(each, {}).items():
                is_in_force = not (within and paths and all(map(paths.isdisjoint, within)))
                if is_in_force and target not in seen:
                    seen.add(target)
                    found.append(target)
                    yield target


def outward(scope: str) -> Iterator[str]:
    """`a::b::`, `a::` and the empty prefix, for the scope `a::b`."""
    while scope:
        yield f"{scope}::"
        scope = scope.rpartition("::")[0]
    yield ""


# The names that a library's own files use.
#
# This goes by spelling, as parsing a whole library would take several times as long. In doubt a
# name
# counts as used, which costs at most one needless include.

_MAX_NAMESPACES = 64
"""Where more are open, a word counts as a use of every name that ends in it."""
_INCLUDE = re.compile(r"#[ \t]*include.*")
_USING = re.compile(r"using\s++namespace\s++([\w:]++)")
_ALIAS = re.compile(r"namespace\s++(\w++)\s*+=\s*+([\w:]++)")
_USING_STD = re.compile(r"using\s+namespace\s+std\b")
_IN_STD = re.compile(r"(std(?<!\wstd)::\w+)(::\w+)?")
_SEPARATORS = {c: " " for c in range(128) if not chr(c).isalnum() and chr(c) not in "_:."}
# A member is matched with its dot, so that it is stepped over.
_NAME = re.compile(r"(?<!\.)\.\w++|((?:::)?+\w++(?:::\w++)*+)")
_INTRODUCED = re.compile(
    r"(?:class|struct|union)\s++\w++\s*+;|enum\s++(?:class|struct)\b[^{};]*+\{[^{}=]*+\}"
)
"""`class A;` and `enum class B { C }` use nothing."""
_POINTER = re.compile(r"(?<![\w:])([\w:]++)\s*+(?:const\s*+)?+[*&]++\s*+(?:const\s++)?+(?=(\w*+))")
_SMART_POINTER = re.compile(
    r"(?:shared|weak)_ptr\s*+<\s*+(?:const\s++)?+([\w:]++)\s*+(?:const\s*+)?+>\s*+&?+\s*+(?=(\w*+))"
)
"""Unlike `unique_ptr`, these can be copied and destroyed without the class's definition."""
_FOLLOWED = re.compile(r"(?<![\w.>])(\w++)(?:\.|->)\w")
_GLOBAL_STANDARD = frozenset(name for name in STANDARD_NAMES if "::" not in name)


class _Spelling(NamedTuple):
    """A name as a file writes it, and one name of the library that it may mean."""

    spelled: str
    name: str
    needs_definition: bool


class LibraryUses:
    """Resolves each file's uses among the names of its version's headers."""

    def __init__(self, names: Names) -> None:
        self._names = names
        headers = {path: file for path, file in names.files.items() if not is_source_file(path)}
        self._lookup = Lookup(replace(names, files=headers))
        shared = [found for file in headers.values() for found in file.declarations]
        self._macro_names = {found.name for found in shared if found.kind == "macro"}
        self._by_word: defaultdict[str, set[str]] = defaultdict(set)
        for found in shared:
            if found.kind not in (*UNNAMED, "macro", "namespace", "namespace_alias"):
                self._by_word[unqualified(found.name)].add(found.name)
        self._macros = macros_of(shared)
        self.scopes = scope_macros(self._macros)
        self._qualify = cache(self._lookup.qualify)
        self._meanings = cache(self._resolved)

    def added_to(self, path: str, text: str) -> FileNames:
        file = self._names.files[path]
        code = _INCLUDE.sub("", without_comments_and_literals(text))
        words = words_of(code)
        own = {found.name for found in file.declarations if found.kind == "macro"}
        macros = (words & self._macro_names) - own
        needed = macros | self._through_macros(macros) | standard_uses(code, words)
        scopes = {name: self.scopes[name] for name in words & self.scopes.keys()}
        code = with_scopes_expanded(code, scopes)
        spelled = set(self._spelled_in(code, file, is_source_file(path)))
        uses = needed | {each.name for each in spelled}
        needed |= {each.name for each in spelled if each.needs_definition}
        return replace(file, uses=tuple(sorted(uses)), needs_definition=tuple(sorted(needed)))

    def _spelled_in(self, code: str, file: FileNames, is_source: bool) -> Iterator[_Spelling]:
        texts = text_by_namespace(code if is_source else _INTRODUCED.sub(";", code))
        usings = {name: dict.fromkeys(_USING.findall(text)) for name, text in texts.items()}
        aliases = dict(_ALIAS.findall(code))
        # The body of `void geo::Box::f() {` sees the names of `geo`.
        owners = {d.name.rpartition("::")[0] for d in file.declarations if d.kind == "members"}
        followed = set() if is_source else set(_FOLLOWED.findall(code))
        own = defaultdict(list)
        for name in {found.name for found in file.declarations if not found.forward}:
            own[name.rpartition("::")[0]].append(unqualified(name))
        crowded: set[str] = set()
        for namespace, text in texts.items():
            prefixes = self._prefixes(namespace, owners, usings)
            pointers = () if is_source else _POINTER.findall(text) + _SMART_POINTER.findall(text)
            as_pointer = Counter(name for name, variable in pointers if variable not in followed)
            spellings = _spellings(text)
            spellings.subtract(own[namespace])  # A declaration is no use.
            wanted = [each for each in +spellings if each in self._by_word or ":" in each]
            if len(prefixes) > _MAX_NAMESPACES:
                crowded |= words_of(" ".join(wanted))
                continue
            for spelled in wanted:
                first, colons, rest = spelled.partition("::")
                written = aliases.get(first, first) + colons + rest
                for name in self._meanings(written, prefixes):
                    is_pointer = spellings[spelled] <= as_pointer.get(spelled, 0)
                    is_pointer = is_pointer and unqualified(name) == unqualified(spelled)
                    yield _Spelling(spelled, name, not is_pointer)
        for word in crowded:
            yield from (_Spelling(word, name, True) for name in self._by_word.get(word, ()))

    def _prefixes(
        self, namespace: str, owners: set[str], usings: Mapping[str, Iterable[str]]
    ) -> tuple[str, ...]:
        """The namespaces whose names may be written without them, each as `a::b::`."""
        around = list(outward(namespace))
        lines = chain.from_iterable(usings.get(prefix[:-2], ()) for prefix in around)
        targets = dict.fromkeys(islice(lines, _MAX_NAMESPACES + 1))
        opened = [namespace, *islice(owners, _MAX_NAMESPACES + 1)]
        for target in targets:
            scopes = namespace, *opened[1:8]  # An earlier directive may lead to this one's target.
            opened += {self._qualify(target, scope) for scope in scopes}
        return tuple(dict.fromkeys(prefix for scope in opened for prefix in outward(scope)))

    def _resolved(self, written: str, prefixes: tuple[str, ...]) -> set[str]:
        """The names that a spelling may mean. For `Class::member`, that is the class."""
        parts = written.removeprefix("::").split("::")
        if len(parts) > MAX_DEPTH:
            return set()
        known = [self._by_word[part] for part in parts if part in self._by_word]
        candidates = [written[2:]] if written[:2] == "::" else [p + written for p in prefixes]
        direct = {*candidates, *(each.rpartition("::")[0] for each in candidates)}
        if all(names <= direct for names in known):  # No alias or directive can lead to more.
            return set[str]().union(*known)
        found = (self._lookup.resolve([each], max_members=len(parts) - 1) for each in candidates)
        return set(filter(None, found))

    def _through_macros(self, used: set[str]) -> set[str]:
        """The macros that others expand to: they must be defined where those are used."""
        found, pending = set(used), list(used)
        for name in pending:
            if macro := self._macros.get(name):
                further = self._macro_names.intersection(macro.tokens) - found
                found |= further
                pending += further
        return found


def _spellings(code: str) -> Counter[str]:
    """How often each name, such as `a::b`, is written other than as a member."""
    tokens = Counter(code.replace("->", " .").translate(_SEPARATORS).split())
    for token in [token for token in tokens if not token.isidentifier()]:
        count = tokens.pop(token)
        for name in filter(None, _NAME.findall(token)):
            tokens[name] += count
    return tokens


def standard_uses(code: str, words: set[str]) -> set[str]:
    """The names of the standard library that the code spells."""
    found = {name for outer, inner in set(_IN_STD.findall(code)) for name in (outer, outer + inner)}
    if _USING_STD.search(code):
        found |= {f"std::{word}" for word in words}
    for word in words & _GLOBAL_STANDARD:
        # `time` and `log` name many a variable, and `remove` many a member.
        is_plain_word = word.isalpha() and word.islower() and not word.startswith(("std", "errno"))
        if not is_plain_word or re.search(rf"{word}(?<![\w.>:]{word})\s*\(", code):
            found.add(word)
    return {name for name in found if name in STANDARD_NAMES}
