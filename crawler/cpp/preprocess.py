"""Follows the directives of a library's files, as far as its own text settles them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from crawler.cpp.conditions import Branch, tested_for_absence, widest, with_branches
from crawler.cpp.evaluate import State, evaluate
from crawler.cpp.guards import detour_in, include_guards
from crawler.cpp.lexer import Piece, pieces, words_of
from crawler.cpp.macros import Macro
from crawler.cpp.standard_names import standard_headers_of
from crawler.model.paths import is_source_file

MAX_RIVALS = 64
"""How many definitions of one macro are weighed against each other."""
_HEADER_NAME = re.compile(r'["<]([^">]+)')
_ONCE = ("#pragma", "once")
_WORD = re.compile(r"\w+")
_SET_BY_THE_PLATFORM = re.compile(
    r"(?:|HAVE|.*_HAVE|PTHREAD|O|SO|AF|IP|IPV6|DT|MAP|CLOCK|S)_.*"
    r"|NDEBUG|WIN32|WIN64|ANDROID|linux|unix|SIG[A-Z]+|PATH_MAX|BYTE_ORDER|(?:BIG|LITTLE)_ENDIAN"
)
_SET_BY_ITS_OWN_BUILD = re.compile(r"HAVE_\w*CONFIG_H|\w+_(?:BUILD|COMPILATION)|_*BUILDING_\w+")


class MacroDefinition(NamedTuple):
    """A macro, and where it is defined."""

    macro: Macro
    line: int
    branch: Branch


@dataclass
class Preprocessed:
    """A file whose directives have been followed."""

    path: str
    text: str
    includes: dict[int, str]
    """The listed file that the `#include` on a line seems to name."""
    bit: int = 0
    """What stands for it in a `reach`."""
    steps: list[tuple[Piece, Branch]] = field(default_factory=list)
    """Each piece with its branch. An `#if` or `#else` has the branch that it opens."""
    macros: dict[str, list[MacroDefinition]] = field(default_factory=dict)
    """Those still defined at its end."""
    maybe_kept: list[MacroDefinition] = field(default_factory=list)
    """Those that it undefines by default, but not under every option."""
    undefines: set[str] = field(default_factory=set)
    guards: set[str] = field(default_factory=set)
    """The macros of its include guards."""
    shortcuts: list[int] = field(default_factory=list)
    """The lines of the includes for which it has defined the macro that skips a `Detour`."""
    reach: int = 0
    """A bit for each file that it includes, directly or not."""

    @cached_property
    def words(self) -> set[str]:
        return words_of(" ".join(piece.text for piece, _ in self.steps))

    @cached_property
    def is_read_once(self) -> bool:
        return bool(self.guards) or any(piece[-2:] == _ONCE for piece, _ in self.steps)


def likeliest(definitions: list[MacroDefinition]) -> MacroDefinition:
    """The definition that is most likely in force.

    Of equally likely ones it is the last, since an `#else` has the portable form. One that drops
    its arguments, such as `#define CHECK(x)`, would hide what they declare, and comes after those.
    """

    def rank(found: MacroDefinition) -> tuple[int, bool]:
        is_dropping = found.macro.parameters is not None and not found.macro.body
        return found.branch.rank, is_dropping and not found.branch.taken

    return min(reversed(definitions), key=rank)


def defined_in(definitions: list[MacroDefinition]) -> Branch:
    """The branch throughout which a macro is defined."""
    return widest((found.branch for found in definitions), definitions[0].macro.name)


def state_of(definitions: list[MacroDefinition]) -> Macro | State:
    """What an `#if` can know of a macro with these definitions."""
    if len(definitions) > MAX_RIVALS:
        return State.UNKNOWN
    live = [found for found in definitions if not found.branch.is_off]
    if not live:
        return State.UNDEFINED
    if not defined_in(live).taken:
        return State.UNKNOWN
    is_same = len({found.macro for found in live}) == 1
    if live[-1].branch.taken or (is_same and widest(found.branch for found in live).taken):
        return live[-1].macro
    return State.DEFINED


class Preprocessor:
    """The files of a library. Each header is read once, after those that it includes."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.shared: dict[str, Preprocessed] = {}
        """The headers, and the sources that they include. No other file affects another."""
        self.definers: dict[str, list[Preprocessed]] = defaultdict(list)
        self._texts = texts
        self._namesakes: dict[str, list[str]] = defaultdict(list)
        for path in sorted(texts):
            self._namesakes[posixpath.basename(path)].append(path)
        self._sharers: dict[str, set[str]] = defaultdict(set)
        self._configs: dict[str | None, int] = defaultdict(int)
        self._targets: dict[str, dict[int, str]] = {}
        self._bit: dict[str, int] = {}
        split: dict[str, list[Piece]] = {}
        paths = [path for path in sorted(texts) if not is_source_file(path)]
        for path in paths:
            if path not in split:
                split[path] = list(pieces(texts[path]))
                self._survey(path, split[path])
                paths += self._targets[path].values()
        detours = {path: detour_in(split[path], partial(self._comes_back, path)) for path in split}
        self.detours = {path: detour for path, detour in detours.items() if detour}
        for path in _included_first(self._targets):
            file = Preprocessed(path, texts[path], self._targets[path], self._bit[path])
            self.shared[path] = file
            detour = detours[path]
            _DirectiveWalk(self, file, detour.straightened(split[path]) if detour else split[path])
            for name in file.macros:
                self.definers[name].append(file)
        self.structural = structural_macros(self.shared.values())

    def file(self, path: str) -> Preprocessed:
        if path in self.shared:
            return self.shared[path]
        found = list(pieces(self._texts[path]))
        file = Preprocessed(path, self._texts[path], dict(self._includes(path, found)))
        _DirectiveWalk(self, file, found)
        return file

    def _survey(self, path: str, found: list[Piece]) -> None:
        self._bit[path] = 1 << len(self._bit)
        self._targets[path] = dict(self._includes(path, found))
        for piece in found:
            if piece.keyword == "#define" and (word := _WORD.match(piece.text)):
                self._sharers[word[0]].add(path)
                if family := _feature_family(word[0]):
                    self._configs[family] |= self._bit[path]

    def _comes_back(self, path: str, line: int, macro: str) -> bool:
        other = self._targets[path].get(line, "")
        is_defined = not {path, other}.isdisjoint(self._sharers.get(macro, ()))
        return is_defined and path in self._targets.get(other, {}).values()

    def is_defined_elsewhere(self, name: str, path: str) -> bool:
        return name in self._sharers and path not in self._sharers[name]

    def is_left_out_of_config(self, name: str, file: Preprocessed) -> bool:
        """Whether `name` is a `LIB_HAVE_X`, and `file` reaches a header that sets other such."""
        return bool(self._configs.get(_feature_family(name), 0) & file.reach)

    def bits_from(self, path: str) -> int:
        """A header and all that it reaches; in a cycle, as far as that is known yet."""
        return self._bit.get(path, 0) | (self.shared[path].reach if path in self.shared else 0)

    def inherited(self, name: str, file: Preprocessed) -> list[MacroDefinition]:
        """A macro's definitions in the files that `file` reaches."""
        files = (f for f in self.definers.get(name, ()) if file.reach & f.bit)
        return _definitions(name, (other for other in files if other is not file))

    def in_includers(self, name: str, file: Preprocessed) -> list[MacroDefinition]:
        """A macro's definitions in the headers that reach `file`."""
        return _definitions(name, (f for f in self.definers.get(name, ()) if f.reach & file.bit))

    def elsewhere(self, name: str, file: Preprocessed) -> list[MacroDefinition]:
        """A macro's definitions in any other header, which a user may have included first."""
        return _definitions(name, (f for f in self.definers.get(name, ()) if f is not file))

    def _includes(self, path: str, found: list[Piece]) -> Iterator[tuple[int, str]]:
        """A guess at the file that each include names. It only decides which macros apply."""
        for piece in found:
            if piece.keyword == "#include" and (name := _HEADER_NAME.match(piece.text)):
                spelled = "/" + posixpath.normpath(name[1]).lstrip("./")
                fitting = [
                    other
                    for other in self._namesakes.get(posixpath.basename(spelled), ())
                    if other != path
                    and (f"/{other}".endswith(spelled) or spelled.endswith(f"/{other}"))
                ]
                if fitting:
                    yield piece.line, max(fitting, key=lambda other: _shared_folders(path, other))


