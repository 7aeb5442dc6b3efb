"""The syntax tree of an excerpt: where each name stands, and whether the parse there is sound."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from crawler.cpp.references.outline import MAX_DEPTH, BraceOutline, CodeExcerpt
from crawler.cpp.syntax import parser

if TYPE_CHECKING:
    from tree_sitter import Node

TAGS = frozenset(["class_specifier", "struct_specifier", "union_specifier", "enum_specifier"])
_BODIES = frozenset(["translation_unit", "compound_statement", "field_declaration_list"])
_NAME_PARTS = """qualified_identifier template_type template_function template_method
dependent_name dependent_type nested_namespace_specifier""".split()  # noqa: SIM905
_LOCAL_SCOPES = """compound_statement for_statement for_range_loop if_statement while_statement
switch_statement catch_clause lambda_expression requires_expression""".split()  # noqa: SIM905
_DECLARATORS = ("_declarator", "identifier", "template_function")
_TESTS_WITHOUT_FIXTURE = ("TEST", "TEST_CASE", "SECTION", "BOOST_AUTO_TEST_CASE")
_END = attrgetter("end_byte")
_AUTO = re.compile(r"\bauto\b")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")

_CAPITALS = r"\b(?:[A-Z][A-Z\d]++(?:_\w*+)?+|[A-Z]?_\w++)\b"
_ARGUMENTS = r"(?:[^(){};]|\([^(){};]*+\))*+"
_MACROS = rf"(?:{_CAPITALS}(?:\s*+\({_ARGUMENTS}\))?+\s*+){{1,9}}"
_KEYWORD = r"""(?:class|struct(?!\s++\w++\s++\w)|template|typedef|using|static|inline|extern|virtual
    |enum|explicit|friend|constexpr|void|bool|char|int|long|unsigned|float|double|auto|public|protected
    |private|if|for|while|switch|return)\b"""
_UNKNOWN_TO_THE_GRAMMAR = re.compile(
    rf"""(?:^|(?<=[;{{}}]))\s*+(?:
        ({_MACROS})(?={_KEYWORD}|}}|\w*TEST\w*\({_ARGUMENTS}\)\s*+{{)   # Q_OBJECT public:
        | {_CAPITALS}\s*+\(({_ARGUMENTS})\)\s*+{{)                      # TEST_CASE("a") {{
    | \b(?:class|struct|union|enum)\s++({_MACROS})(?=(?!final\b)\w++\s*+(?:final\s*+)?(?:{{|:[^:]))
    | (=\s*+{{\s*+}})(?=\s*+[,)])                                       # void f(T a = {{}})
    | \b((?:u8|[uUL])?R)(?=")""",
    re.VERBOSE,
)


class Scope(NamedTuple):
    """What surrounds a name."""

    path: tuple[str, ...]
    """The namespaces and classes."""
    extent: range = range(0)
    """The innermost block or class that was parsed soundly. Empty for a namespace."""
    is_class: bool = False
    """`extent` is a class."""
    is_local: bool = False
    inherits: bool = False
    in_template: bool = False


@dataclass(slots=True, eq=False)
class Step:
    """A node on the way from the root to a name."""

    node: "Node"
    type: str
    field: str
    """What the node is to its parent, such as `type` or `declarator`."""
    scope: Scope
    is_sound: bool
    """Its statement and the heads of the scopes around it have no error."""
    statement: int
    """Where its statement starts."""
    parent: "Step"
    name: "Step"
    """The whole of the name that it is a part of, such as `a::b<int>::c`."""
    holder: "Step"
    """The whole of the declarator that it is a part of, such as `(*a)[3]`; or else the name."""

    def child(self, field: str) -> "Node | None":
        return self.node.child_by_field_name(field)

    @property
    def declarators(self) -> "list[Node]":
        return self.node.children_by_field_name("declarator")


class Tree:
    """Only the branches that lead to a wanted name are visited. Positions are the excerpt's."""

    def __init__(self, excerpt: CodeExcerpt, outline: BraceOutline) -> None:
        self.offset, self._closing = excerpt.start, outline.closing
        # A wanted name in what is blanked here has no node, and so stays unexplained.
        self.text = _UNKNOWN_TO_THE_GRAMMAR.sub(_blank_group, excerpt.text)
        source = self.text if self.text.isascii() else _NOT_ASCII.sub("_", self.text)
        root = parser().parse(source.encode()).root_node
        is_sound = outline.is_balanced and not root.is_error
        self.root = Step(root, root.type, "", Scope(excerpt.namespace), is_sound, 0, *[None] * 3)  # type: ignore[arg-type]
        self.root.parent = self.root.name = self.root.holder = self.root
        self._step = self.root

    def leaf_at(self, position: int) -> Step:
        """The smallest node at a position. Each call must ask for a later one than the last."""
        step = self._step
        while step is not self.root and step.node.end_byte <= position:
            step = step.parent
        while True:
            children = step.node.children
            index = bisect_right(children, position, key=_END)
            if index == len(children) or children[index].start_byte > position:
                self._step = step
                return step
            step = self._enter(step, children[index], index)

    def _enter(self, parent: Step, node: "Node", index: int) -> Step:
        kind = node.type
        field = parent.type != "ERROR" and parent.node.field_name_for_child(index)
        step = Step(
            node, kind, field or "", parent.scope, parent.is_sound, parent.statement, *[parent] * 3
        )
        step.name = step.holder = step
        if parent.type in _BODIES:
            step.statement = node.start_byte
            step.is_sound &= not _is_malformed(node, at_top=parent is self.root)
            if index and (previous := parent.node.children[index - 1]).has_error:
                # In `TYPE_OF(a) b;` the parser takes `b;` for a statement of its own.
                step.is_sound &= self.text[previous.end_byte - 1] in ";}"[: 2 - previous.is_error]
        elif parent.type in _NAME_PARTS and field != "arguments":
            step.name, step.holder = parent.name, parent.holder
        elif parent.type.endswith("_declarator") and field in ("declarator", None):
            step.holder = parent.holder if kind.endswith(_DECLARATORS) else step
        if node.child_count or field == "value":
            step.scope = self._scope_in(step)
        return step

    def _scope_in(self, step: Step) -> Scope:
        scope, parent = step.scope, step.parent
        is_definition = parent.type in ("function_definition", "init_declarator")
        if is_definition and step.field in ("declarator", "value", "body", ""):
            scope = self._scope_of_definition(scope, parent)
        if step.type in _BODIES:
            start, end = self.offset + step.node.start_byte, self.offset + step.node.end_byte
            step.is_sound &= self._closing.get(start) == end - 1
        is_class = step.field == "body" and parent.type in TAGS and _is_scope(parent)
        if is_class:
            name = self.parts(parent.child("name")) or ("(unnamed)",)
            has_bases = any(child.type == "base_class_clause" for child in parent.node.children)
            scope = scope._replace(path=scope.path + name, inherits=scope.inherits or has_bases)
        if is_class or step.type in _LOCAL_SCOPES:
            extent = self.span(step.node.start_byte, step.node) if step.is_sound else scope.extent
            is_class = is_class if step.is_sound else scope.is_class
            is_local = scope.is_local or step.type in _LOCAL_SCOPES
            scope = Scope(scope.path, extent, is_class, is_local, *scope[4:])
        if step.type in ("template_declaration", "lambda_expression"):
            parameters = step.child("parameters") or step.child("template_parameters")
            is_generic = _AUTO.search(self.of(step.child("declarator")))
            if is_generic or (parameters and parameters.named_child_count):
                scope = scope._replace(in_template=True)
        step.is_sound &= len(scope.path) < MAX_DEPTH
        return scope if len(scope.path) <= MAX_DEPTH else step.scope

    def _scope_of_definition(self, scope: Scope, definition: Step) -> Scope:
        """Names in `void A::f(auto x) { }` and `int A::n = 1;` are looked up in `A` first."""
        declarator = definition.child("declarator")
        *owner, word = self.parts(declarator_parts(declarator)[1]) or [""]
        # `TEST_F(Fixture, Name) {` opens a member function too.
        if owner or (self.is_macro_head(definition) and word not in _TESTS_WITHOUT_FIXTURE):
            scope = scope._replace(path=(*scope.path, *owner), inherits=True)
        return scope._replace(in_template=True) if _AUTO.search(self.of(declarator)) else scope

    def is_macro_head(self, step: Step) -> bool:
        """`TEST(Suite, Name) {` parses as a constructor, but of no class that is around."""
        if step.type not in ("function_definition", "declaration") or step.child("type"):
            return False
        name = declarator_parts(step.child("declarator"))[1]
        is_plain = name is not None and name.type == "identifier"
        return is_plain and (self.of(name),) != step.scope.path[-1:]

    def parts(self, name: "Node | None") -> tuple[str, ...]:
        """`a`, `B` and `c`, for `a::B<int>::c`."""
        parts = []
        while name and name.type in ("qualified_identifier", "dependent_type"):
            parts.append(name.child_by_field_name("scope"))
            name = name.children[-1]
        return tuple(self.of(n.child_by_field_name("name") or n) for n in (*parts, name) if n)

    def of(self, node: "Node | None") -> str:
        return self.text[node.start_byte : node.end_byte] if node else ""

    def span(self, start: int, last: "Node") -> range:
        """From a position to the end of a node, as positions in the whole text."""
        return range(self.offset + start, self.offset + last.end_byte)


def declarator_parts(node: "Node | None") -> tuple[str, "Node | None"]:
    """For `*a[3]`: `pointer_declarator array_declarator`, and the name `a`."""
    kinds = []
    while node and node.type.endswith("_declarator"):
        kinds.append(node.type)
        node = node.child_by_field_name("declarator") or next(
            (child for child in node.children if child.type.endswith(_DECLARATORS)), None
        )
    return " ".join(kinds), node


def _blank_group(found: re.Match[str]) -> str:
    start, end = (edge - found.start() for edge in found.span(found.lastindex or 0))
    return found[0][:start].ljust(end) + found[0][end:]


def _is_malformed(statement: "Node", *, at_top: bool) -> bool:
    """The statements between its braces are left aside: each is judged by itself."""
    if at_top and statement.type.endswith("_statement"):  # Only a macro's call may stand there.
        return statement.has_error or statement.children[0].type != "call_expression"
    while statement.type == "template_declaration" and not statement.has_error:
        statement = statement.children[-1]
    # `class api Name { }` passes for a function, and `enum api Name { a }` for a variable.
    declarator, kind = map(statement.child_by_field_name, ("declarator", "type"))
    if declarator and statement.type == "function_definition" and not declarator.child_count:
        return True
    if declarator and kind and kind.type in TAGS and not kind.child_by_field_name("body"):
        parts = declarator.children if declarator.type == "init_declarator" else statement.children
        if any(b.type == "initializer_list" and a.type != "=" for a, b in pairwise(parts)):
            return True
    pending = [statement]
    for node in pending:
        if node.is_error or node.is_missing:
            return True
        if node.has_error and node.type not in _BODIES:
            pending += node.children
    return False


def _is_scope(tag: Step) -> bool:
    """The members of `enum { a };` and `union { int a; };` belong to the scope around them."""
    if tag.type == "enum_specifier":
        return tag.node.children[1].type in ("class", "struct")
    return bool(tag.child("name") or (tag.field == "type" and tag.parent.declarators))
