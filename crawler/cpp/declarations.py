"""What one file declares at namespace scope, and the macros that it leaves defined."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from crawler.cpp.directives import Branch, widest
from crawler.cpp.heads import CLASS_KEYS, OPERATOR, Head, head_of, is_attribute_macro
from crawler.cpp.lexer import Piece, group_end, is_name, looks_like_macro, names_in, tokens_of
from crawler.cpp.macros import Macro
from crawler.cpp.preprocess import Preprocessed, Preprocessor, defined_in, likeliest, state_of
from crawler.cpp.statements import Statement, StatementCutter
from crawler.model.names import Declaration, Deprecation, FileNames, Kind, Unparsed, unqualified

_MESSAGE = re.compile(r"(message|GCC\s+warning|clang\s+warning)\b(.*)", re.DOTALL)
_DEPRECATES = re.compile(
    r"deprecat|obsolete|supersed|renamed|moved|replaced|no longer|instead", re.IGNORECASE
)
_HEADER_DEPRECATED = re.compile(r"HEADER_DEPRECATED|DEPRECATED?_HEADER")


def deprecation_in(steps: Iterable[tuple[Piece, Branch]]) -> Deprecation | None:
    """The likeliest and gravest: an unconditional `#error`, or a warning that says `obsolete`."""
    found = [
        (warning, branch)
        for piece, branch in steps
        if (warning := _warning(piece))
        and (branch.condition is None if warning.fatal else _DEPRECATES.search(warning.message))
    ]
    if not found:
        return None
    warning, _ = min(found, key=lambda pair: (pair[1].rank, not pair[0].fatal, pair[0].is_note))
    branch = widest(branch for _, branch in found)
    return replace(warning, condition=branch.condition, taken=branch.taken)


def _warning(piece: Piece) -> Deprecation | None:
    if piece.keyword in ("#warning", "#error"):
        return Deprecation(piece.line, _unquoted(piece.text), fatal=piece.keyword == "#error")
    if piece.keyword == "#pragma" and (message := _MESSAGE.match(piece.text)):
        return Deprecation(piece.line, _unquoted(message[2]), is_note=message[1] == "message")
    is_suspect = not piece.keyword and "DEPRECATE" in piece.text
    if is_suspect and (call := _HEADER_DEPRECATED.search(piece.text)):
        line = piece.line + piece.text.count("\n", 0, call.start())
        advice = _unquoted(piece.text[call.end() :].partition("\n")[0])
        return Deprecation(line, f"deprecated header: {advice}".strip(": "))
    return None


def _unquoted(message: str) -> str:
    message = message.replace('\\"', "'").strip()
    if message.startswith(("(", '"')):
        strings = [token[1:-1] for token in tokens_of(message) if token[0] == '"']
        message = "".join(strings) or message
    return " ".join(message.split()).strip("()'\" ")


if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_DECLARES_NOTHING = ("static_assert", "_Static_assert", "template")
_MAX_UNKNOWN_MACROS = 6
_TYPES: dict[str, Kind] = {
    "class_specifier": "class",
    "struct_specifier": "class",
    "union_specifier": "class",
    "enum_specifier": "enum",
}
_WORD = re.compile(r"\w+")
_NAMES = (
    "identifier",
    "type_identifier",
    "primitive_type",
    "qualified_identifier",
    "template_type",
    "template_function",
    "destructor_name",
)


class Declared(NamedTuple):
    """A name as a statement spells it. Template arguments are reduced to `<int>`."""

    spelled: str
    kind: Kind
    forward: bool = False
    target: str | None = None


@cache
def parser() -> "Parser":
    import tree_sitter
    import tree_sitter_cpp

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


def parse_head(head: Head) -> tuple[list[Declared] | None, list[str]]:
    """What a statement declares, or None if that is not known; and the tokens that were parsed."""
    tokens = head.tokens
    if not tokens or tokens[0] in _DECLARES_NOTHING or tokens[:2] == ["extern", "template"]:
        return [], tokens
    if "concept" in tokens[:-1]:
        return [Declared(tokens[tokens.index("concept") + 1], "concept")], tokens
    if tokens[-2:] == ["{", "}"] and tokens[-3:-2] in (["enum"], ["union"], ["struct"]):
        return [], tokens[-3:]
    if tokens[0] == "using" and tokens[2:3] == ["="]:
        return _declared_by(tokens) or [Declared(tokens[1], "alias")], tokens
    if tokens[:2] != ["using", "enum"]:
        for attempt in _without_unknown_macros(tokens):
            if declared := _declared_by(attempt):
                return declared, attempt
    declared = _without_type(head)
    return declared, [] if declared is None else tokens


def _without_unknown_macros(tokens: list[str]) -> Iterator[list[str]]:
    """The tokens, and then without more and more of the words that may be unknown macros."""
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


def _without_type(head: Head) -> list[Declared] | None:
    """Constructors, destructors, conversions and deduction guides have no type."""
    tokens = head.tokens
    if "(" not in tokens:
        return None
    name = [token for token in tokens[: tokens.index("(")] if token not in ("inline", "constexpr")]
    if "::" in name and (declared := _declared_by(["void", *name, "(", ")"])):
        return declared
    return [] if len(name) == 1 and head.has_arrow else None


def _declared_by(tokens: list[str]) -> list[Declared] | None:
    """None if the tokens are no declaration."""
    if "(" in tokens and not {"typedef", "using", "{"}.intersection(tokens):
        tokens = ["extern", *tokens]  # Or else `Result (*hook)()` reads as a call.
    is_function = tokens[-3:] == [")", "{", "}"]
    # Most statements differ only in their names, so each shape is parsed once.
    numbered = {name: f"N{n}" for n, name in enumerate(filter(_is_ordinary, tokens))}
    originals = {number: name for name, number in numbered.items()}
    shape = " ".join([numbered.get(token, token) for token in tokens])

    def restored(text: str) -> str:
        return originals.get(text) or _WORD.sub(
            lambda found: originals.get(found[0], found[0]), text
        )

    return [
        Declared(restored(spelled), kind, forward, target and restored(target))
        for spelled, kind, forward, target in _parsed(shape if is_function else f"{shape};")
    ] or None


def _is_ordinary(token: str) -> bool:
    """A name that tree-sitter cannot know, as it does `__int128` and `size_t`."""
    return is_name(token) and token[0] != "_" and not token.endswith("_t")


@lru_cache(maxsize=1 << 12)
def _parsed(source: str) -> list[Declared]:
    root = parser().parse(source.encode(errors="replace")).root_node
    if root.has_error or len(root.named_children) != 1:
        return []
    return list(_declared(root.named_children[0]))


def _declared(node: "Node") -> Iterator[Declared]:
    name, type_ = node.child_by_field_name("name"), node.child_by_field_name("type")
    if node.type in _TYPES:
        if name:
            yield Declared(_text(name), _TYPES[node.type], not node.child_by_field_name("body"))
    elif node.type == "using_declaration":
        target = _text(node.named_children[-1])
        if node.children[1].type == "namespace":
            yield Declared("", "using_directive", target=target)
        else:
            yield Declared(target.rpartition("::")[2], "using", target=target)
    elif node.type == "namespace_alias_definition" and name:
        yield Declared(_text(name), "namespace_alias", target=_text(node.named_children[-1]))
    elif node.type == "alias_declaration" and name and type_:
        is_plain = not type_.child_by_field_name("declarator")
        named = type_.child_by_field_name("type")
        yield Declared(_text(name), "alias", target=_type_name(named) if is_plain else None)
    elif node.type in ("declaration", "function_definition", "type_definition") and type_:
        if type_.type in _TYPES and (
            node.type == "type_definition" or type_.child_by_field_name("body")
        ):
            yield from _declared(type_)
        for declarator in node.children_by_field_name("declarator"):
            inner, is_function = _innermost(declarator)
            if node.type != "type_definition":
                yield Declared(_text(inner), "function" if is_function else "variable")
            else:
                aliased = _type_name(type_) if inner == declarator else None
                yield Declared(_text(inner), "alias", target=aliased)


def _innermost(declarator: "Node") -> tuple["Node", bool]:
    """The name in a declarator, and whether it is a function: `f(int)` is, `(*f)(int)` is not."""
    is_function = False
    while declarator.type not in _NAMES and declarator.named_children:
        if declarator.type != "parenthesized_declarator":
            is_function = declarator.type == "function_declarator"
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    return declarator, is_function


def _type_name(node: "Node | None") -> str | None:
    if node and node.type in _TYPES:
        node = node.child_by_field_name("name")
    return _text(node) if node and node.type in _NAMES and node.type != "primitive_type" else None


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace").replace(" ", "")


# What one file declares at namespace scope, and the macros that it leaves defined.
#
# A word counts as not declared only where it is known to be harmless: in a function's body, or in a
# statement that was parsed to its end. Any other is recorded as `Unparsed`.

_SIZES = frozenset({"signed", "unsigned", "short", "long"})
_POP_MACRO = re.compile(r"pop_macro\W+(\w+)")
_ELABORATED = re.compile(r"(?:struct|union|class(?=\s+\w+\s*(?:const\s*)?[*&]))\s+(\w++)")
_FRIEND = re.compile(r"friend\b[^;{]*")
_CALLED = re.compile(r"\b(\w++)\s*+\)?\s*+\(")
_NESTED_TYPE = re.compile(r"\b(?:(?:struct|union)\b[^;{}]{0,200}\{|enum\b[^;{}]{0,200}\{[^}]*)")
_VALUE = re.compile(r"=[^,]*")
_ODD_ENUMERATOR = re.compile(r"\w\s++[\w(]")


class FileRead(NamedTuple):
    """A file's names as read alone: without uses, and with targets as they are spelled."""

    names: FileNames
    inline_namespaces: set[str]
    includes: set[str]
    fragments: set[str]
    """Files that it includes within braces. Their declarations are among its own."""


