"""Follows the directives of a library's files, as far as the library's own text decides them.

An `#if` is judged as it stands by default, which is while none of the library's options is set. A
macro that the platform may set counts as unknown, and what depends on it as only perhaps there.

`Preprocessor` comes first, with `_DirectiveWalk`, which fills in one `Preprocessed` file. Then come
the functions that choose among a macro's definitions.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice
from typing import NamedTuple

from crawler.cpp.directives import (
    Branch,
    Detour,
    covering_branch,
    detour_in,
    include_guards,
    macro_tested_for_absence,
    with_branches,
)
from crawler.cpp.evaluate import State, evaluate
from crawler.cpp.lexer import Piece, pieces, words_of
from crawler.cpp.macros import Macro
from crawler.cpp.standard_names import standard_headers_of
from crawler.model.paths import is_source_file

MAX_DEFINITIONS = 64
"""How many definitions of one macro are weighed against each other."""
_HEADER_NAME = re.compile(r'["<]([^">]+)')
_TABLE_EXTENSIONS = (".def", ".inc", ".x")
"""Such files are lists of macro calls, whose includer defines the macros."""
_WORD = re.compile(r"\w+")
_SET_BY_THE_PLATFORM = re.compile(
    r"(?:|HAVE|.*_HAVE|PTHREAD|O|SO|AF|IP|IPV6|DT|MAP|CLOCK|S)_.*"
    r"|NDEBUG|WIN32|WIN64|ANDROID|linux|unix|SIG[A-Z]+|PATH_MAX|BYTE_ORDER|(?:BIG|LITTLE)_ENDIAN"
)
_SET_BY_ITS_OWN_BUILD = re.compile(r"HAVE_\w*CONFIG_H|\w+_(?:BUILD|COMPILATION)|_*BUILDING_\w+")


class DefinedMacro(NamedTuple):
    """A macro, and where it is defined."""

    macro: Macro
    line: int
    branch: Branch


@dataclass
class Preprocessed:
    """A file whose directives have been followed."""

    path: str
    text: str
    pieces: list[Piece]
    includes: dict[int, str]
    """The listed file that the `#include` on a line seems to name."""
    bit: int = 0
    """The one bit that stands for this file in a `reach`. 0 if the file is not shared."""
    steps: list[tuple[Piece, Branch]] = field(default_factory=list)
    """Each piece with its branch. An `#if` or `#else` has the branch that it opens."""
    macros: dict[str, list[DefinedMacro]] = field(default_factory=dict)
    """The definitions of each macro that is still defined at the file's end."""
    maybe_kept: list[DefinedMacro] = field(default_factory=list)
    """The definitions that the file undefines by default, but not under every option."""
    undefines: set[str] = field(default_factory=set)
    """The macros that the file may undefine, and does not define again."""
    guards: set[str] = field(default_factory=set)
    """The macros of the file's include guards."""
    shortcuts: list[int] = field(default_factory=list)
    """The lines that include a header after defining the macro that skips its `Detour`."""
    reach: int = 0
    """The bits of the files that this one includes, directly or not."""
    detour: Detour | None = None

    def defines(self) -> Iterator[tuple[str, str]]:
        """Yield the name and the text of each `#define`."""
        for piece in self.pieces:
            if piece.keyword == "#define" and (name := _WORD.match(piece.text)):
                yield name[0], piece.text

    @cached_property
    def words(self) -> set[str]:
        return words_of(" ".join(piece.text for piece, _ in self.steps))

    @cached_property
    def is_read_once(self) -> bool:
        """Whether the file has an include guard or `#pragma once`."""
        return bool(self.guards) or any(
            piece.keyword == "#pragma" and piece.text == "once" for piece, _ in self.steps
        )

    @cached_property
    def _is_unbalanced(self) -> bool:
        code = "".join(piece.text for piece, _ in self.steps if not piece.keyword)
        return code.count("{") != code.count("}")

    def depends_on_includer(self, includer_macros: set[str]) -> bool:
        """Whether what the file declares depends on the place at which it is included.

        That is so for a table such as `errors.def`, and for an unguarded file whose braces do not
        balance or which uses one of the macros that its includer has defined.
        """
        if self.path.endswith(_TABLE_EXTENSIONS):
            return True
        if self.is_read_once:
            return False
        if self._is_unbalanced:
            return True
        return bool(includer_macros) and not includer_macros.isdisjoint(self.words)


