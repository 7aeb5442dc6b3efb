"""Reads what one file declares at namespace scope, and the macros that it leaves defined.

Class members are not read and overloads are not told apart; `signatures` does both. A word counts
as not declared only where it is known to be harmless: in a function's body, or in a statement that
was parsed to its end. Any other word is recorded as `Unparsed`. That puts a name in doubt, and the
loss of such a name is never reported as certain. In doubt are:

- each word of a statement that was not parsed to its end;
- each name that contains an argument of an unknown macro;
- the words of the other alternatives, for a macro with several definitions or an `#if` inside a
  statement;
- the names that follow a namespace which a macro or an `#if` may name otherwise, in any namespace;
- all of a namespace that has a `using enum`, an alias or a using-directive for a foreign namespace,
  or an unknown macro or include;
- the names in a friend function, an anonymous union or a `pop_macro`;
- for C code, a tag or an enumerator inside a struct.

`read_file` is the entry point, and `_StatementReader` handles each statement. Then come the parser
of a statement's head, which uses tree-sitter, and last a header's macros and deprecation warning.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from crawler.cpp.directives import Branch, covering_branch
from crawler.cpp.heads import CLASS_KEYS, OPERATOR, Head, head_of, is_attribute_macro
from crawler.cpp.lexer import (
    Piece,
    group_end,
    is_name,
    looks_like_macro,
    names_in,
    token_at,
    tokens_of,
)
from crawler.cpp.macros import Macro
from crawler.cpp.preprocess import Preprocessed, Preprocessor, defining_branch, likeliest, state_of
from crawler.cpp.statements import Statement, StatementSplitter
from crawler.model.names import Declaration, Deprecation, FileNames, Kind, Unparsed, unqualified

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_DECLARES_NOTHING = ("static_assert", "_Static_assert", "template")
_MAX_UNKNOWN_MACROS = 6
_KIND_BY_NODE_TYPE: dict[str, Kind] = {
    "class_specifier": "class",
    "struct_specifier": "class",
    "union_specifier": "class",
    "enum_specifier": "enum",
}
_NAME_NODE_TYPES = (
    "identifier",
    "type_identifier",
    "primitive_type",
    "qualified_identifier",
    "template_type",
    "template_function",
    "destructor_name",
)
_SIZE_KEYWORDS = frozenset({"signed", "unsigned", "short", "long"})

_PRAGMA_MESSAGE = re.compile(r"(message|GCC\s+warning|clang\s+warning)\b(.*)", re.DOTALL)
_DEPRECATES = re.compile(
    r"deprecat|obsolete|supersed|renamed|moved|replaced|no longer|instead", re.IGNORECASE
)
_HEADER_DEPRECATED = re.compile(r"HEADER_DEPRECATED|DEPRECATED?_HEADER")
_WORD = re.compile(r"\w+")
_POP_MACRO = re.compile(r"pop_macro\W+(\w+)")
_ELABORATED = re.compile(r"(?:struct|union|class(?=\s+\w+\s*(?:const\s*)?[*&]))\s+(\w++)")
"""`struct Tag` anywhere, or `class Tag *`, which may forward-declare the tag."""
_FRIEND = re.compile(r"friend\b[^;{]*")
_CALLED = re.compile(r"\b(\w++)\s*+\)?\s*+\(")
_NESTED_TYPE = re.compile(r"\b(?:(?:struct|union)\b[^;{}]{0,200}\{|enum\b[^;{}]{0,200}\{[^}]*)")
_ENUMERATOR_VALUE = re.compile(r"=[^,]*")
_MACRO_IN_ENUMERATOR = re.compile(r"\w\s++[\w(]")


class FileRead(NamedTuple):
    """A file's names before the library is joined: without uses, and with targets as spelled."""

    names: FileNames
    inline_namespaces: set[str]
    includes: set[str]
    fragments: set[str]
    """The files that this one includes within braces. Their declarations are among its own."""


class _Place(NamedTuple):
    """Where a file declares something."""

    line: int
    branch: Branch


class _Declared(NamedTuple):
    """A name as a statement spells it. Template arguments are reduced to `<int>`."""

    spelled: str
    kind: Kind
    forward: bool = False
    target: str | None = None
    """What an alias, a using-declaration or a using-directive refers to."""