def read_file(file: Preprocessed, library: Preprocessor) -> FileRead:
    reader = _StatementReader(file, library)
    declarations = [*map(_merged, reader.found.items()), *_macros(file)]
    types = [found for found in declarations if found.kind in ("class", "enum")]
    defined = {found.name for found in types if not found.forward and found.taken}
    kept = [found for found in declarations if not (found.forward and found.name in defined)]
    declared = {unqualified(found.name) for found in types}
    tags = [
        Unparsed(line, "", (tag,), elaborated=True)
        for tag, line in reader.tags.items()
        if tag not in declared
    ]
    steps = [*file.steps, *reader.pragmas]
    includes = [step for step in file.steps if step[0].keyword == "#include"]
    computed = [branch for piece, branch in includes if piece.text[:1] not in '"<']
    names = FileNames(
        declarations=tuple(sorted(kept, key=lambda declaration: declaration.line)),
        undefines=tuple(name for name in sorted(file.undefines) if library.elsewhere(name, file)),
        deprecation=deprecation_in(steps),
        unparsed=(*reader.unread.parts, *_doubtful_macros(file, steps), *tags),
        refuses_alone=any(branch.has_error and branch.taken for _, branch in file.steps),
        taken_includes=tuple(
            piece.line for piece, branch in includes if branch.depth and branch.taken
        ),
        optional_includes=tuple(piece.line for piece, branch in includes if branch.is_off),
        detours=file.detour.lines if file.detour else (),
        shortcuts=tuple(file.shortcuts),
        has_only_hooks=bool(computed) and all(branch.is_off for branch in computed),
        is_unguarded=not file.is_read_once,
    )
    return FileRead(names, reader.inline, set(file.includes.values()), reader.cutter.fragments)