class Preprocessor:
    """Preprocesses a library, given the text of each file by its path.

    Each header is read once, after the headers that it includes.
    """

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.definers: dict[str, int] = defaultdict(int)
        """For each macro, the bits of the shared files that leave it defined."""
        self._texts = texts
        self._paths_by_basename: dict[str, list[str]] = defaultdict(list)
        for path in sorted(texts):
            self._paths_by_basename[posixpath.basename(path)].append(path)
        self.shared = self._in_include_order(p for p in sorted(texts) if not is_source_file(p))
        """The headers, and the sources that they include. No other file affects another."""
        self._by_bit = list(self.shared.values())
        self._paths_with_define: dict[str, set[str]] = defaultdict(set)
        """For each macro, the shared files that have a `#define` of it in any branch."""
        self._config_headers: dict[str | None, int] = defaultdict(int)
        """For each prefix `LIB`, the bits of the shared files that define some `LIB_HAVE_X`."""
        for number, file in enumerate(self._by_bit):
            file.bit = 1 << number
            for name, _ in file.defines():
                self._paths_with_define[name].add(file.path)
                if family := _feature_family(name):
                    self._config_headers[family] |= file.bit
        for file in self._by_bit:
            file.detour = detour_in(file.pieces, partial(self._includes_back, file))
        for file in self._by_bit:
            _DirectiveWalk(self, file).run()
            for name in file.macros:
                self.definers[name] |= file.bit
        self.structural = structural_macros(self._by_bit)
        """The `structural_macros` of the shared files."""

    def file(self, path: str) -> Preprocessed:
        """Return a preprocessed file. One that is not shared is preprocessed anew, and not kept."""
        if path in self.shared:
            return self.shared[path]
        file = self._lex(path)
        _DirectiveWalk(self, file).run()
        return file

    def included(self, file: Preprocessed, line: int) -> Preprocessed | None:
        """Return the library's file that `file` includes on a line, if there is one."""
        return self.shared.get(file.includes.get(line, ""))

    def _lex(self, path: str) -> Preprocessed:
        """Return a file that is split into pieces, but whose directives are not yet followed."""
        text = self._texts[path]
        file_pieces = list(pieces(text))
        return Preprocessed(path, text, file_pieces, self._guess_includes(path, file_pieces))

    def _in_include_order(self, paths: Iterable[str]) -> dict[str, Preprocessed]:
        """Return the files of `paths` and all that they include, each after its includes."""
        files, seen = {}, set[str]()
        stack: list[tuple[Preprocessed | None, Iterator[str]]] = [(None, iter(paths))]
        while stack:
            includer, remaining = stack[-1]
            if path := next((path for path in remaining if path not in seen), None):
                seen.add(path)
                file = self._lex(path)
                stack.append((file, iter(file.includes.values())))
            else:
                stack.pop()
                if includer:
                    files[includer.path] = includer
        return files

    def _includes_back(self, file: Preprocessed, line: int, macro: str) -> bool:
        """Whether the header included on a line includes `file`, and either defines `macro`."""
        other = self.included(file, line)
        if other is None or file.path not in other.includes.values():
            return False
        return not {file.path, other.path}.isdisjoint(self._paths_with_define.get(macro, ()))

    def is_defined_elsewhere(self, name: str, path: str) -> bool:
        """Whether some shared file defines a macro, and the file at `path` does not."""
        return name in self._paths_with_define and path not in self._paths_with_define[name]

    def is_left_out_of_config(self, name: str, file: Preprocessed) -> bool:
        """Whether `name` is a `LIB_HAVE_X`, and `file` reaches a header that defines such flags."""
        return bool(self._config_headers.get(_feature_family(name), 0) & file.reach)

    def inherited(self, name: str, file: Preprocessed) -> list[DefinedMacro]:
        """Return a macro's definitions in the files that `file` reaches."""
        return self._definitions(name, file.reach & ~file.bit) if name in self.definers else []

    def elsewhere(self, name: str, file: Preprocessed) -> list[DefinedMacro]:
        """Return a macro's definitions in all other headers, which a user may include first."""
        return self._definitions(name, ~file.bit)

    def in_includers(self, name: str, file: Preprocessed) -> list[DefinedMacro]:
        """Return a macro's definitions in the headers that reach `file`."""
        definitions = []
        for other in self._defining_files(name, ~file.bit):
            if other.reach & file.bit:
                definitions += other.macros[name]
        return definitions[:MAX_DEFINITIONS]

    def _definitions(self, name: str, bits: int) -> list[DefinedMacro]:
        """Return a macro's definitions in the files of `bits`, up to one more than are weighed."""
        by_file = (file.macros[name] for file in self._defining_files(name, bits))
        return list(islice(chain.from_iterable(by_file), MAX_DEFINITIONS + 1))

    def _defining_files(self, name: str, bits: int) -> Iterator[Preprocessed]:
        bits &= self.definers.get(name, 0)
        for _ in range(min(bits.bit_count(), MAX_DEFINITIONS + 1)):
            lowest_bit = bits & -bits
            yield self._by_bit[lowest_bit.bit_length() - 1]
            bits ^= lowest_bit

    def _guess_includes(self, path: str, file_pieces: list[Piece]) -> dict[int, str]:
        """Guess the file that each include names, by line. It only decides which macros apply."""
        includes = {}
        for piece in file_pieces:
            if piece.keyword == "#include" and (name := _HEADER_NAME.match(piece.text)):
                spelled = "/" + posixpath.normpath(name[1]).lstrip("./")
                candidates = [
                    other
                    for other in self._paths_by_basename.get(posixpath.basename(spelled), ())
                    if other != path
                    and (f"/{other}".endswith(spelled) or spelled.endswith(f"/{other}"))
                ]
                if candidates:
                    includes[piece.line] = max(candidates, key=partial(_nearness, path))
        return includes


