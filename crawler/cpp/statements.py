"""Splits a file into its statements at namespace scope, with macros expanded and bodies set aside.

Macros and `#if`s wreck a parse of the whole text. A short statement parses well, and where one does
not, nothing else is lost with it.

`StatementSplitter` does the work, with the macros that `_MacrosInForce` tracks. Wherever the
splitter chooses among the arms of an `#if` or the definitions of a macro, it records the words of
the other alternatives in `_UnreadText`, so that no such name is later reported as surely lost.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from crawler.cpp.directives import CONDITIONALS, OPENERS, Branch, macro_tested_for_absence
from crawler.cpp.heads import CLASS_KEYS, continues_after_body, opens_plain_enum, without_attributes
from crawler.cpp.lexer import (
    Piece,
    is_name,
    looks_like_macro,
    names_in,
    split_at_braces,
    token_at,
    tokens_of,
    words_of,
)
from crawler.cpp.macros import Expander, Macro
from crawler.cpp.preprocess import (
    MAX_DEFINITIONS,
    DefinedMacro,
    Preprocessed,
    Preprocessor,
    likeliest,
    structural_macros,
)
from crawler.model.external_headers import is_platform_header
from crawler.model.names import Unparsed

_Expansion = tuple[list[str], int]
"""The tokens that a macro stands for, and the position after its arguments."""
_BUDGET = 100_000
"""The tokens that the macros of any one file may expand to."""
_BUDGET_PER_CHARACTER = 8
"""The further tokens that they may expand to, for each character of the file."""
_ANY_NAME = ".*"
_CONTINUATIONS = frozenset({",", ";", "{", "catch", ">", "&&", "||", "==", "?", "."})
"""No declaration begins with one of these tokens, so they continue the last statement."""
_PUNCTUATION = frozenset("(){};,")
_PARENTHESIS_STEP = {"(": 1, ")": -1}
_SCOPE_KEYS = frozenset({"namespace", "inline", *CLASS_KEYS})
"""These keywords decide in which scope the names between the next braces are declared."""
_ARM_ORDER = {True: 0, None: 1, False: 2}
"""Sorts the arms of an `#if` by `Branch.holds`, the likeliest first."""
_MAX_INCLUDE_DEPTH = 3
_MAX_INCLUDES = 200
_MAX_STATEMENT_TOKENS = 2000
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
    """Under other options the statement has other keywords, such as `enum` for `enum class`."""


class _Namespace(NamedTuple):
    """An open brace of a namespace or of `extern "C"`."""

    name: str
    outer: "_Namespace | None"


@dataclass
class _SplitState:
    """The open namespace and the unfinished statement. Each arm of an `#if` starts from a copy."""

    namespace: _Namespace
    tokens: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    """The text of the statement's body, in parts. All arms of an `#if` add to the same list."""
    depth: int = 0
    """How many braces of the body are open."""
    parentheses: int = 0
    in_enum: bool = False
    """The body is that of a plain enum, whose enumerators belong to the namespace."""
    expects_enumerator: bool = False
    may_end: bool = False
    """A function's body has closed, or so it seems until the next token."""
    may_differ: bool = False

    def fork(self) -> "_SplitState":
        other = copy(self)
        other.tokens, other.lines = self.tokens.copy(), self.lines.copy()
        other.body = self.body if self.tokens or self.depth else []
        return other


class _OpenIf(NamedTuple):
    """An `#if` whose `#endif` is still to come."""

    start: _SplitState
    ends: list[_SplitState]
    """The state at the end of each arm that has been read."""
    arms: list[Branch]


