"""Follows the directives of a library's files, as far as its own text settles them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from crawler.cpp.branches import Branch, both, negated, widest
from crawler.cpp.evaluate import State, evaluate
from crawler.cpp.guards import (
    FURTHER_ARMS,
    NAMED_AS_GUARD,
    OPENERS,
    detour_in,
    guards_in,
    test_of,
    tested_for_absence,
    with_both_arms,
)
from crawler.cpp.lexer import Piece, pieces
from crawler.cpp.macros import Macro
from crawler.cpp.standard_names import standard_headers_of
from crawler.model.paths import is_source_file

MAX_RIVALS = 64
"""How many definitions of one macro are weighed against each other."""
_HEADER_NAME = re.compile(r'["<]([^">]+)')
_WORD = re.compile(r"\w+")
_SET_BY_THE_PLATFORM = re.compile(
    r"(?:|HAVE|.*_HAVE|PTHREAD|O|SO|AF|IP|IPV6|DT|MAP|CLOCK|S)_.*"
    r"|NDEBUG|WIN32|WIN64|ANDROID|linux|unix|SIG[A-Z]+|PATH_MAX|BYTE_ORDER|(?:BIG|LITTLE)_ENDIAN"
)
_SET_BY_ITS_OWN_BUILD = re.compile(r"HAVE_\w*CONFIG_H|\w+_(?:BUILD|COMPILATION)|_*BUILDING_\w+")


class Definition(NamedTuple):
    """A macro, and where it is defined."""

    macro: Macro
    line: int
    branch: Branch


@dataclass
class Preprocessed:
    """A file whose directives have been followed."""

    path: str
    steps: list[tuple[Piece, Branch]] = field(default_factory=list)
    """Each piece with its branch. An `#if` or `#else` has the branch that it opens."""
    macros: dict[str, list[Definition]] = field(default_factory=dict)
    """Those still defined at its end."""
    undefines: set[str] = field(default_factory=set)
    guards: set[str] = field(default_factory=set)
    """The macros of its include guards, which are no part of what it offers."""
    includes: dict[int, str] = field(default_factory=dict)
    """The listed file that the `#include` on a line seems to name."""
    shortcuts: list[int] = field(default_factory=list)
    """The lines of the includes for which it has defined the macro that skips a `Detour`."""
    reach: int = 0
    """A bit for each file that it includes, directly or not."""


def likeliest(definitions: list[Definition]) -> Definition:
    """Among equals the last, as an `#else` has the portable form, unless that drops arguments."""

    def rank(found: Definition) -> tuple[int, bool]:
        is_dropping = found.macro.parameters is not None and not found.macro.body
        return found.branch.rank, is_dropping and not found.branch.taken

    return min(reversed(definitions), key=rank)


def defined_in(definitions: list[Definition]) -> Branch:
    """The branch throughout which a macro is defined. After `#ifndef X`, `#define X` it is."""
    name = definitions[0].macro.name
    branches = (found.branch for found in definitions)
    return widest(branches, lambda branch: tested_for_absence(branch.test or "") == name)


def state_of(definitions: list[Definition]) -> Macro | State:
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
    """All the files of a library. Each is read once, after those that it includes."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.files: dict[str, Preprocessed] = {}
        self.definers: dict[str, list[Preprocessed]] = defaultdict(list)
        self._bit = {path: 1 << number for number, path in enumerate(texts)}
        self._namesakes: dict[str, list[str]] = defaultdict(list)
        for path in sorted(texts):
            self._namesakes[posixpath.basename(path)].append(path)
        split = {path: list(pieces(texts[path])) for path in sorted(texts)}
        self._sharers: dict[str, set[str]] = defaultdict(set)
        self._configs: dict[str | None, int] = defaultdict(int)
        self.body_landmarks = {"{", "}", "friend"}
        """All that matters in a function's or class's body, with the macros that hold a brace."""
        for path, found in split.items():
            self._survey(path, found)
        includes = self._targets = {path: dict(self._includes(path, split[path])) for path in split}
        self.detours = {
            path: detour
            for path, found in split.items()
            if (detour := detour_in(found, partial(self._comes_back, path)))
        }
        for path in _included_first(includes):
            file = self.files[path] = Preprocessed(path, includes=includes[path])
            found, detour = split.pop(path), self.detours.get(path)
            _Walk(self, file).read(with_both_arms(found, detour) if detour else found)
            for name in file.macros:
                self.definers[name].append(file)

    def _survey(self, path: str, found: list[Piece]) -> None:
        for piece in found:
            if piece.keyword == "#define" and (word := _WORD.match(piece.text)):
                if not is_source_file(path):
                    self._sharers[word[0]].add(path)
                if family := _feature_family(word[0]):
                    self._configs[family] |= self._bit[path]
                if piece.text.count("{") != piece.text.count("}"):
                    self.body_landmarks.add(word[0])

    def _comes_back(self, path: str, line: int, macro: str) -> bool:
        other = self._targets[path].get(line, "")
        is_defined = not {path, other}.isdisjoint(self._sharers.get(macro, ()))
        return is_defined and path in self._targets.get(other, {}).values()

    def is_defined_elsewhere(self, name: str, path: str) -> bool:
        return name in self._sharers and path not in self._sharers[name]

    def is_left_out_of_config(self, name: str, reach: int) -> bool:
        """Whether some files, given as bits, define others of its family `LIB_HAVE_*`."""
        return bool(self._configs.get(_feature_family(name), 0) & reach)

    def inherited(self, name: str, reach: int) -> list[Definition]:
        """The definitions of a macro in some files, given as bits."""
        files = (file for file in self.definers.get(name, ()) if reach & self._bit[file.path])
        return [found for file in files for found in file.macros[name]]

    def bit_of(self, path: str) -> int:
        return self._bit[path]

    def bits_from(self, path: str) -> int:
        """A file and all that it reaches; in a cycle, as far as that is known yet."""
        return self._bit[path] | (self.files[path].reach if path in self.files else 0)

    def elsewhere(self, name: str, path: str) -> list[Definition]:
        """Its definitions in any other header: many headers count on what came before them."""
        return [
            found
            for file in self.definers.get(name, ())
            if file.path != path and not is_source_file(file.path)
            for found in file.macros[name]
        ]

    def _includes(self, path: str, found: list[Piece]) -> Iterator[tuple[int, str]]:
        """A near guess, which only chooses among macros. Who provides what follows the graph."""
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