class _DirectiveWalk:
    """One pass over the directives of a file, which fills in its `Preprocessed`."""

    def __init__(self, library: Preprocessor, file: Preprocessed) -> None:
        self._library = library
        self._file = file
        self._pieces = file.detour.with_arms_joined(file.pieces) if file.detour else file.pieces
        self._undefined: set[str] = set()
        """The macros for which an `#undef` is known to have been taken."""

    def run(self) -> None:
        library, file = self._library, self._file
        guards = include_guards(self._pieces, file.text)
        for piece, branch in with_branches(self._pieces, guards, self._evaluate):
            if piece.keyword == "#define" and (macro := Macro.parse(piece.text)):
                definition = DefinedMacro(macro, piece.line, branch)
                file.macros.setdefault(macro.name, []).append(definition)
            elif piece.keyword == "#undef":
                self._undefine(piece.text, branch)
            elif piece.keyword == "#include" and (other := library.included(file, piece.line)):
                file.reach |= other.bit | other.reach  # In a cycle, as far as that is known yet.
                if other.detour and other.detour.macro in file.macros:
                    file.shortcuts.append(piece.line)
            file.steps.append((piece, branch))
        file.guards = set(guards.values())
        file.undefines -= file.macros.keys()

    def _evaluate(self, test: str, position: int) -> bool | None:
        """Return the default value of the test at a position among the pieces."""
        following = self._pieces[position + 1 : position + 3]
        if len(following) == 2:
            first, second = following
            # `#ifndef SIZE_DEFINED`, `#define SIZE_DEFINED`, `typedef`: declared now, or earlier.
            sets_flag = first.keyword == "#define" and second.keyword != "#endif"
            if sets_flag and first.text.removesuffix(" 1") == macro_tested_for_absence(test):
                return True
        # An `#error` asks whether the file compiles alone, so no other header may come first.
        is_error = bool(following) and following[0].keyword == "#error"
        return evaluate(test, self._standalone_meaning if is_error else self._meaning)

    def _meaning(self, name: str) -> Macro | State:
        """Return what is known of a macro at this point of the file.

        A macro that only an unreached header defines is unknown, as a user may include that header
        first.
        """
        state = self._standalone_meaning(name)
        is_foreign = self._library.is_defined_elsewhere(name, self._file.path)
        if state is State.UNDEFINED and is_foreign and name not in self._undefined:
            return state if self._library.inherited(name, self._file) else State.UNKNOWN
        return state

    def _standalone_meaning(self, name: str) -> Macro | State:
        """Return what is known of a macro if the file is compiled with nothing ahead of it."""
        inherited = self._library.inherited(name, self._file)
        if own := self._file.macros.get(name):
            return state_of([*inherited, *own[-MAX_DEFINITIONS - 1 :]])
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
        """Follow an `#undef` that stands in `branch`."""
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