def read_file(file: Preprocessed, library: Preprocessor) -> FileRead:
    """Return what a file declares, and what in it could not be read."""
    reader = _StatementReader(file, library)
    reader.splitter.run()
    declarations = [_merged(found, places) for found, places in reader.places.items()]
    declarations += _macro_declarations(file)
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
    includes = [(piece, branch) for piece, branch in file.steps if piece.keyword == "#include"]
    computed = [branch for piece, branch in includes if piece.text[:1] not in '"<']
    names = FileNames(
        declarations=tuple(sorted(kept, key=lambda declaration: declaration.line)),
        undefines=tuple(name for name in sorted(file.undefines) if library.elsewhere(name, file)),
        deprecation=_deprecation_in(steps),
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
    included = set(file.includes.values())
    return FileRead(names, reader.inline_namespaces, included, reader.splitter.fragments)


def _merged(declaration: Declaration, places: list[_Place]) -> Declaration:
    """Return one record for all overloads and redeclarations, at the likeliest of their places."""
    line, branch = min(places, key=lambda place: place.branch.rank)
    if branch.depth:
        branch = covering_branch(place.branch for place in places)
    return replace(declaration, line=line, condition=branch.condition, taken=branch.taken)


class _StatementReader:
    """Collects the declarations and the doubts of a file's statements, as `splitter` runs."""

    def __init__(self, file: Preprocessed, library: Preprocessor) -> None:
        self.places: dict[Declaration, list[_Place]] = defaultdict(list)
        """Where each declaration stands. The keys have the line 0, so that repeats are equal."""
        self.inline_namespaces: set[str] = set()
        self.tags: dict[str, int] = {}
        """The first line of each `struct Tag`, which may be a forward declaration."""
        self.pragmas: list[tuple[Piece, Branch]] = []
        """Each `_Pragma`, as the directive that it stands for."""
        self._is_included = bool(file.bit)
        self.splitter = StatementSplitter(file, library, self._read)
        self.unread = self.splitter.unread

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
                self.inline_namespaces.add(name)

    def _declare(self, found: Declaration, statement: Statement) -> None:
        self.places[replace(found, line=0)].append(_Place(found.line, statement.branch))
        line = self.unread.scope_in_doubt_since
        if line and found.kind not in ("namespace", "members"):
            self.unread.add(line, "", [unqualified(found.name)], elaborated=found.forward)

    def _read_declaration(self, statement: Statement) -> None:
        unread, scope, line = self.unread, statement.scope, statement.lines[0]
        head = head_of(statement.tokens)
        declared, parsed = _parse_head(head)
        unread.add(line, scope, head.macro_arguments, pastes=True)
        if declared is None:
            unread.add_code(line, scope, statement.tokens)
            unread.add(line, scope, _arguments_of_calls(statement.tokens), pastes=True)
        elif parsed != head.tokens or not _SIZE_KEYWORDS.isdisjoint(
            parsed
        ):  # `long size ATTRIBUTE;`
            names = {unqualified(entity.spelled) for entity in declared}
            unread.add(line, scope, [token for token in head.tokens if token not in names])
        unread.add_code(line, scope, head.skipped)
        # What is `enum class` here may be a plain enum under other options.
        may_leak_names = statement.may_differ and head.has_type_body
        if declared is None or may_leak_names or not CLASS_KEYS.isdisjoint(head.skipped):
            if self._is_included:  # A source's `TEST(a, b) { ... }` declares nothing for others.
                unread.add_code(line, scope, self._tokens_and_expansions(" ".join(statement.body)))
        elif head.has_type_body:
            self._read_type_body(" ".join(statement.body), head, statement)
        self._read_tags(" ".join(statement.tokens), line)
        first_was_dropped = token_at(parsed, 0) != token_at(head.tokens, 0)
        first_was_skipped = token_at(head.skipped, 0) == statement.tokens[0]
        if first_was_dropped or first_was_skipped:
            self._read_leading_macro(statement)
        for entity in declared or ():
            self._declare(_qualified_declaration(entity, head, statement), statement)
            if "::" in entity.spelled and entity.kind in ("class", "enum"):  # `struct ns::Name {};`
                unread.add(line, scope, tokens_of(unqualified(entity.spelled))[:1])

    def _read_leading_macro(self, statement: Statement) -> None:
        """Record the doubts about a statement whose first word may be an unknown macro.

        Such a macro may open a namespace. Alone on its line, it may declare anything.
        """
        tokens, lines = statement.tokens, statement.lines
        if is_name(tokens[0]) and not is_attribute_macro(tokens[0]):
            is_alone = len(tokens) == 1 or (lines[1] > lines[0] and tokens[1] != "(")
            if statement.scope and (is_alone or tokens[1:3] == ["(", ")"]):
                self.unread.add_any(lines[0], statement.scope)
            self.unread.doubt_scope(lines[0])

    def _read_type_body(self, body: str, head: Head, statement: Statement) -> None:
        """Record the names in a class's or an enum's body that may belong to the scope around it.

        Members are not read.
        """
        unread, scope, line = self.unread, statement.scope, statement.lines[0]
        key = next(token for token in head.tokens if token in CLASS_KEYS)
        if key == "enum" and {"class", "struct"}.isdisjoint(head.tokens):
            for item in _ENUMERATOR_VALUE.split(body):
                if "::" in head.tokens or _MACRO_IN_ENUMERATOR.search(item):
                    tokens = tokens_of(item)
                    unread.add(line, scope, tokens)
                    unread.add(line, scope, _arguments_of_calls(tokens), pastes=True)
            return
        if head.tokens[-3:] == ["union", "{", "}"]:  # An anonymous union.
            unread.add(line, scope, self._tokens_and_expansions(body))
        for friend in _FRIEND.findall(body):
            unread.add(line, scope, _CALLED.findall(friend))
        if not scope and key != "class":
            for nested in _NESTED_TYPE.findall(body):
                unread.add(line, scope, self._tokens_and_expansions(nested), only_in_c=True)
        self._read_tags(body, line)

    def _read_tags(self, text: str, line: int) -> None:
        for tag in _ELABORATED.findall(text):
            self.tags.setdefault(tag, line)

    def _tokens_and_expansions(self, text: str) -> list[str]:
        """Return the tokens of a text, followed by all that its macros may expand to."""
        tokens, macros = tokens_of(text), self.splitter.macros
        result = tokens.copy()
        for position, token in enumerate(tokens):
            if macros.has(token):
                usual, others = macros.expand_at(tokens, position)
                for expansion, _ in (usual, *others):
                    result += expansion
        return result


def _arguments_of_calls(tokens: list[str]) -> Iterator[str]:
    """Yield the arguments of what may be macros: `declare(file);` and `int api(get)(int);`."""
    position = 1
    while position < len(tokens):
        if tokens[position] != "(" or not is_name(tokens[position - 1]):
            position += 1
            continue
        end = group_end(tokens, position)
        if position == 1 or tokens[position - 2] in (",", ")") or token_at(tokens, end) == "(":
            yield from tokens[position:end]
        position = end


def _qualified_declaration(declared: _Declared, head: Head, statement: Statement) -> Declaration:
    """Return the declaration of a parsed name, with its full scope, its kind and its line."""
    *owner, last = declared.spelled.replace("<int>", "").split("::")
    is_specialisation = declared.spelled.endswith(">") or (head.is_specialisation and not owner)
    kind, operands = declared.kind, tuple[str, ...]()
    position = statement.tokens.index(last) if last in statement.tokens else 0
    if owner and not is_specialisation:
        kind, parts = "members", owner
    elif last == OPERATOR and head.operator:
        kind, parts, operands = "operator", [head.operator], names_in(head.operands)
    elif is_specialisation:
        kind, parts, operands = "specialisation", [*owner, last], names_in(head.operands)
    else:
        parts = [last]
    is_absolute = bool(owner) and owner[0] in ("", "std")
    scope = "" if is_absolute else statement.scope
    return Declaration(
        "::".join(filter(None, (scope, *parts))),
        kind,
        statement.lines[position],
        forward=declared.forward and kind == declared.kind,
        target=declared.target and declared.target.replace("<int>", ""),
        operands=operands,
    )


def _parse_head(head: Head) -> tuple[list[_Declared] | None, list[str]]:
    """Return what a statement declares, or None if that is unknown; and the tokens that parsed.

    Those tokens are fewer than the head's if unknown macros had to be dropped.
    """
    tokens = head.tokens
    if not tokens or tokens[0] in _DECLARES_NOTHING or tokens[:2] == ["extern", "template"]:
        return [], tokens
    if "concept" in tokens[:-1]:
        return [_Declared(tokens[tokens.index("concept") + 1], "concept")], tokens
    if tokens[-2:] == ["{", "}"] and token_at(tokens, -3) in ("enum", "union", "struct"):
        return [], tokens[-3:]
    if tokens[0] == "using" and token_at(tokens, 2) == "=":
        return _parse_tokens(tokens) or [_Declared(tokens[1], "alias")], tokens
    if tokens[:2] != ["using", "enum"]:
        for attempt in _without_unknown_macros(tokens):
            if declared := _parse_tokens(attempt):
                return declared, attempt
    declared = _parse_typeless_function(head)
    if declared is None:
        return None, []
    return declared, tokens


def _without_unknown_macros(tokens: list[str]) -> Iterator[list[str]]:
    """Yield the tokens, and then variants without more and more words that may be macros."""
    yield tokens
    for start, token in enumerate(tokens):
        if start and token in ("using", "typedef", "namespace", *CLASS_KEYS):
            yield tokens[start:]
            break
    suspects = [n for n, token in enumerate(tokens) if looks_like_macro(token)]
    suspects.sort(key=lambda n: not is_attribute_macro(tokens[n]))
    suspects = suspects[:_MAX_UNKNOWN_MACROS]
    one_at_a_time = [[n] for n in suspects]
    several_at_once = [suspects[:count] for count in range(2, len(suspects) + 1)]
    for dropped in one_at_a_time + several_at_once:
        yield [token for n, token in enumerate(tokens) if n not in dropped]


def _parse_typeless_function(head: Head) -> list[_Declared] | None:
    """Parse a constructor, destructor, conversion or deduction guide. None for anything else."""
    tokens = head.tokens
    if "(" not in tokens:
        return None
    name = [token for token in tokens[: tokens.index("(")] if token not in ("inline", "constexpr")]
    if "::" in name and (declared := _parse_tokens(["void", *name, "(", ")"])):
        return declared
    return [] if len(name) == 1 and head.has_arrow else None


def _parse_tokens(tokens: list[str]) -> list[_Declared] | None:
    """Return what some tokens declare, or None if they are not a declaration."""
    if "(" in tokens and not {"typedef", "using", "{"}.intersection(tokens):
        tokens = ["extern", *tokens]  # Or else `Result (*hook)()` reads as a call.
    is_function = tokens[-3:] == [")", "{", "}"]
    # Most statements differ only in their names, so each shape is parsed once.
    placeholders = {name: f"N{n}" for n, name in enumerate(filter(_is_ordinary_name, tokens))}
    originals = {placeholder: name for name, placeholder in placeholders.items()}
    shape = " ".join([placeholders.get(token, token) for token in tokens])

    def restored(text: str) -> str:
        if text in originals:
            return originals[text]
        return _WORD.sub(lambda word: originals.get(word[0], word[0]), text)

    declared = [
        _Declared(restored(spelled), kind, forward, restored(target) if target else target)
        for spelled, kind, forward, target in _parse_source(shape if is_function else f"{shape};")
    ]
    return declared or None


def _is_ordinary_name(token: str) -> bool:
    """Whether a token is a name with no meaning to tree-sitter, unlike `__int128` or `size_t`."""
    return is_name(token) and token[0] != "_" and not token.endswith("_t")


@lru_cache(maxsize=1 << 12)
def _parse_source(source: str) -> list[_Declared]:
    """Return what the text of one declaration declares. Empty if it does not parse as one."""
    root = _parser().parse(source.encode(errors="replace")).root_node
    if root.has_error or len(root.named_children) != 1:
        return []
    return list(_declared_in_node(root.named_children[0]))


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_cpp

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


def _declared_in_node(node: "Node") -> Iterator[_Declared]:
    name, type_ = node.child_by_field_name("name"), node.child_by_field_name("type")
    if node.type in _KIND_BY_NODE_TYPE:
        if name:
            yield _Declared(
                _node_text(name),
                _KIND_BY_NODE_TYPE[node.type],
                not node.child_by_field_name("body"),
            )
    elif node.type == "using_declaration":
        target = _node_text(node.named_children[-1])
        if node.children[1].type == "namespace":
            yield _Declared("", "using_directive", target=target)
        else:
            yield _Declared(target.rpartition("::")[2], "using", target=target)
    elif node.type == "namespace_alias_definition" and name:
        yield _Declared(
            _node_text(name), "namespace_alias", target=_node_text(node.named_children[-1])
        )
    elif node.type == "alias_declaration" and name and type_:
        is_plain = not type_.child_by_field_name("declarator")
        named = type_.child_by_field_name("type")
        yield _Declared(_node_text(name), "alias", target=_type_name(named) if is_plain else None)
    elif node.type in ("declaration", "function_definition", "type_definition") and type_:
        if type_.type in _KIND_BY_NODE_TYPE and (
            node.type == "type_definition" or type_.child_by_field_name("body")
        ):
            yield from _declared_in_node(type_)
        for declarator in node.children_by_field_name("declarator"):
            inner, is_function = _declarator_name(declarator)
            if node.type != "type_definition":
                yield _Declared(_node_text(inner), "function" if is_function else "variable")
            else:
                aliased = _type_name(type_) if inner == declarator else None
                yield _Declared(_node_text(inner), "alias", target=aliased)


def _declarator_name(declarator: "Node") -> tuple["Node", bool]:
    """Return a declarator's name, and whether it is a function: `f(int)` is, `(*f)(int)` is not."""
    is_function = False
    while declarator.type not in _NAME_NODE_TYPES and declarator.named_children:
        if declarator.type != "parenthesized_declarator":
            is_function = declarator.type == "function_declarator"
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    return declarator, is_function


def _type_name(node: "Node | None") -> str | None:
    """Return the name of a type, or None if the type is built in or has no name."""
    if node and node.type in _KIND_BY_NODE_TYPE:
        node = node.child_by_field_name("name")
    if node and node.type in _NAME_NODE_TYPES and node.type != "primitive_type":
        return _node_text(node)
    return None


def _node_text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace").replace(" ", "")


def _macro_declarations(file: Preprocessed) -> Iterator[Declaration]:
    for name, definitions in file.macros.items():
        if not _is_bare_guard(name, file):
            branch, chosen = defining_branch(definitions), likeliest(definitions)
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
    """Yield the macros that are not among the declarations, yet may be defined at the end."""
    guards = [found[0] for name, found in file.macros.items() if _is_bare_guard(name, file)]
    for found in (*guards, *file.maybe_kept):
        yield Unparsed(found.line, "", (found.macro.name,))
    for piece, _ in steps:
        if piece.keyword == "#pragma" and (popped := _POP_MACRO.match(piece.text)):
            yield Unparsed(piece.line, "", (popped[1],))


def _is_bare_guard(name: str, file: Preprocessed) -> bool:
    """Whether a macro is an include guard and has no value that a user could want."""
    return name in file.guards and file.macros[name][0].macro.body in ("", "1")


def _deprecation_in(steps: Iterable[tuple[Piece, Branch]]) -> Deprecation | None:
    """Return a header's warning against including it. Of several, the likeliest and gravest.

    An `#error` counts if it is unconditional, and a warning if it has a word such as `obsolete`.
    """
    warnings = []
    for piece, branch in steps:
        if not (warning := _warning_in(piece)):
            continue
        if warning.fatal:
            is_deprecation = branch.condition is None
        else:
            is_deprecation = bool(_DEPRECATES.search(warning.message))
        if is_deprecation:
            warnings.append((warning, branch))
    if not warnings:
        return None

    def rank(candidate: tuple[Deprecation, Branch]) -> tuple[int, bool, bool]:
        warning, branch = candidate
        return branch.rank, not warning.fatal, warning.is_note

    chosen, _ = min(warnings, key=rank)
    branch = covering_branch(branch for _, branch in warnings)
    return replace(chosen, condition=branch.condition, taken=branch.taken)


def _warning_in(piece: Piece) -> Deprecation | None:
    """Return the message of a diagnostic directive, or of a macro like `DEPRECATED_HEADER`."""
    if piece.keyword in ("#warning", "#error"):
        return Deprecation(piece.line, _unquoted(piece.text), fatal=piece.keyword == "#error")
    if piece.keyword == "#pragma" and (message := _PRAGMA_MESSAGE.match(piece.text)):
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