class StatementSplitter:
    """One pass over the code of a file. `emit` gets each statement as soon as it ends."""

    def __init__(
        self, file: Preprocessed, library: Preprocessor, emit: Callable[[Statement], None]
    ) -> None:
        self.macros = _MacrosInForce(file, library)
        self.unread = _UnreadText()
        self.fragments: set[str] = set()
        """The files that this one includes within braces."""
        self._file, self._library, self._emit = file, library, emit
        self._structural = structural_macros([file], library.structural)
        self._state = _SplitState(_Namespace("", None))
        self._branch = Branch()
        self._enumerator: Statement | None = None
        """The last enumerator. It is held back for one token, since `NAME(` calls a macro."""
        self._is_unbalanced = False
        self._includes_left = _MAX_INCLUDES
        self._already_included = 0
        """A bit for each file that was included at file scope, directly or not."""

    def run(self) -> None:
        self._read(self._file, None, 0)
        if self._is_unbalanced or self._state.depth or self._state.namespace.outer:
            self.unread.add(1, "", sorted(self._file.words))
        self._end_statement()
        if self.macros.gave_up:
            self.unread.parts.append(Unparsed(1, "", (), pattern=_ANY_NAME))

    def _read(self, file: Preprocessed, include_line: int | None, nesting: int) -> None:
        """Read the pieces of the file itself, or of one that it includes `nesting` levels deep.

        For an included file, `include_line` is the line of the outermost `#include`. All its
        statements count as standing there.
        """
        outer = self._branch
        open_ifs: list[_OpenIf] = []
        for piece, branch in file.steps:
            self._release_enumerator()
            if piece.keyword in CONDITIONALS and self._state.may_end:
                self._end_statement()
            if piece.keyword in OPENERS:
                open_ifs.append(_OpenIf(self._state.fork(), [], branch.arms))
            elif piece.keyword in CONDITIONALS:
                start, ends, arms = open_ifs[-1]
                ends.append(self._state)
                self._state = start.fork()
                if piece.keyword == "#endif":
                    self._merge_arms(
                        zip(arms, [*ends, start], strict=True), include_line or piece.line
                    )
                    open_ifs.pop()
            self._branch = branch if outer.taken else outer
            if not piece.keyword:
                self._read_code(piece, include_line)
            elif piece.keyword == "#define" and (macro := Macro.parse(piece.text)):
                self.macros.define(DefinedMacro(macro, piece.line, branch))
            elif piece.keyword == "#undef":
                self.macros.undefine(piece.text, branch)
            elif piece.keyword in ("#include", "#include_next", "#import"):
                included = self._library.included(file, piece.line)
                if included or not is_platform_header(piece.text[1:-1]):
                    self._include(included, include_line or piece.line, nesting + 1)
        self._branch = outer

    def _merge_arms(self, ends: Iterable[tuple[Branch, _SplitState]], line: int) -> None:
        """Continue after an `#endif` from the state at the end of the likeliest arm.

        Arms may stop in the middle of a statement. What the other arms added to it is unread.
        """
        live = [(arm, end) for arm, end in ends if not arm.is_dead]
        if not live:
            return
        live.sort(key=lambda pair: _ARM_ORDER[pair[0].holds])
        shared = len(self._state.tokens)  # The tokens ahead of the `#if`.
        _, state = live[0]
        self._state = state
        for _, end in live:
            start = shared if end.tokens[:shared] == state.tokens[:shared] else 0
            if token_at(state.tokens, 0) in ("using", "namespace"):
                start = 0  # `add_code` must see these keywords.
            other, taken = end.tokens[start:], state.tokens[start:]
            self.unread.add_code(line, end.namespace.name, _without_names_of(other, taken))
            state.may_differ |= _scope_keys(other) != _scope_keys(taken)
            state.may_differ |= end.may_differ or bool(end.depth) != bool(state.depth)
            if end.namespace.name != state.namespace.name:
                self.unread.doubt_scope(line)

    def _include(self, included: Preprocessed | None, line: int, nesting: int) -> None:
        """Read a file in place, if what it declares depends on where it is included."""
        state = self._state
        is_in_braces = bool(state.depth or state.namespace.name)
        depends_on_includer = included is not None and included.depends_on_includer(self.macros.own)
        if included and included.is_read_once and included.bit & self._already_included:
            return
        if included and not is_in_braces and not self._branch.is_off:
            self._already_included |= included.bit | included.reach
        if included and is_in_braces and nesting == 1:
            self.fragments.add(included.path)
        if state.depth and not state.in_enum:
            return
        if is_in_braces or depends_on_includer:
            self._includes_left -= 1
            if included and nesting <= _MAX_INCLUDE_DEPTH and self._includes_left > 0:
                self._read(included, line, nesting)
            else:
                self.unread.add_any(line, state.namespace.name)

    def _read_code(self, piece: Piece, include_line: int | None) -> None:
        """Read the code between two directives. Bodies, most of a file, are not tokenised."""
        state, line = self._state, piece.line
        structural: set[str] = set()
        if self._library.structural or self._structural:
            words = words_of(piece.text)
            structural = (words & self._library.structural) | (words & self._structural)
        tokens: list[str] = []
        parentheses = 0
        for text, brace in split_at_braces(piece.text):
            is_in_body = state.depth and not (state.in_enum or tokens)
            if is_in_body and not (structural and structural & words_of(text)):
                state.body.append(text)
                line += text.count("\n")
                if brace:
                    self._take_in_body(brace, include_line or line)
                continue
            more = tokens_of(text + brace)
            tokens += more
            parentheses += more.count("(") - more.count(")")
            if parentheses <= 0:  # Otherwise the brace may be in a macro's arguments.
                line = self._read_tokens(tokens, line, include_line, structural)
                tokens, parentheses = [], 0
        self._read_tokens(tokens, line, include_line, structural)

    def _read_tokens(
        self, tokens: list[str], line: int, include_line: int | None, structural: set[str]
    ) -> int:
        """Read tokens that begin on `line`, and return the line on which they end.

        Inside a body, only the `structural` macros are expanded.
        """
        state, is_macro, position = self._state, self.macros.has, 0
        while position < len(tokens):
            token, end = tokens[position], position + 1
            if token == "\n":
                line += 1
            elif is_macro(token) and (not state.depth or state.in_enum or token in structural):
                end = self._expand(tokens, position, include_line or line)
                line += tokens[position:end].count("\n")
            elif state.depth or state.may_end or token in _PUNCTUATION:
                self._take(token, include_line or line)
            else:  # What `_take` would do, without the cost of the call.
                state.tokens.append(token)
                state.lines.append(include_line or line)
            position = end
        return line

    def _expand(self, tokens: list[str], position: int, line: int) -> int:
        """Take the likeliest expansion of a macro, and record the others as unread.

        Return the position after the macro's arguments.
        """
        state, scope = self._state, self._state.namespace.name
        (expanded, end), others = self.macros.expand_at(tokens, position)
        for other, other_end in others:
            taken = expanded + tokens[end:other_end]
            if other == taken:
                continue
            if state.depth and not state.in_enum:
                state.body += [*other, ";"]
                continue
            if state.may_end:
                self._end_statement()
            other = without_attributes(other)
            is_whole = ";" in other or "{" in other
            unread = other if is_whole else _without_names_of(other, taken)
            self.unread.add_code(line, scope, unread)
            state.may_differ |= _scope_keys(other) != _scope_keys(taken)
            if "namespace" in state.tokens or "namespace" in other or "namespace" in taken:
                self.unread.doubt_scope(line)
        for token in expanded:
            self._take(token, line)
        return end

    def _take(self, token: str, line: int) -> None:
        """Add one token to the statement, or end the statement or a namespace with it."""
        state = self._state
        if state.depth:
            self._take_in_body(token, line)
            return
        if state.may_end and token not in _CONTINUATIONS:
            self._end_statement()
        elif len(state.tokens) > _MAX_STATEMENT_TOKENS:
            self.unread.add(line, state.namespace.name, state.tokens, pastes=True)
            state.tokens, state.lines = ["..."], [line]  # So that the rest is not read either.
        state.may_end = False
        if token == ";":
            self._end_statement()
        elif token == "{":
            self._open_brace(line)
        elif token == "}":
            self._end_statement()
            self._is_unbalanced |= not state.namespace.outer
            state.namespace = state.namespace.outer or state.namespace
        else:
            state.parentheses += _PARENTHESIS_STEP.get(token, 0)
            state.tokens.append(token)
            state.lines.append(line)
            if token == ")" and state.tokens[-4:-2] == ["_Pragma", "("]:
                self._emit(Statement("pragma", "", [state.tokens[-2]], [line], self._branch))
                del state.tokens[-4:], state.lines[-4:]

    def _take_in_body(self, token: str, line: int) -> None:
        state = self._state
        state.body.append(token)
        if token == "{":
            state.depth += 1
        elif token == "}":
            state.depth -= 1
        if state.in_enum:
            self._release_enumerator(is_call=token == "(")
            if state.expects_enumerator and is_name(token):
                scope = state.namespace.name
                self._enumerator = Statement("enumerator", scope, [token], [line], self._branch)
            state.parentheses += _PARENTHESIS_STEP.get(token, 0)
            state.expects_enumerator = token == "," and state.depth == 1 and not state.parentheses
        if not state.depth:
            state.in_enum = False
            state.tokens += ["{", "}"]
            state.lines += [line, line]
            state.may_end = not state.parentheses and not continues_after_body(state.tokens)

    def _release_enumerator(self, *, is_call: bool = False) -> None:
        """Emit the enumerator that was held back, unless it turned out to be a macro's call."""
        if self._enumerator and not is_call:
            self._emit(self._enumerator)
        self._enumerator = None

    def _open_brace(self, line: int) -> None:
        state = self._state
        tokens = state.tokens
        if "namespace" in tokens and not state.parentheses:
            self._open_namespace(tokens.index("namespace"), line)
        elif token_at(tokens, -1) == "export":
            self._open_transparent_block(len(tokens) - 1)
        elif token_at(tokens, -2) == "extern" and tokens[-1][0] == '"':
            self._open_transparent_block(len(tokens) - 2)
        else:
            state.depth, state.expects_enumerator = 1, True
            state.in_enum = not state.parentheses and opens_plain_enum(tokens)

    def _open_transparent_block(self, start: int) -> None:
        """Open `extern "C" {` or `export {`, whose head is at `start` among the tokens."""
        state = self._state
        del state.tokens[start:]
        self._end_statement()
        state.namespace = _Namespace(state.namespace.name, state.namespace)

    def _open_namespace(self, keyword: int, line: int) -> None:
        """Open a namespace. `keyword` is the position of `namespace` among the tokens."""
        state, scope = self._state, self._state.namespace.name
        is_inline = keyword > 0 and state.tokens[keyword - 1] == "inline"
        spelled = without_attributes(state.tokens[keyword + 1 :])
        is_too_deep = len(scope) > _MAX_SCOPE_LENGTH
        if state.may_differ or is_too_deep or any(map(looks_like_macro, spelled)) or "(" in spelled:
            self.unread.doubt_scope(line)
        start = keyword - 1 if is_inline else keyword
        del state.tokens[start:]
        self._end_statement()
        parts = [] if is_too_deep else " ".join(spelled).split("::")
        for part in parts:
            words = part.split()
            # An attribute's macro may stand on either side of the name.
            name = min(filter(is_name, words), key=looks_like_macro, default=None)
            if name is None:
                continue
            if is_inline or "inline" in words:
                self._emit(Statement("inline_namespace", scope, [name], [line], self._branch))
            else:
                self._emit(Statement("namespace", scope, [name], [line], self._branch))
                scope = f"{scope}::{name}".removeprefix("::")
        state.namespace = _Namespace(scope, state.namespace)

    def _end_statement(self) -> None:
        state = self._state
        if state.tokens:
            statement = Statement(
                "declaration",
                state.namespace.name,
                state.tokens,
                state.lines,
                self._branch,
                state.body,
                state.may_differ,
            )
            self._emit(statement)
        state.tokens, state.lines, state.body = [], [], []
        state.parentheses, state.may_end, state.may_differ = 0, False, False


