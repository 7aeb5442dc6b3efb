"""What one file declares at namespace scope, and the macros that it leaves defined."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from crawler.cpp.branches import Branch, widest
from crawler.cpp.heads import CLASS_KEYS, OPERATOR, Head, head_of, is_attribute_macro
from crawler.cpp.lexer import tokens_of
from crawler.cpp.macros import Macro
from crawler.cpp.preprocess import Preprocessed, Preprocessor, defined_in, likeliest, state_of
from crawler.cpp.statements import Statement, statements_of
from crawler.cpp.syntax import Declared, declared_by
from crawler.cpp.tokens import is_name, looks_like_macro, names_in
from crawler.model.names import Declaration, Deprecation, FileNames, Kind, Unparsed, unqualified

_DECLARES_NOTHING = ("static_assert", "_Static_assert", "template", "import", "module")
_MESSAGE = re.compile(r'"?\s*(?:message|GCC\s+warning|clang\s+warning)\b(.*)', re.DOTALL)
_DEPRECATES = re.compile(
    r"deprecat|obsolete|supersed|renamed|moved|replaced|no longer|instead", re.IGNORECASE
)
_HEADER_DEPRECATED = re.compile(r"HEADER_DEPRECATED|DEPRECATED?_HEADER")
_ELABORATED = re.compile(r"\b(?:struct|class|union)\s+(\w+)\s*(?:const\s*)?[*&]")
_MAX_UNKNOWN_MACROS = 6


class FileRead(NamedTuple):
    """A file's names, without its uses and with targets still as they are spelled."""

    names: FileNames
    inline_namespaces: set[str]
    includes: set[str]
    fragments: set[str]
    """Files that it includes within braces. Their declarations are among its own."""


def read_file(file: Preprocessed, library: Preprocessor) -> FileRead:
    found: dict[Declaration, list[tuple[int, Branch]]] = defaultdict(list)
    unparsed: list[Unparsed] = []
    inline: set[str] = set()
    statements = statements_of(file, library)
    for statement in statements:
        for item in _read(statement):
            if isinstance(item, Unparsed):
                unparsed.append(item)
                continue
            found[replace(item, line=0)].append((item.line, statement.branch))
            if statement.form == "inline":
                inline.add(item.name)
    declarations = [*map(_merged, found.items()), *_macros(file)]
    defined = {
        d.name for d in declarations if d.kind in ("class", "enum") and not d.forward and d.taken
    }
    kept = [d for d in declarations if not (d.forward and d.name in defined)]
    unparsed += _elaborated(file, {unqualified(d.name) for d in kept if d.kind == "class"})
    includes = [step for step in file.steps if step[0].keyword == "#include"]
    computed = [branch for piece, branch in includes if piece.text[:1] not in '"<']
    names = FileNames(
        declarations=tuple(sorted(kept, key=lambda declaration: declaration.line)),
        undefines=tuple(
            name for name in sorted(file.undefines) if library.elsewhere(name, file.path)
        ),
        deprecation=_deprecation(file, statements),
        unparsed=tuple(part for part in unparsed if part.words),
        refuses_alone=any(branch.fails and branch.taken for _, branch in file.steps),
        taken_includes=tuple(
            piece.line for piece, branch in includes if branch.depth and branch.taken
        ),
        optional_includes=tuple(piece.line for piece, branch in includes if branch.is_off),
        detours=library.detours[file.path].lines if file.path in library.detours else (),
        shortcuts=tuple(file.shortcuts),
        has_only_hooks=bool(computed) and all(branch.is_off for branch in computed),
    )
    return FileRead(
        names,
        inline,
        set(file.includes.values()),
        {s.tokens[0] for s in statements if s.form == "fragment"},
    )


def _merged(item: tuple[Declaration, list[tuple[int, Branch]]]) -> Declaration:
    """One record for all overloads and redeclarations."""
    declaration, places = item
    line = min(places, key=lambda place: place[1].rank)[0]
    branch = widest(branch for _, branch in places)
    return replace(declaration, line=line, condition=branch.condition, taken=branch.taken)


def _elaborated(file: Preprocessed, declared: set[str]) -> Iterator[Unparsed]:
    """The first `struct Tag *` of each tag that the file does not declare outright."""
    seen = set(declared)
    for piece, branch in file.steps:
        if not piece.keyword and not branch.is_dead:
            line, start = piece.line, 0
            for found in _ELABORATED.finditer(piece.text):
                line, start = line + piece.text.count("\n", start, found.start()), found.start()
                if found[1] not in seen:
                    seen.add(found[1])
                    yield Unparsed(line, "", (found[1],), elaborated=True)


def _macros(file: Preprocessed) -> Iterator[Declaration]:
    for name, definitions in file.macros.items():
        if name not in file.guards:
            branch, chosen = defined_in(definitions), likeliest(definitions)
            state = state_of(definitions)
            macro = state if isinstance(state, Macro) else chosen.macro
            # A value that the platform chooses must not settle a user's `#if`.
            is_known = isinstance(state, Macro) or macro.shapes_declarations
            yield Declaration(
                name,
                "macro",
                chosen.line,
                condition=branch.condition,
                taken=branch.taken,
                body=macro.body if is_known else None,
                parameters=macro.parameters,
            )


