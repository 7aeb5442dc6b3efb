"""The names that a library's own files use.

This goes by spelling, as parsing a whole library would take several times as long. In doubt a name
counts as used, which costs at most one needless include.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from crawler.cpp.lexer import without_comments_and_literals, words_of
from crawler.cpp.lookup import Lookup, outward
from crawler.cpp.macros import macros_of, scope_macros, with_scopes_expanded
from crawler.cpp.namespaces import MAX_DEPTH, text_by_namespace
from crawler.cpp.standard_names import STANDARD_NAMES
from crawler.model.names import UNNAMED, FileNames, Names, unqualified
from crawler.model.paths import is_source_file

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
