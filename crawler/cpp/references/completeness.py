"""Whether a use of a class needs its definition, or a forward declaration would do."""

from typing import Literal, NamedTuple

from crawler.cpp.references.tree import TAGS, Step, Tree, declarator_parts

Needs = Literal["nothing", "declaration", "perhaps", "definition"]
"""What must be visible. `struct tag *p` needs nothing, since it declares the tag by itself."""


class TypeRequirement(NamedTuple):
    """What a use needs where it stands, and the name through which it may need more later."""

    needs: Needs
    variable: str = ""
    """The `p` of `T *p`."""
    alias: str = ""
    """The `U` of `using U = T`."""
    end: int | None = None
    """Where that name goes out of scope, if it is local."""


DEFINITION = TypeRequirement("definition")


def requirement_of(name: Step, tree: Tree) -> TypeRequirement:
    """`name` is the whole of a name that may be that of a class."""
    is_tag = name.parent.type in TAGS and name.field == "name"
    step = name.parent if is_tag else name
    declares_tag = is_tag and not name.node.child_count and step.type != "enum_specifier"
    least = TypeRequirement("nothing" if declares_tag else "declaration")
    owner, outer = step.parent, step.parent.parent
    end = owner.scope.extent.stop if owner.scope.is_local else None
    if owner.type == "using_declaration":
        return least._replace(alias=tree.parts(name.node)[-1], end=end)
    if owner.type in ("friend_declaration", "namespace_alias_definition"):
        return least
    if step.field != "type":
        is_argument = step.field == "default_type" or owner.type == "template_argument_list"
        return least if is_tag else TypeRequirement("perhaps") if is_argument else DEFINITION
    has_body = bool(owner.child("body"))
    if "parameter" in owner.type or outer.type == "trailing_return_type":
        function = outer.parent.holder.parent if outer.parent.holder.field else outer.parent
        if not function.child("body"):
            return least
        end = tree.offset + function.node.end_byte
    kinds, inner = "", None
    for declarator in owner.declarators:
        kinds, inner = declarator_parts(declarator)
        if "pointer" not in kinds and "reference" not in kinds:
            break
    if outer.type == "alias_declaration":
        return least._replace(alias=tree.of(outer.child("name")), end=end)
    if owner.type == "type_definition":
        return least._replace(alias=tree.of(inner), end=end)
    later = least._replace(variable=tree.of(inner), end=end)
    if "pointer" in kinds or "reference" in kinds:
        return DEFINITION if _is_followed_cast(owner, tree) else later
    storage = [tree.of(c) for c in owner.node.children[:4] if c.type == "storage_class_specifier"]
    if "function" in kinds and not has_body:  # In a block, `T a(b);` most often makes an object.
        return later._replace(needs="perhaps") if owner.scope.is_local else least
    if "extern" in storage and not has_body:
        return later
    is_static_member = "static" in storage and owner.scope.is_class and not has_body
    is_array_parameter = "array" in kinds and "parameter" in owner.type
    if is_static_member or is_array_parameter or outer.type == "template_argument_list":
        return TypeRequirement("perhaps")
    return DEFINITION


def _is_followed_cast(cast_type: Step, tree: Tree) -> bool:
    """`((T *) p)->a` or `static_cast<T &>(p).a`."""
    step = cast_type.parent
    if step.type == "template_argument_list" and tree.of(step.parent.child("name"))[-5:] == "_cast":
        step = step.parent.parent
    elif step.type != "cast_expression":
        return False
    while step.parent.type == "parenthesized_expression":
        step = step.parent
    return step.parent.type == "field_expression"