def structural_macros(files: Iterable[Preprocessed], known: Set[str] = frozenset()) -> set[str]:
    """Return the macros of `files` that must be expanded even inside a body.

    They open or close a brace, as `#define END };` does, or declare a friend or a nested type, or
    use another such macro. `known` are the structural macros of other files.
    """
    structural, users = [], defaultdict(list)
    for file in files:
        for name, text in file.defines():
            words, braces = words_of(text), text.count("{")
            defines_type = braces > 0 and not words.isdisjoint(("struct", "union", "enum"))
            if braces != text.count("}") or defines_type or "friend" in words or words & known:
                structural.append(name)
            for word in words:
                users[word].append(name)
    for macro in structural:  # The list grows until it holds the users of all its macros.
        structural += users.pop(macro, ())
    return set(structural)


def _feature_family(macro: str) -> str | None:
    """Return `LIB` for a macro `LIB_HAVE_X`, and None for any other."""
    prefix, marker, _ = macro.partition("_HAVE_")
    return prefix if marker else None


def _nearness(path: str, other: str) -> tuple[int, int]:
    """Rank `other` by the leading folders that it shares with `path`, and then by its shortness."""
    for depth, (part, other_part) in enumerate(
        zip(path.split("/"), other.split("/"), strict=False)
    ):
        if part != other_part:
            return depth, -len(other)
    return 0, -len(other)


def likeliest(definitions: list[DefinedMacro]) -> DefinedMacro:
    """Return the definition of a macro that is most likely in force.

    Of equally likely ones the last wins, since an `#else` has the portable form. A definition that
    drops its arguments, such as `#define CHECK(x)`, would hide what they declare, and loses a tie.
    """

    def rank(definition: DefinedMacro) -> tuple[int, bool]:
        macro, _, branch = definition
        drops_arguments = macro.parameters is not None and not macro.body
        return branch.rank, drops_arguments and not branch.taken

    return min(reversed(definitions), key=rank)


def defining_branch(definitions: list[DefinedMacro]) -> Branch:
    """Return the branch throughout which a macro with these definitions is defined."""
    branches = (definition.branch for definition in definitions)
    return covering_branch(branches, definitions[0].macro.name)


def state_of(definitions: list[DefinedMacro]) -> Macro | State:
    """Return what an `#if` can know of a macro with these definitions."""
    if len(definitions) > MAX_DEFINITIONS:
        return State.UNKNOWN
    live = [definition for definition in definitions if not definition.branch.is_off]
    if not live:
        return State.UNDEFINED
    if not defining_branch(live).taken:
        return State.UNKNOWN
    if live[-1].branch.taken:
        return live[-1].macro
    all_agree = len({definition.macro for definition in live}) == 1
    if all_agree and covering_branch(definition.branch for definition in live).taken:
        return live[-1].macro
    return State.DEFINED
