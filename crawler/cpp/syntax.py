"""Asks tree-sitter what the head of one statement declares."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from crawler.cpp.heads import CLASS_KEYS, Head, is_attribute_macro
from crawler.cpp.tokens import is_name, looks_like_macro
from crawler.model.names import Kind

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