def _scope_keys(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token in _SCOPE_KEYS]


def _without_names_of(tokens: list[str], known: list[str]) -> list[str]:
    """Return `tokens` without the names that `known` has too."""
    names = set(filter(is_name, known))
    return [token for token in tokens if token not in names]


class _MacrosInForce:
    """Follows a file's `#define` and `#undef`, starting from the macros of what it includes."""

    def __init__(self, file: Preprocessed, library: Preprocessor) -> None:
        self.own: set[str] = set()
        """The macros that the file itself has defined so far, less its include guards."""
        self._file = file
        self._library = library
        self._definitions: dict[str, list[DefinedMacro]] = {}
        self._chosen: dict[str, Macro | None] = {}
        """Each macro's likeliest definition. None if it is likeliest to be undefined."""
        self._alternatives: dict[str, list[Macro]] = {}
        """Each macro's distinct definitions, under any option or platform."""
        # `expand_at` expands a call once for each alternative. The expanders' lookups raise the
        # count as they meet macros that have more.
        self._alternative_index = 0
        self._alternative_count = 0
        budget = _BUDGET + _BUDGET_PER_CHARACTER * len(file.text)
        self._likeliest_expander = Expander(self._likeliest, budget)
        self._alternative_expander = Expander(self._current_alternative, budget)

    @property
    def gave_up(self) -> bool:
        """Whether an expansion was too long or too deep, and was left unfinished."""
        return self._likeliest_expander.gave_up or self._alternative_expander.gave_up

    def has(self, name: str) -> bool:
        """Whether `name` may be a macro at this point. Other files are searched on first use."""
        if name not in self._alternatives:
            if name not in self._library.definers or not is_name(name):
                return False
            found = self._library.inherited(name, self._file)
            if not found and looks_like_macro(name) and name not in self._file.macros:
                found = self._library.elsewhere(name, self._file)
            self._set(name, found, [definition.macro for definition in found])
        return bool(self._alternatives[name])

    def define(self, new: DefinedMacro) -> None:
        name = new.macro.name
        if name not in self._file.guards:
            self.own.add(name)
        if not self.has(name):
            self._set(name, [], [])
        definitions = self._definitions[name][-MAX_DEFINITIONS:]
        alternatives = self._alternatives[name][-MAX_DEFINITIONS:]
        if macro_tested_for_absence(new.branch.sole_test) == name:
            # It is only a default, which an includer may have overridden.
            overrides = self._library.in_includers(name, self._file)
            alternatives += [override.macro for override in overrides]
        self._set(name, [*definitions, new], [*alternatives, new.macro])

    def undefine(self, name: str, branch: Branch) -> None:
        if self.has(name) and not branch.is_off:
            self.own.discard(name)
            # Under an `#if` that may not be taken, the old definitions remain possible.
            alternatives = [] if branch.taken else self._alternatives[name]
            self._set(name, [], alternatives)

    def expand_at(self, tokens: list[str], position: int) -> tuple[_Expansion, list[_Expansion]]:
        """Return the likeliest expansion of the macro at `position`, and a list of any others.

        The others come from each alternative definition in turn, and from the macros that the
        likeliest expansion leaves as they stand, such as `#define deflate z_deflate`.
        """
        self._alternative_index = self._alternative_count = 0
        usual = self._likeliest_expander.expand_at(tokens, position)
        others = []
        while self._alternative_index < self._alternative_count:
            others.append(self._alternative_expander.expand_at(tokens, position, values=True))
            self._alternative_index += 1
        return usual, others

    def _set(self, name: str, definitions: list[DefinedMacro], alternatives: list[Macro]) -> None:
        distinct = {_essentials(macro): macro for macro in alternatives}
        self._definitions[name] = definitions
        self._alternatives[name] = list(distinct.values())
        self._chosen[name] = None
        if definitions:
            macro, _, branch = likeliest(definitions)
            # What only an option renames or wraps keeps its own name by default.
            is_renaming = len(macro.tokens) == 1 and macro.parameters is None
            is_wrapper = macro.parameters is not None and not looks_like_macro(name)
            self._chosen[name] = None if branch.is_off and (is_renaming or is_wrapper) else macro

    def _likeliest(self, name: str) -> Macro | None:
        """Look up a macro's likeliest definition, and note if the call may expand otherwise."""
        if not self.has(name):
            return None
        macro = self._chosen[name]
        if not (macro and macro.shapes_declarations and len(self._alternatives[name]) == 1):
            self._alternative_count = 1
        return macro

    def _current_alternative(self, name: str) -> Macro | None:
        """Look up the definition of a macro that the current round of `expand_at` is to try."""
        if not self.has(name):
            return None
        alternatives = self._alternatives[name]
        self._alternative_count = max(self._alternative_count, len(alternatives))
        return alternatives[self._alternative_index % len(alternatives)]


