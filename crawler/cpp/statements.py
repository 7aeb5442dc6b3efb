"""Cuts a file into the statements at namespace scope, with macros expanded and bodies set aside."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from crawler.cpp.directives import CONDITIONALS, OPENERS, Branch, tested_for_absence
from crawler.cpp.heads import CLASS_KEYS, goes_on_after_body, opens_plain_enum, without_attributes
from crawler.cpp.lexer import Piece, cut_at_braces, is_name, looks_like_macro, tokens_of, words_of
from crawler.cpp.macros import Expander, Macro
from crawler.cpp.preprocess import (
    MAX_RIVALS,
    DefinedMacro,
    Preprocessed,
    Preprocessor,
    likeliest,
    structural_macros,
)
from crawler.model.external_headers import is_platform_header
from crawler.model.names import Unparsed

Expansion = tuple[list[str], int]
"""The tokens that a macro stands for, and the position after its arguments."""
_BUDGET, _BUDGET_PER_CHARACTER = 100_000, 8
"""The tokens that the macros of one file may expand to."""


class MacrosInForce:
    """Follows a file's `#define` and `#undef`, starting from the macros of what it includes."""

    def __init__(self, file: Preprocessed, library: Preprocessor) -> None:
        self.own: set[str] = set()
        """Those that the file itself has defined so far, less its include guards."""
        self._file, self._library = file, library
        self._definitions: dict[str, list[DefinedMacro]] = {}
        self._chosen: dict[str, Macro | None] = {}
        self._rivals: dict[str, list[Macro]] = {}
        self._turn = self._turns = 0
        budget = _BUDGET + _BUDGET_PER_CHARACTER * len(file.text)
        self._usual, self._other = Expander(self._likeliest, budget), Expander(self._rival, budget)

    @property
    def gave_up(self) -> bool:
        """Whether an expansion was too long or too deep, and was left unfinished."""
        return self._usual.gave_up or self._other.gave_up

    def has(self, name: str) -> bool:
        if name not in self._rivals:
            if name not in self._library.definers or not is_name(name):
                return False
            found = self._library.inherited(name, self._file)
            if not found and looks_like_macro(name) and name not in self._file.macros:
                found = self._library.elsewhere(name, self._file)
            self._set(name, found, [each.macro for each in found])
        return bool(self._rivals[name])

    def define(self, new: DefinedMacro) -> None:
        name = new.macro.name
        if name not in self._file.guards:
            self.own.add(name)
        if not self.has(name):
            self._set(name, [], [])
        found, rivals = self._definitions[name][-MAX_RIVALS:], self._rivals[name][-MAX_RIVALS:]
        if tested_for_absence(new.branch.sole_test) == name:  # It is only a default.
            rivals += [each.macro for each in self._library.in_includers(name, self._file)]
        self._set(name, [*found, new], [*rivals, new.macro])

    def undefine(self, name: str, branch: Branch) -> None:
        if self.has(name) and not branch.is_off:
            self.own.discard(name)
            self._set(name, [], [] if branch.taken else self._rivals[name])

    def expand_at(self, tokens: list[str], position: int) -> tuple[Expansion, list[Expansion]]:
        """The likeliest expansion of the macro at `position`, and any others.

        Those come from each rival definition in turn, and from the macros that the likeliest
        leaves as they stand, such as `#define deflate z_deflate`.
        """
        self._turn = self._turns = 0
        usual, others = self._usual.expand_at(tokens, position), []
        while self._turn < self._turns:
            others.append(self._other.expand_at(tokens, position, values=True))
            self._turn += 1
        return usual, others

    def _set(self, name: str, found: list[DefinedMacro], rivals: list[Macro]) -> None:
        self._definitions[name], self._rivals[name] = (
            found,
            list({_gist(m): m for m in rivals}.values()),
        )
        self._chosen[name] = None
        if found:
            macro, _, branch = likeliest(found)
            # What only an option renames or wraps keeps its own name by default.
            is_renaming = len(macro.tokens) == 1 and macro.parameters is None
            is_wrapper = macro.parameters is not None and not looks_like_macro(name)
            self._chosen[name] = None if branch.is_off and (is_renaming or is_wrapper) else macro

    def _likeliest(self, name: str) -> Macro | None:
        if not self.has(name):
            return None
        macro = self._chosen[name]
        if not (macro and macro.shapes_declarations and len(self._rivals[name]) == 1):
            self._turns = 1
        return macro

    def _rival(self, name: str) -> Macro | None:
        if not self.has(name):
            return None
        rivals = self._rivals[name]
        self._turns = max(self._turns, len(rivals))
        return rivals[self._turn % len(rivals)]