class _Walk:
    """One pass over the directives of a file."""

    def __init__(self, library: Preprocessor, file: Preprocessed) -> None:
        self._library, self._file = library, file
        self._branch = Branch()
        self._rest: list[Branch] = []
        """For each open `#if`, the branch that an `#else` would now open."""
        self._undefined: set[str] = set()

    def read(self, found: list[Piece]) -> None:
        guards = guards_in(found)
        for piece, following in pairwise([*found, *found[-1:]]):
            if piece.keyword in OPENERS:
                self._rest.append(Branch(self._branch))
                self._open_arm("1" if piece.line in guards else test_of(piece), following)
            elif piece.keyword in FURTHER_ARMS and self._rest:
                self._open_arm(test_of(piece), following)
            elif piece.keyword == "#endif" and self._rest:
                rest = self._rest.pop()
                rest.arms.append(rest)
                self._branch = rest.parent or rest
            elif self._branch.is_dead or piece.keyword in (*FURTHER_ARMS, "#endif"):
                continue
            elif piece.keyword == "#define" and (macro := Macro.parse(piece.text)):
                self._define(macro, piece.line)
            elif piece.keyword == "#undef":
                self._undefine(piece.text)
            elif piece.keyword == "#include" and piece.line in self._file.includes:
                self._include(self._file.includes[piece.line], piece.line)
            elif piece.keyword == "#error":
                self._branch.fails = True
            self._file.steps.append((piece, self._branch))
        first = next((piece.line for piece in found if piece.keyword in OPENERS), None)
        self._file.guards = {
            name for line, name in guards.items() if line == first or NAMED_AS_GUARD.search(name)
        }
        self._file.undefines -= self._file.macros.keys()

    def _include(self, path: str, line: int) -> None:
        self._file.reach |= self._library.bits_from(path)
        detour = self._library.detours.get(path)
        if detour and detour.macro in self._file.macros:
            self._file.shortcuts.append(line)

    def _open_arm(self, test: str, following: Piece) -> None:
        rest = self._rest[-1]
        always = evaluate(test, lambda name: State.UNKNOWN) if "__cplusplus" not in test else None
        meaning = self._meaning_alone if following.keyword == "#error" else self._meaning
        holds = evaluate(test, meaning) if always is None else always
        is_dead = rest.is_dead or bool(rest.parent and rest.parent.is_dead)

        def arm(text: str, wanted: bool) -> Branch:
            truths = {rest.holds, None if holds is None else holds == wanted}
            return Branch(
                rest.parent,
                both(rest.test, text if always is None else None),
                False if False in truths else None if None in truths else True,
                is_dead or always == (not wanted),
                rest.arms,
            )

        self._branch, self._rest[-1] = arm(test, True), arm(negated(test), False)
        rest.arms.append(self._branch)

    def _meaning(self, name: str) -> Macro | State:
        """A header may count on the macros of another that its includer takes first."""
        state = self._meaning_alone(name)
        is_foreign = self._library.is_defined_elsewhere(name, self._file.path)
        if state is State.UNDEFINED and is_foreign and name not in self._undefined:
            return state if self._library.inherited(name, self._file.reach) else State.UNKNOWN
        return state

    def _meaning_alone(self, name: str) -> Macro | State:
        inherited = self._library.inherited(name, self._file.reach)
        if own := self._file.macros.get(name):
            return state_of([*inherited, *own])
        if name in self._undefined:
            return State.UNDEFINED
        if inherited:
            return state_of(inherited)
        is_for_build = _SET_BY_ITS_OWN_BUILD.fullmatch(name)
        if is_for_build or self._library.is_left_out_of_config(name, self._file.reach):
            return State.UNDEFINED
        if _SET_BY_THE_PLATFORM.fullmatch(name) or standard_headers_of(name):
            return State.UNKNOWN
        return State.UNDEFINED

    def _define(self, macro: Macro, line: int) -> None:
        self._file.macros.setdefault(macro.name, []).append(Definition(macro, line, self._branch))

    def _undefine(self, name: str) -> None:
        own = self._file.macros.get(name, [])
        if self._branch.taken or any(found.branch is self._branch for found in own):
            kept = [] if self._branch.taken else [d for d in own if d.branch is not self._branch]
            if kept:
                self._file.macros[name] = kept
            else:
                self._file.macros.pop(name, None)
        if self._branch.taken:
            self._undefined.add(name)
        if not self._branch.is_off:
            self._file.undefines.add(name)