@lru_cache(maxsize=1 << 12)
def _essentials(macro: Macro) -> tuple[object, ...]:
    """Return a key that is equal for definitions that differ only in attributes."""
    return macro.parameters, *without_attributes(macro.tokens)


class _UnreadText:
    """Collects the words of a file that may declare a name, though no declaration was read.

    Each word is kept once for each scope and kind of doubt.
    """

    def __init__(self) -> None:
        self.parts: list[Unparsed] = []
        self.scope_in_doubt_since: int | None = None
        """From this line on, the code may be in another namespace than it seems to be."""
        self._seen: set[tuple[object, ...]] = set()

    def add(self, line: int, scope: str, tokens: Iterable[str], **flags: bool) -> None:
        """Record that any name in `tokens` may be declared in `scope`. `flags` go to `Unparsed`."""
        if not tokens:
            return
        if self.scope_in_doubt_since:
            scope = ""
        kind = (scope, *(flag for flag, is_set in flags.items() if is_set))
        words = tuple(word for word in names_in(tokens) if (word, *kind) not in self._seen)
        if words:
            self._seen.update((word, *kind) for word in words)
            self.parts.append(Unparsed(line, scope, words, **flags))  # type: ignore[arg-type]

    def add_code(self, line: int, scope: str, tokens: Sequence[str]) -> None:
        """As `add`, but `using namespace`, `using enum` and `namespace a =` supply any name."""
        self.add(line, scope, tokens)
        if "namespace" in tokens or "using" in tokens:
            pairs = {*pairwise(tokens), *zip(tokens, tokens[2:], strict=False)}
            if pairs & {("using", "namespace"), ("using", "enum"), ("namespace", "=")}:
                self.add_any(line, scope)

    def add_any(self, line: int, scope: str) -> None:
        """Record that any name at all may be declared in `scope`."""
        if (scope,) not in self._seen:
            self._seen.add((scope,))
            self.parts.append(any_member(line, scope))

    def doubt_scope(self, line: int) -> None:
        """Record that a macro or an `#if` may give the open namespace another name."""
        self.scope_in_doubt_since = self.scope_in_doubt_since or line


def any_member(line: int, scope: str, pattern: str = _ANY_NAME) -> Unparsed:
    """Return a doubt about every name in the namespace `scope` that matches `pattern`.

    For the global namespace, the names in nested namespaces are not included.
    """
    return Unparsed(line, scope, (), pattern=pattern if scope else rf"(?!.*::){pattern}")