@lru_cache(maxsize=1 << 12)
def _gist(macro: Macro) -> tuple[object, ...]:
    """Definitions that differ only in attributes, as an export macro's do, are no rivals."""
    return macro.parameters, *without_attributes(macro.tokens)


ANY_NAME = ".*"


def any_member(line: int, scope: str, pattern: str = ANY_NAME) -> Unparsed:
    """A doubt about all of a namespace. For the global one, not about the namespaces in it."""
    return Unparsed(line, scope, (), pattern=pattern if scope else rf"(?!.*::){pattern}")


class UnreadText:
    """Each word is kept once for each scope and kind of doubt."""

    def __init__(self) -> None:
        self.parts: list[Unparsed] = []
        self.unsure_since: int | None = None
        """From this line on, the code may be in another namespace than it seems to be."""
        self._seen: set[tuple[object, ...]] = set()

    def add(self, line: int, scope: str, tokens: Iterable[str], **kind: bool) -> None:
        """Any name in `tokens` may be declared in `scope`. `kind` is a flag of `Unparsed`."""
        if not tokens:
            return
        scope, flags = "" if self.unsure_since else scope, [key for key in kind if kind[key]]
        keys = ((word, scope, *flags) for word in dict.fromkeys(tokens) if is_name(word))
        if new := [key for key in keys if key not in self._seen]:
            self._seen.update(new)
            self.parts.append(Unparsed(line, scope, tuple(key[0] for key in new), **kind))  # type: ignore[arg-type]

    def add_code(self, line: int, scope: str, tokens: Sequence[str]) -> None:
        """As `add`, but `using namespace`, `using enum` and `namespace a =` supply any name."""
        self.add(line, scope, tokens)
        if "namespace" in tokens or "using" in tokens:
            pairs = {*pairwise(tokens), *zip(tokens, tokens[2:], strict=False)}
            if pairs & {("using", "namespace"), ("using", "enum"), ("namespace", "=")}:
                self.add_any(line, scope)

    def add_any(self, line: int, scope: str) -> None:
        if (scope,) not in self._seen:
            self._seen.add((scope,))
            self.parts.append(any_member(line, scope))

    def doubt_scope(self, line: int) -> None:
        self.unsure_since = self.unsure_since or line


# Cuts a file into the statements at namespace scope, with macros expanded and bodies set aside.
#
# Macros and `#if`s wreck a parse of the whole text. A short statement parses well, and where one
# does not, nothing else is lost with it. Wherever the cutter chooses among the arms of an `#if` or
# the definitions of a macro, what it passed over is recorded as unread.

_CARRY_ON = frozenset({",", ";", "{", "catch", ">", "&&", "||", "==", "?", "."})
"""No declaration begins with one of these."""
_PUNCTUATION = frozenset("(){};,")
_SCOPE_KEYS = frozenset({"namespace", "inline", *CLASS_KEYS})
"""These decide in which scope the names between the next braces are declared."""
_MAX_INCLUDE_DEPTH = 3
_MAX_INCLUDES = 200
_MAX_STATEMENT = 2000
_MAX_SCOPE_LENGTH = 500


class Statement(NamedTuple):
    """Tokens at namespace scope, each with its line. A pragma has only its string."""

    form: Literal["declaration", "namespace", "inline_namespace", "enumerator", "pragma"]
    scope: str
    tokens: list[str]
    lines: list[int]
    branch: Branch
    body: Iterable[str] = ()
    """The text of what `tokens` shows as `{ }`, in parts."""
    may_differ: bool = False
    """Under other options it has other keywords, such as `enum` for `enum class`."""