def _definitions(name: str, files: Iterable[Preprocessed]) -> list[MacroDefinition]:
    return list(islice((found for file in files for found in file.macros[name]), MAX_RIVALS + 1))


def structural_macros(files: Iterable[Preprocessed], known: Set[str] = frozenset()) -> set[str]:
    """The macros that matter inside a body, and those that use such a macro or a `known` one.

    They open or close a brace, as `#define END };` does, or declare a friend or a nested type.
    """
    found, users = [], defaultdict(list)
    for piece in (piece for file in files for piece, _ in file.steps if piece.keyword == "#define"):
        if name := _WORD.match(piece.text):
            words, braces = words_of(piece.text), piece.text.count("{")
            is_type = braces and not words.isdisjoint(("struct", "union", "enum"))
            if braces != piece.text.count("}") or is_type or "friend" in words or words & known:
                found.append(name[0])
            for word in words:
                users[word].append(name[0])
    for macro in found:
        found += users.pop(macro, ())
    return set(found)


def _feature_family(macro: str) -> str | None:
    prefix, marker, _ = macro.partition("_HAVE_")
    return prefix if marker else None


def _shared_folders(one: str, other: str) -> tuple[int, int]:
    pairs = enumerate(zip(one.split("/"), other.split("/"), strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), 0), -len(other)