def _read(statement: Statement) -> Iterator[Declaration | Unparsed]:
    form, tokens, line = statement.form, statement.tokens, statement.lines[0]
    scope = "::".join(statement.scope)
    if form in ("namespace", "inline", "enumerator"):
        kind: Kind = "enumerator" if form == "enumerator" else "namespace"
        yield Declaration("::".join((*statement.scope, tokens[0])), kind, line)
    elif form in ("friend", "call", "lost"):
        yield Unparsed(line, scope, names_in(tokens), pastes=form == "call")
    elif form == "declaration":
        head = head_of(tokens)
        yield Unparsed(line, scope, head.macro_arguments, pastes=True)
        declared = _parse(head)
        if declared is None:
            yield Unparsed(line, scope, names_in([*head.tokens, *head.operands]))
        for one in declared or ():
            yield _declaration(one, head, statement)


def _parse(head: Head) -> list[Declared] | None:
    tokens = head.tokens
    if tokens[:1] == ["extern"] and tokens[1:2] == ["template"]:
        return []
    if not tokens or tokens[0] in _DECLARES_NOTHING or (len(tokens) == 1 and is_name(tokens[0])):
        return []
    if "concept" in tokens[:-1]:
        return [Declared(tokens[tokens.index("concept") + 1], "concept")]
    if tokens[-2:] == ["{", "}"] and tokens[-3:-2] in (["enum"], ["union"], ["struct"]):
        return []
    if tokens[0] == "using" and tokens[2:3] == ["="]:
        return declared_by(tokens) or [Declared(tokens[1], "alias")]
    for attempt in _without_unknown_macros(tokens):
        if declared := declared_by(attempt):
            return declared
    return _without_type(tokens)


def _without_unknown_macros(tokens: list[str]) -> Iterator[list[str]]:
    """The tokens, and then with more and more of what may be an unlisted header's macros gone."""
    yield tokens
    for start, token in enumerate(tokens):
        if start and token in ("using", "typedef", "namespace", *CLASS_KEYS):
            yield tokens[start:]
            break
    suspects = [n for n, token in enumerate(tokens) if looks_like_macro(token)]
    suspects.sort(key=lambda n: not is_attribute_macro(tokens[n]))
    suspects = suspects[:_MAX_UNKNOWN_MACROS]
    for dropped in [
        *([n] for n in suspects),
        *(suspects[: n + 1] for n in range(1, len(suspects))),
    ]:
        yield [token for n, token in enumerate(tokens) if n not in dropped]


def _without_type(tokens: list[str]) -> list[Declared] | None:
    """Constructors, destructors, conversions and deduction guides have no type."""
    if "(" not in tokens:
        return None
    name = [token for token in tokens[: tokens.index("(")] if token not in ("inline", "constexpr")]
    if "::" in name and (declared := declared_by(["void", *name, "(", ")"])):
        return declared
    return [] if len(name) == 1 and not looks_like_macro(name[0]) else None


def _declaration(declared: Declared, head: Head, statement: Statement) -> Declaration:
    *owner, last = declared.spelled.replace("<int>", "").split("::")
    is_specialisation = declared.spelled.endswith(">") or (head.is_specialisation and not owner)
    kind, operands = declared.kind, tuple[str, ...]()
    line = statement.lines[statement.tokens.index(last) if last in statement.tokens else 0]
    if owner and not is_specialisation:
        kind, parts = "members", owner
    elif last == OPERATOR and head.operator:
        kind, parts, operands = "operator", [head.operator], head.operands
    elif is_specialisation:
        kind, parts, operands = "specialisation", [*owner, last], head.operands
    else:
        parts = [last]
    scope = () if owner[:1] in ([""], ["std"]) else statement.scope
    return Declaration(
        "::".join(filter(None, (*scope, *parts))),
        kind,
        line,
        forward=declared.forward and kind == declared.kind,
        target=declared.target and declared.target.replace("<int>", ""),
        operands=operands,
    )


def _deprecation(file: Preprocessed, statements: list[Statement]) -> Deprecation | None:
    found: list[tuple[Deprecation, Branch]] = []
    for piece, branch in file.steps:
        message = _MESSAGE.match(piece.text) if piece.keyword == "#pragma" else None
        if message or piece.keyword in ("#warning", "#error"):
            text = _words(message[1] if message else piece.text)
            is_note = bool(message) and piece.text.startswith("message")
            fatal = piece.keyword == "#error"
            found.append((Deprecation(piece.line, text, fatal, is_note=is_note), branch))
        elif not piece.keyword and (call := _HEADER_DEPRECATED.search(piece.text)):
            line = piece.line + piece.text.count("\n", 0, call.start())
            advice = _words(piece.text[call.end() :].partition("\n")[0])
            found.append((Deprecation(line, f"deprecated header: {advice}".strip(": ")), branch))
    for statement in statements:
        if statement.form == "message" and (message := _MESSAGE.match(statement.tokens[0])):
            found.append(
                (
                    Deprecation(
                        statement.lines[0],
                        _words(message[1]),
                        is_note="warning" not in message[0][: message.start(1)],
                    ),
                    statement.branch,
                )
            )
    warnings = [
        (warning, branch)
        for warning, branch in found
        if (warning.fatal and branch.condition is None)
        or (_DEPRECATES.search(warning.message) and not (warning.fatal and branch.condition))
    ]
    if not warnings:
        return None
    warning, _ = min(warnings, key=lambda pair: (pair[1].rank, not pair[0].fatal, pair[0].is_note))
    branch = widest(branch for _, branch in warnings)
    return replace(warning, condition=branch.condition, taken=branch.taken)


def _words(message: str) -> str:
    """A message without its quotes and parentheses."""
    message = message.replace('\\"', "'").strip()
    if message.startswith(("(", '"')):
        strings = [token[1:-1] for token in tokens_of(message) if token[0] == '"']
        message = "".join(strings) or message
    return " ".join(message.split()).strip("()'\" ")
