"""Says of each wanted name in a text whether it is declared there, or refers to something.

A name is a reference only in a position that is listed here, and only where the parse is sound.
All else is reported too, with a role that says what is unknown about it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Set
from typing import TYPE_CHECKING, Literal, NamedTuple

from crawler.cpp.references.completeness import DEFINITION, TypeRequirement, requirement_of
from crawler.cpp.references.outline import BraceOutline, CodeExcerpt
from crawler.cpp.references.tree import TAGS, Scope, Step, Tree
from crawler.cpp.tokens import KEYWORDS, looks_like_macro

if TYPE_CHECKING:
    from tree_sitter import Node

    from crawler.cpp.references.callees import Callees

Role = Literal["reference", "unsure", "unexplained", "declared", "forward", "namespace", "member"]
"""An `unsure` name may be no use, but declares nothing. An `unexplained` one may do either."""

_REFERRING = """type value default_value default_type size length condition right constraint base
initializer update argument_list subscript_argument_list initializer_list template_argument_list
base_class_clause expression_statement return_statement throw_statement co_return_statement
co_yield_statement decltype noexcept bitfield_clause alignas_qualifier explicit_function_specifier
friend_declaration using_declaration namespace_alias_definition lambda_capture_specifier
subscript_designator subscript_range_designator concatenated_string parameter_pack_expansion
simple_requirement compound_requirement type_requirement constraint_conjunction
constraint_disjunction""".split()  # noqa: SIM905
"""The fields, and the parents besides expressions, in which a name is looked up."""
_NAMING = """alias_declaration concept_definition enumerator lambda_capture_initializer
type_parameter_declaration optional_type_parameter_declaration
variadic_type_parameter_declaration""".split()  # noqa: SIM905
"""The parents that declare a name without a declarator."""
_LIKE_A_DECLARATOR = """comma_expression:left comma_expression:right assignment_expression:left
pointer_expression:argument parenthesized_expression: subscript_expression:argument
call_expression:function argument_list: initializer_list: parameter_list:
parameter_declaration:type""".split()  # noqa: SIM905
"""The steps from a statement to a name that it may declare, as `T (*a)[3];` does."""

_PUNCTUATION = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}
_SEGMENT = re.compile(r"[^;{}]+")
_WORD = r"[^\W\d]\w*+"
_MEMBER_OF = r"(?<!\.)\.|(?<![-\s)&])(?<!const)(?<!noexcept)(?<!mutable)->"
# In `return ::name`, the keyword is no qualifier.
_KEYWORD = rf"(?=\w++\s++::)(?:{'|'.join(sorted(KEYWORDS))}|co_\w+|and|or|not)\b"
_NAME = re.compile(
    rf"\d[\w.']*+|{_KEYWORD}|(?P<dot>(?:{_MEMBER_OF})\s*+)?+"
    rf"(?P<name>(?:::\s*+)?+(?P<first>{_WORD})(?:\s*+::\s*+{_WORD})*+)"
)
_TEST_NAME = re.compile(
    r"\b((?:TYPED_)?TEST(?:_[FP])?|BOOST_AUTO_TEST_\w+)\s*\((?:\s*\w+\s*,)?\s*$"
)
"""In `TEST(Reader, Empty)` the words only name a test."""
_OPERATOR = re.compile(r"\s*+(?:[*&]|->|\.\w)")
"""No name that is being declared stands before one of these."""
_FIRST_WORD = re.compile(r"\w|$")
_INTRODUCED = re.compile(r"\b(?:using|namespace)\s+(?:typename\s+)?$")


class Mention(NamedTuple):
    """One occurrence of a name."""

    name: str
    position: int
    role: Role
    scope: Scope
    reach: range = range(0)
    """Where it hides, or may hide, other meanings of the name. Empty at namespace scope."""
    is_type: bool = False
    """It declares a type, or is looked up among types alone, as in `struct a` and `a::b`."""
    requirement: TypeRequirement = TypeRequirement("perhaps")
    is_call: bool = False
    argument_of: str | None = None


class _Calls(NamedTuple):
    """How the calls around a node bear on the names in it."""

    may_declare: bool = False
    macro: str | None = None
    """The innermost macro that may misuse its arguments."""


def mentions(
    code: str,
    outline: BraceOutline,
    words: Set[str] | None,
    callees: "Callees",
    *,
    bare: bool = False,
) -> Iterator[Mention]:
    """The names that hold one of `words`, or all. With `bare`, only those without a `::`."""
    names: dict[int, tuple[str, bool]] = {}
    if words is not None and not words:
        return
    spaced = code.translate(_PUNCTUATION)
    for segment in _SEGMENT.finditer(code):
        if words is not None and words.isdisjoint(spaced[segment.start() : segment.end()].split()):
            continue
        for found in _NAME.finditer(code, *segment.span()):
            if (name := found["name"]) is None or name in KEYWORDS or (bare and ":" in name):
                continue
            name = "".join(name.split())
            if words is None or not words.isdisjoint(name.split("::")):
                is_call = code[found.end() : found.end() + 80].lstrip().startswith("(")
                if found["dot"] and ":" not in name:
                    yield Mention(name, found.start("first"), "member", Scope(()), is_call=is_call)
                else:
                    names[found.start("first")] = name, is_call
    positions = list(names)
    for excerpt in outline.excerpts(positions):
        reader = None if excerpt.is_namespace_head else _Reader(excerpt, outline, callees)
        end = excerpt.start + len(excerpt.text)
        for position in positions[
            bisect_left(positions, excerpt.start) : bisect_left(positions, end)
        ]:
            name, is_call = names[position]
            mention = Mention(name, position, "unsure", Scope(excerpt.namespace), is_call=is_call)
            if reader:
                yield reader.explained(mention)
            else:
                is_opened = _INTRODUCED.search(code, max(position - 80, 0), position)
                yield mention._replace(role="namespace" if is_opened else "unexplained")


class _Reader(Tree):
    """Gives each name in one excerpt its role."""

    def __init__(self, excerpt: CodeExcerpt, outline: BraceOutline, callees: "Callees") -> None:
        super().__init__(excerpt._replace(text=callees.undecorated(excerpt.text)), outline)
        self._callees, self.original = callees, excerpt.text
        self._calls = {self.root: _Calls()}

    def explained(self, mention: Mention) -> Mention:
        at, is_plain = mention.position - self.offset, "::" not in mention.name
        leaf = self.leaf_at(at)
        scope, calls = leaf.scope, self._calls[leaf.name]
        mention = mention._replace(scope=scope, argument_of=calls.macro)
        test = (
            _TEST_NAME.search(self.original, max(at - 200, 0), at) if not scope.is_local else None
        )
        if test and not self._callees.is_macro(test[1]):
            return mention._replace(role="member")
        is_word = leaf.node.start_byte == at and leaf.type.endswith(("identifier", "tive_type"))
        if is_word and leaf.is_sound:
            if _is_member(leaf, is_plain=is_plain):
                return mention._replace(role="member")
            is_whole = leaf.name is leaf
            if is_whole and (declared := self._declared(leaf, mention)):
                return declared
            is_ambiguous = is_whole and calls.may_declare and self._may_be_declared(leaf, mention)
            if (not is_whole or _refers(leaf)) and not is_ambiguous:
                is_tag = leaf.name.parent.type in TAGS and leaf.name.field == "name"
                written = mention.name.removeprefix("::").count("::") + 1
                goes_on = not is_whole and len(self.parts(leaf.name.node)) > written
                return mention._replace(
                    role="unsure" if calls.macro else "reference",
                    is_type=is_tag or goes_on or not is_plain,
                    requirement=DEFINITION if goes_on else requirement_of(leaf.name, self),
                )
        is_operand = _OPERATOR.match(self.original, at + len(mention.name))
        if is_operand or self._callees.is_constant(mention.name):
            return mention
        if not is_plain and not _INTRODUCED.search(self.text, max(at - 80, 0), at):
            return mention
        start = scope.extent.start if scope.is_class else self.offset + leaf.statement
        reach = range(start, scope.extent.stop) if scope.is_local else range(0)
        return mention._replace(role="unexplained", reach=reach)

    def _declared(self, leaf: Step, mention: Mention) -> Mention | None:
        """If a declarator or a keyword introduces the name, the mention that says so."""
        field, owner, scope = leaf.holder.field, leaf.holder.parent, leaf.scope
        start, is_type = leaf.node.start_byte, True
        if field == "declarator":
            is_type = owner.type == "type_definition"
            tag = owner.child("type")
            if self.is_macro_head(owner):
                is_macro = looks_like_macro(mention.name)
                return mention._replace(role="reference" if is_macro else "unexplained")
            is_tag = tag and tag.type in TAGS and self.of(tag).split()[1:] == [mention.name]
            if is_type and is_tag and leaf.holder is leaf:
                # After `typedef struct item item;` the word means `struct item`.
                return mention._replace(role="forward")
            if owner.type == "for_range_loop":
                start = owner.node.children[-1].start_byte
        elif owner.type in _NAMING and field in ("name", "left", ""):
            start = owner.node.end_byte
        elif owner.type == "parameter_declaration" and owner.node.child_count == 1:
            if owner.parent.parent.holder.parent.type != "function_definition":
                return None
            # In old C, `int f(a) {` names a parameter and no type.
            return self._parameter(owner, mention)._replace(role="unexplained")
        elif field == "name" and owner.type == "namespace_alias_definition":
            return mention._replace(role="namespace")
        elif field != "name" or owner.type not in TAGS:
            return None
        elif not owner.child("body"):
            is_alone = owner.field != "type" or not owner.parent.declarators
            is_alone &= owner.parent.type not in ("type_descriptor", "parameter_declaration")
            return mention._replace(role="forward") if is_alone else None
        mention = mention._replace(role="declared", is_type=is_type)
        if "parameter" in owner.type:
            return self._parameter(owner, mention)
        if owner.parent.type == "friend_declaration":
            return mention._replace(scope=Scope(scope.path[:-1]))
        if scope.is_class or not scope.is_local:
            return mention._replace(reach=scope.extent)
        return mention._replace(reach=range(self.offset + start, scope.extent.stop))

    def _parameter(self, parameter: Step, mention: Mention) -> Mention:
        """A parameter lasts to the end of its function, template or prototype."""
        if parameter.parent.type == "template_template_parameter_declaration":
            parameter = parameter.parent
        owner = parameter.parent.parent
        outer = owner.holder.parent
        if self._calls[parameter].may_declare:
            return mention._replace(role="unexplained")
        if outer.type in ("function_definition", "lambda_expression"):
            owner = outer if owner.holder.field == "declarator" else owner
        elif outer.type == "declaration" and outer.scope.is_local and owner.holder is owner:
            return mention._replace(role="unsure")  # `T a(b * c);` hardly declares a function.
        scope = mention.scope._replace(is_class=False, is_local=True)
        return mention._replace(
            scope=scope, reach=self.span(parameter.node.end_byte - 1, owner.node)
        )

    def _may_be_declared(self, leaf: Step, mention: Mention) -> bool:
        """Only lookup tells the call `f(a);` from the declaration `T (a);`."""
        first = _FIRST_WORD.search(self.text, leaf.statement)
        is_first = first is not None and first.start() == leaf.node.start_byte
        is_clear = is_first or self._callees.is_constant(mention.name)
        return bool(self._calls[leaf].macro) or not is_clear

    def _enter(self, parent: Step, node: "Node", index: int) -> Step:
        step = super()._enter(parent, node, index)
        calls = self._calls[parent]
        if step.type in ("argument_list", "parameter_list"):
            calls = self._in_arguments(step, calls)
        elif step.type in ("attribute_specifier", "ms_declspec_modifier"):
            calls = calls._replace(macro=node.children[0].type)
        elif calls.may_declare:
            calls = calls if _is_like_a_declarator(step) else calls._replace(may_declare=False)
        elif parent.type == "expression_statement" or (
            parent.type in ("for_statement", "condition_clause")
            and step.field in ("initializer", "value")
            and step.type in ("assignment_expression", "call_expression", "comma_expression")
        ):
            calls, step.statement = calls._replace(may_declare=True), node.start_byte
        self._calls[step] = calls
        return step

    def _in_arguments(self, arguments: Step, calls: _Calls) -> _Calls:
        call = arguments.parent
        callee = call.node.children[0]
        is_named = callee.type.endswith(("identifier", "_type", "template_function"))
        word = self.parts(callee)[-1] if is_named else ""
        is_macro = is_named and not callee.child_count and self._callees.may_misuse_arguments(word)
        if call.type == "function_declarator":  # `TEST(Suite, a) {` or `int PREFIX(a);`
            is_macro &= not call.scope.path or word != call.scope.path[-1]
            is_macro |= self.is_macro_head(call.holder.parent) and is_named
            return _Calls(is_macro, word if is_macro else calls.macro)
        if call.type != "call_expression" or not is_named:
            return calls._replace(may_declare=False)
        is_macro |= calls.may_declare and not call.scope.is_local
        may_be_a_type = (
            calls.may_declare
            and arguments.node.named_child_count == 1
            and call.parent.type != "condition_clause"
            and not self._callees.is_function(word)
        )
        return _Calls(
            calls.may_declare and (is_macro or may_be_a_type), word if is_macro else calls.macro
        )


def _is_like_a_declarator(step: Step) -> bool:
    parent = step.parent
    if parent.type == "binary_expression" and step.field == "right":
        left, operator = parent.node.children[:2]
        # `a * b` and `a < b > c` are declarations if `a` is a type or a template.
        is_angle = operator.type in (">", ">>") and left.type == "binary_expression"
        is_name = left.type.endswith(("identifier", "template_function"))
        return is_angle or (is_name and operator.type in ("*", "&", "&&"))
    return f"{parent.type}:{step.field}" in _LIKE_A_DECLARATOR


def _is_member(leaf: Step, *, is_plain: bool) -> bool:
    """`a.x`, `A<int>::x`, `: x(1)`, `~x()` and a label are looked up in no scope around them."""
    step = leaf
    while step is not leaf.name:
        is_last = step.parent.type == "qualified_identifier" and step.field != "scope"
        if is_last and step.parent.child("scope"):
            return True
        step = step.parent
    return is_plain and (
        step.field in ("field", "member", "label", "designator")
        or step.parent.type in ("field_initializer", "field_designator", "destructor_name")
    )


def _refers(leaf: Step) -> bool:
    owner = leaf.parent.type
    if owner == "sized_type_specifier":  # In `unsigned a UNUSED;`, `a` passes for a type.
        return False
    return (
        owner.endswith("_expression") or owner in (*_REFERRING, *TAGS) or leaf.field in _REFERRING
    )