def _merged(item: tuple[Declaration, list[tuple[int, Branch]]]) -> Declaration:
    """One record for all overloads and redeclarations."""
    declaration, places = item
    line, branch = min(places, key=lambda place: place[1].rank)
    branch = widest(branch for _, branch in places) if branch.depth else branch
    return replace(declaration, line=line, condition=branch.condition, taken=branch.taken)


def _is_bare_guard(name: str, file: Preprocessed) -> bool:
    return name in file.guards and file.macros[name][0].macro.body in ("", "1")


def _macros(file: Preprocessed) -> Iterator[Declaration]:
    for name, definitions in file.macros.items():
        if not _is_bare_guard(name, file):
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


def _doubtful_macros(file: Preprocessed, steps: list[tuple[Piece, Branch]]) -> Iterator[Unparsed]:
    """Macros that are not among the declarations, and yet may be defined at the file's end."""
    guards = [found[0] for name, found in file.macros.items() if _is_bare_guard(name, file)]
    for found in (*guards, *file.maybe_kept):
        yield Unparsed(found.line, "", (found.macro.name,))
    for piece, _ in steps:
        if piece.keyword == "#pragma" and (popped := _POP_MACRO.match(piece.text)):
            yield Unparsed(piece.line, "", (popped[1],))


class _StatementReader:
    """Reads all the statements of a file."""

    def __init__(self, file: Preprocessed, library: Preprocessor) -> None:
        self.found: dict[Declaration, list[tuple[int, Branch]]] = defaultdict(list)
        self.inline: set[str] = set()
        self.tags: dict[str, int] = {}
        """The first line of each `struct Tag`, which may be a forward declaration."""
        self.pragmas: list[tuple[Piece, Branch]] = []
        """Each `_Pragma`, as the directive that it stands for."""
        self._is_included = bool(file.bit)
        self.cutter = StatementCutter(file, library, self._read)
        self.unread = self.cutter.unread
        self.cutter.cut()

    def _read(self, statement: Statement) -> None:
        form, token, line = statement.form, statement.tokens[0], statement.lines[0]
        if form == "pragma":
            text = token[1:-1].replace('\\"', '"').strip()
            self.pragmas.append((Piece(line, line, 0, 0, "#pragma", text), statement.branch))
        elif form == "declaration":
            self._read_declaration(statement)
        else:
            name = f"{statement.scope}::{token}".removeprefix("::")
            kind: Kind = "enumerator" if form == "enumerator" else "namespace"
            self._declare(Declaration(name, kind, line), statement)
            if form == "inline_namespace":
                self.inline.add(name)

    def _declare(self, found: Declaration, statement: Statement) -> None:
        self.found[replace(found, line=0)].append((found.line, statement.branch))
        if (line := self.unread.unsure_since) and found.kind not in ("namespace", "members"):
            self.unread.add(line, "", [unqualified(found.name)], elaborated=found.forward)

    def _read_declaration(self, statement: Statement) -> None:
        unread, scope, line = self.unread, statement.scope, statement.lines[0]
        head = head_of(statement.tokens)
        declared, parsed = parse_head(head)
        unread.add(line, scope, head.macro_arguments, pastes=True)
        if declared is None:
            unread.add_code(line, scope, statement.tokens)
            unread.add(line, scope, _arguments_of_calls(statement.tokens), pastes=True)
        elif parsed != head.tokens or not _SIZES.isdisjoint(parsed):  # `long size ATTRIBUTE;`
            names = {unqualified(one.spelled) for one in declared}
            unread.add(line, scope, [token for token in head.tokens if token not in names])
        unread.add_code(line, scope, head.skipped)
        is_open = statement.may_differ and head.has_type_body
        if declared is None or is_open or not CLASS_KEYS.isdisjoint(head.skipped):
            if self._is_included:  # A source's `TEST(a, b) { ... }` declares nothing for others.
                unread.add_code(line, scope, self._expanded(" ".join(statement.body)))
        elif head.has_type_body:
            self._read_type_body(" ".join(statement.body), head, statement)
        self._read_tags(" ".join(statement.tokens), line)
        if parsed[:1] != head.tokens[:1] or (head.skipped[:1] == statement.tokens[:1]):
            self._read_leading_macro(statement)
        for one in declared or ():
            self._declare(_declaration(one, head, statement), statement)
            if "::" in one.spelled and one.kind in ("class", "enum"):  # `struct ns::Name {};`
                unread.add(line, scope, tokens_of(one.spelled.rpartition("::")[2])[:1])

    def _read_leading_macro(self, statement: Statement) -> None:
        """An unknown macro may open a namespace. Alone on its line, it may declare anything."""
        tokens, lines = statement.tokens, statement.lines
        if is_name(tokens[0]) and not is_attribute_macro(tokens[0]):
            is_alone = len(tokens) == 1 or (lines[1] > lines[0] and tokens[1] != "(")
            if statement.scope and (is_alone or tokens[1:3] == ["(", ")"]):
                self.unread.add_any(lines[0], statement.scope)
            self.unread.doubt_scope(lines[0])

    def _read_type_body(self, body: str, head: Head, statement: Statement) -> None:
        """Members are not read, but some of what a class or an enum holds is declared around it."""
        unread, scope, line = self.unread, statement.scope, statement.lines[0]
        key = next(token for token in head.tokens if token in CLASS_KEYS)
        if key == "enum" and {"class", "struct"}.isdisjoint(head.tokens):
            for item in _VALUE.split(body):
                if "::" in head.tokens or _ODD_ENUMERATOR.search(item):
                    tokens = tokens_of(item)
                    unread.add(line, scope, tokens)
                    unread.add(line, scope, _arguments_of_calls(tokens), pastes=True)
            return
        if head.tokens[-3:] == ["union", "{", "}"]:  # An anonymous union.
            unread.add(line, scope, self._expanded(body))
        for friend in _FRIEND.findall(body):
            unread.add(line, scope, _CALLED.findall(friend))
        if not scope and key != "class":
            for nested in _NESTED_TYPE.findall(body):
                unread.add(line, scope, self._expanded(nested), only_in_c=True)
        self._read_tags(body, line)

    def _read_tags(self, text: str, line: int) -> None:
        for tag in _ELABORATED.findall(text):
            self.tags.setdefault(tag, line)

    def _expanded(self, text: str) -> list[str]:
        """The tokens of a text, followed by all that its macros may expand to."""
        tokens, macros = tokens_of(text), self.cutter.macros
        calls = [macros.expand_at(tokens, n) for n, token in enumerate(tokens) if macros.has(token)]
        expansions = (found for usual, others in calls for found, _ in (usual, *others))
        return [*tokens, *chain.from_iterable(expansions)]