class _Namespace(NamedTuple):
    """An open brace of a namespace or of `extern "C"`."""

    name: str
    outer: "_Namespace | None"


@dataclass
class _CutState:
    """How far the cutting has come. Each arm of an `#if` starts from the same state."""

    namespace: _Namespace
    tokens: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    """All the arms add to the same one."""
    depth: int = 0
    """The open braces of the body."""
    parentheses: int = 0
    in_enum: bool = False
    starts_item: bool = False
    may_end: bool = False
    """A function's body has closed, or so it seems until the next token."""
    may_differ: bool = False

    def fork(self) -> "_CutState":
        other = copy(self)
        other.tokens, other.lines = self.tokens.copy(), self.lines.copy()
        other.body = self.body if self.tokens or self.depth else []
        return other


class StatementCutter:
    """One pass over the code of a file. `emit` gets each statement as soon as it ends."""

    def __init__(
        self, file: Preprocessed, library: Preprocessor, emit: Callable[[Statement], None]
    ) -> None:
        self.macros = MacrosInForce(file, library)
        self.unread = UnreadText()
        self.fragments: set[str] = set()
        """The files that it includes within braces."""
        self._file, self._library, self._emit = file, library, emit
        self._structural = structural_macros([file], library.structural)
        self._at = _CutState(_Namespace("", None))
        self._branch = Branch()
        self._enumerator: Statement | None = None
        """Held back for one token, since `NAME(` calls a macro."""
        self._is_unbalanced = False
        self._includes_left = _MAX_INCLUDES
        self._read_so_far = 0
        """A bit for each file that was included at file scope, directly or not."""

    def cut(self) -> None:
        self._read(self._file, None, 0)
        if self._is_unbalanced or self._at.depth or self._at.namespace.outer:
            self.unread.add(1, "", sorted(self._file.words))
        self._end_statement()
        if self.macros.gave_up:
            self.unread.parts.append(Unparsed(1, "", (), pattern=ANY_NAME))

    def _read(self, file: Preprocessed, at_line: int | None, nesting: int) -> None:
        """`at_line` is that of the `#include`, if `file` is read as a part of another."""
        outer = self._branch
        open_ifs: list[tuple[_CutState, list[_CutState], list[Branch]]] = []
        for piece, branch in file.steps:
            self._release_enumerator()
            if piece.keyword in CONDITIONALS and self._at.may_end:
                self._end_statement()
            if piece.keyword in OPENERS:
                open_ifs.append((self._at.fork(), [], branch.arms))
            elif piece.keyword in CONDITIONALS:
                start, ends, arms = open_ifs[-1]
                ends.append(self._at)
                self._at = start.fork()
                if piece.keyword == "#endif":
                    self._join(zip(arms, [*ends, start], strict=True), at_line or piece.line)
                    open_ifs.pop()
            self._branch = branch if outer.taken else outer
            if not piece.keyword:
                self._read_code(piece, at_line)
            elif piece.keyword == "#define" and (macro := Macro.parse(piece.text)):
                self.macros.define(DefinedMacro(macro, piece.line, branch))
            elif piece.keyword == "#undef":
                self.macros.undefine(piece.text, branch)
            elif piece.keyword in ("#include", "#include_next", "#import"):
                included = self._library.included(file, piece.line)
                if included or not is_platform_header(piece.text[1:-1]):
                    self._include(included, at_line or piece.line, nesting + 1)
        self._branch = outer

    def _join(self, ends: Iterable[tuple[Branch, _CutState]], line: int) -> None:
        """Go on from the end of the likeliest arm. Arms may stop in the middle of a statement."""
        live = [(arm, end) for arm, end in ends if not arm.is_dead]
        live.sort(key=lambda pair: (pair[0].holds is False, not pair[0].holds))
        shared = len(self._at.tokens)  # Those ahead of the `#if`.
        at = self._at = live[0][1] if live else self._at
        for _, end in live:
            start = shared if end.tokens[:shared] == at.tokens[:shared] else 0
            start = 0 if at.tokens[:1] in (["using"], ["namespace"]) else start
            other, taken = end.tokens[start:], at.tokens[start:]
            self.unread.add_code(line, end.namespace.name, _without(other, taken))
            at.may_differ |= _scope_keys(other) != _scope_keys(taken)
            at.may_differ |= end.may_differ or bool(end.depth) != bool(at.depth)
            if end.namespace.name != at.namespace.name:
                self.unread.doubt_scope(line)

    def _include(self, included: Preprocessed | None, line: int, nesting: int) -> None:
        """Read a file in place, if what it declares depends on where it is included."""
        at = self._at
        is_within = bool(at.depth or at.namespace.name)
        is_template = included is not None and included.depends_on_includer(self.macros.own)
        if included and included.is_read_once and included.bit & self._read_so_far:
            return
        if included and not is_within and not self._branch.is_off:
            self._read_so_far |= included.bit | included.reach
        if included and is_within and nesting == 1:
            self.fragments.add(included.path)
        if at.depth and not at.in_enum:
            return
        if is_within or is_template:
            self._includes_left -= 1
            if included and nesting <= _MAX_INCLUDE_DEPTH and self._includes_left > 0:
                self._read(included, line, nesting)
            else:
                self.unread.add_any(line, at.namespace.name)

    def _read_code(self, piece: Piece, at_line: int | None) -> None:
        """Most of a file is in bodies, and is set aside without being split into tokens."""
        at, line = self._at, piece.line
        known = self._library.structural, self._structural
        words = words_of(piece.text) if any(known) else set()
        structural = (words & known[0]) | (words & known[1])
        tokens: list[str] = []
        parentheses = 0
        for text, brace in cut_at_braces(piece.text):
            is_plain = at.depth and not (at.in_enum or tokens)
            if is_plain and not (structural and structural & words_of(text)):
                at.body.append(text)
                line += text.count("\n")
                if brace:
                    self._take_in_body(brace, at_line or line)
                continue
            more = tokens_of(text + brace)
            tokens += more
            parentheses += more.count("(") - more.count(")")
            if parentheses <= 0:  # Otherwise the brace may be in a macro's arguments.
                line = self._read_tokens(tokens, line, at_line, structural)
                tokens, parentheses = [], 0
        self._read_tokens(tokens, line, at_line, structural)

    def _read_tokens(
        self, tokens: list[str], line: int, at_line: int | None, structural: set[str]
    ) -> int:
        at, is_macro, position = self._at, self.macros.has, 0
        while position < len(tokens):
            token, end = tokens[position], position + 1
            if token == "\n":
                line += 1
            elif is_macro(token) and (not at.depth or at.in_enum or token in structural):
                end = self._expand(tokens, position, at_line or line)
                line += tokens[position:end].count("\n")
            elif at.depth or at.may_end or token in _PUNCTUATION:
                self._take(token, at_line or line)
            else:  # What `_take` would do, without the cost of the call.
                at.tokens.append(token)
                at.lines.append(at_line or line)
            position = end
        return line

    def _expand(self, tokens: list[str], position: int, line: int) -> int:
        """Take the likeliest expansion of a macro, and record the others as unread."""
        at, scope = self._at, self._at.namespace.name
        (expanded, end), others = self.macros.expand_at(tokens, position)
        for other, other_end in others:
            if other == (taken := expanded + tokens[end:other_end]):
                continue
            if at.depth and not at.in_enum:
                at.body += [*other, ";"]
                continue
            if at.may_end:
                self._end_statement()
            other = without_attributes(other)
            is_whole = ";" in other or "{" in other
            self.unread.add_code(line, scope, other if is_whole else _without(other, taken))
            at.may_differ |= _scope_keys(other) != _scope_keys(taken)
            if "namespace" in at.tokens or "namespace" in other or "namespace" in taken:
                self.unread.doubt_scope(line)
        for token in expanded:
            self._take(token, line)
        return end

    def _take(self, token: str, line: int) -> None:
        at = self._at
        if at.depth:
            self._take_in_body(token, line)
            return
        if at.may_end and token not in _CARRY_ON:
            self._end_statement()
        elif len(at.tokens) > _MAX_STATEMENT:
            self.unread.add(line, at.namespace.name, at.tokens, pastes=True)
            at.tokens, at.lines = ["..."], [line]  # So that the rest is not read either.
        at.may_end = False
        if token == ";":
            self._end_statement()
        elif token == "{":
            self._open(line)
        elif token == "}":
            self._end_statement()
            self._is_unbalanced |= not at.namespace.outer
            at.namespace = at.namespace.outer or at.namespace
        else:
            at.parentheses += (token == "(") - (token == ")")
            at.tokens.append(token)
            at.lines.append(line)
            if token == ")" and at.tokens[-4:-2] == ["_Pragma", "("]:
                self._emit(Statement("pragma", "", [at.tokens[-2]], [line], self._branch))
                del at.tokens[-4:], at.lines[-4:]

    def _take_in_body(self, token: str, line: int) -> None:
        at = self._at
        at.body.append(token)
        at.depth += (token == "{") - (token == "}")
        if at.in_enum:
            self._release_enumerator(is_call=token == "(")
            if at.starts_item and is_name(token):
                scope = at.namespace.name
                self._enumerator = Statement("enumerator", scope, [token], [line], self._branch)
            at.parentheses += (token == "(") - (token == ")")
            at.starts_item = token == "," and at.depth == 1 and not at.parentheses
        if not at.depth:
            at.in_enum = False
            at.tokens += ["{", "}"]
            at.lines += [line, line]
            at.may_end = not at.parentheses and not goes_on_after_body(at.tokens)

    def _release_enumerator(self, *, is_call: bool = False) -> None:
        if self._enumerator and not is_call:
            self._emit(self._enumerator)
        self._enumerator = None

    def _open(self, line: int) -> None:
        at = self._at
        tokens = at.tokens
        if "namespace" in tokens and not at.parentheses:
            self._open_namespace(tokens.index("namespace"), line)
        elif (tokens[-2:-1] == ["extern"] and tokens[-1][0] == '"') or tokens[-1:] == ["export"]:
            del tokens[-1 if tokens[-1] == "export" else -2 :]
            self._end_statement()
            at.namespace = _Namespace(at.namespace.name, at.namespace)
        else:
            at.depth, at.starts_item = 1, True
            at.in_enum = not at.parentheses and opens_plain_enum(tokens)

    def _open_namespace(self, keyword: int, line: int) -> None:
        at, scope = self._at, self._at.namespace.name
        is_inline = at.tokens[keyword - 1 : keyword] == ["inline"]
        spelled = without_attributes(at.tokens[keyword + 1 :])
        is_too_deep = len(scope) > _MAX_SCOPE_LENGTH
        if at.may_differ or is_too_deep or any(map(looks_like_macro, spelled)) or "(" in spelled:
            self.unread.doubt_scope(line)
        del at.tokens[keyword - is_inline :]
        self._end_statement()
        for part in () if is_too_deep else " ".join(spelled).split("::"):
            # An attribute's macro may stand on either side of the name.
            for name in sorted(filter(is_name, part.split()), key=looks_like_macro)[:1]:
                if is_inline or "inline" in part.split():
                    self._emit(Statement("inline_namespace", scope, [name], [line], self._branch))
                else:
                    self._emit(Statement("namespace", scope, [name], [line], self._branch))
                    scope = f"{scope}::{name}".removeprefix("::")
        at.namespace = _Namespace(scope, at.namespace)

    def _end_statement(self) -> None:
        at = self._at
        if at.tokens:
            parts = at.tokens, at.lines, self._branch, at.body, at.may_differ
            self._emit(Statement("declaration", at.namespace.name, *parts))
        at.tokens, at.lines, at.body = [], [], []
        at.parentheses, at.may_end, at.may_differ = 0, False, False


def _scope_keys(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token in _SCOPE_KEYS]


def _without(tokens: list[str], known: list[str]) -> list[str]:
    names = set(filter(is_name, known))
    return [token for token in tokens if token not in names]