def _included_first(includes: Mapping[str, Mapping[int, str]]) -> Iterator[str]:
    seen: set[str] = set()
    stack = [("", iter(includes))]
    while stack:
        target = next((path for path in stack[-1][1] if path not in seen), None)
        if target is not None:
            seen.add(target)
            stack.append((target, iter(includes[target].values())))
        elif path := stack.pop()[0]:
            yield path


class _DirectiveWalk:
    """One pass over the directives of a file, which fills in its `Preprocessed`."""

    def __init__(self, library: Preprocessor, file: Preprocessed, found: list[Piece]) -> None:
        self._library, self._file, self._pieces = library, file, found
        self._undefined: set[str] = set()
        guards = include_guards(found, file.text)
        for piece, branch in with_branches(found, guards, self._evaluate):
            if piece.keyword == "#define" and (macro := Macro.parse(piece.text)):
                definition = MacroDefinition(macro, piece.line, branch)
                file.macros.setdefault(macro.name, []).append(definition)
            elif piece.keyword == "#undef":
                self._undefine(piece.text, branch)
            elif piece.keyword == "#include" and (path := file.includes.get(piece.line)):
                file.reach |= library.bits_from(path)
                if path in library.detours and library.detours[path].macro in file.macros:
                    file.shortcuts.append(piece.line)
            file.steps.append((piece, branch))
        file.guards = set(guards.values())
        file.undefines -= file.macros.keys()

    def _evaluate(self, test: str, position: int) -> bool | None:
        following = self._pieces[position + 1 : position + 3]
        if len(following) == 2 and following[1].keyword != "#endif":
            # `#ifndef SIZE_DEFINED`, `#define SIZE_DEFINED`, `typedef`: declared now, or earlier.
            flag = following[0].keyword == "#define" and following[0].text.removesuffix(" 1")
            if flag == tested_for_absence(test):
                return True
        is_error = bool(following) and following[0].keyword == "#error"
        return evaluate(test, self._meaning_alone if is_error else self._meaning)

    def _meaning(self, name: str) -> Macro | State:
        """A macro that only an unreached header defines is unknown: that may come first."""
        state = self._meaning_alone(name)
        is_foreign = self._library.is_defined_elsewhere(name, self._file.path)
        if state is State.UNDEFINED and is_foreign and name not in self._undefined:
            return state if self._library.inherited(name, self._file) else State.UNKNOWN
        return state

    def _meaning_alone(self, name: str) -> Macro | State:
        """What a macro is if the file is compiled with nothing ahead of it."""
        inherited = self._library.inherited(name, self._file)
        if own := self._file.macros.get(name):
            return state_of([*inherited, *own[-MAX_RIVALS - 1 :]])
        if name in self._undefined:
            return State.UNDEFINED
        if inherited:
            return state_of(inherited)
        is_for_build = _SET_BY_ITS_OWN_BUILD.fullmatch(name)
        if is_for_build or self._library.is_left_out_of_config(name, self._file):
            return State.UNDEFINED
        if _SET_BY_THE_PLATFORM.fullmatch(name) or standard_headers_of(name):
            return State.UNKNOWN
        return State.UNDEFINED

    def _undefine(self, name: str, branch: Branch) -> None:
        own = self._file.macros.get(name, [])
        while own and (branch.taken or own[-1].branch is branch):
            ended = own.pop()
            if not (ended.branch.condition or "").startswith(branch.condition or ""):
                self._file.maybe_kept.append(ended)
        if not own:
            self._file.macros.pop(name, None)
        if branch.taken:
            self._undefined.add(name)
        if not branch.is_off:
            self._file.undefines.add(name)