def _arguments_of_calls(tokens: list[str]) -> Iterator[str]:
    """The arguments of what may be macros: `declare(file);` and `int api(get)(int);`."""
    position = 1
    while position < len(tokens):
        if tokens[position] != "(" or not is_name(tokens[position - 1]):
            position += 1
            continue
        end = group_end(tokens, position)
        if position == 1 or tokens[position - 2] in (",", ")") or tokens[end : end + 1] == ["("]:
            yield from tokens[position:end]
        position = end


def _declaration(declared: Declared, head: Head, statement: Statement) -> Declaration:
    *owner, last = declared.spelled.replace("<int>", "").split("::")
    is_specialisation = declared.spelled.endswith(">") or (head.is_specialisation and not owner)
    kind, operands = declared.kind, tuple[str, ...]()
    line = statement.lines[statement.tokens.index(last) if last in statement.tokens else 0]
    if owner and not is_specialisation:
        kind, parts = "members", owner
    elif last == OPERATOR and head.operator:
        kind, parts, operands = "operator", [head.operator], names_in(head.operands)
    elif is_specialisation:
        kind, parts, operands = "specialisation", [*owner, last], names_in(head.operands)
    else:
        parts = [last]
    scope = "" if owner[:1] in ([""], ["std"]) else statement.scope
    return Declaration(
        "::".join(filter(None, (scope, *parts))),
        kind,
        line,
        forward=declared.forward and kind == declared.kind,
        target=declared.target and declared.target.replace("<int>", ""),
        operands=operands,
    )
