"""Decides whether code loses a name. `diff`, `keeps-providing`, `cut` and `upgrade` all ask here.

A loss is certain only on strong evidence: the name was surely declared, and nothing that is now
within reach could declare it. Any other loss carries a doubt. Class members, single overloads and a
change of kind, as from a macro to an alias, are not seen here.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.symbols.provides import Provided, Provision, owner_of
from crawler.model.external_headers import is_platform_header
from crawler.model.names import Declaration

_RESERVED = re.compile(r"_[_A-Z]")
"""The start of a name that is reserved for the compiler and the standard library."""
_CAMEL_CASE = re.compile(r"_*[a-z]+[A-Z]")
"""The start of a name like `parseFile`, which no system header would declare."""


class Loss(NamedTuple):
    """A name that some includes provided, and no longer surely do."""

    name: str
    only_definition: bool
    """Whether only the definition is lost, so that a forward declaration is left."""
    before: Provision
    """How the old includes provided the name."""
    after: Provision
    """How the new includes provide the name, if they do at all."""
    doubt: Doubt | None
    """Why the loss is uncertain, or None if code that uses the name surely stops compiling."""


def find_loss(
    old: Provided, new: Provided, name: str, *, needs_definition: bool = True
) -> Loss | None:
    """Return how `name` is lost from `old` to `new`, or None if `new` provides it just as well.

    Without `needs_definition`, a forward declaration is enough.
    """
    passes = (False, True) if needs_definition else (False,)
    for defined in passes:
        before, after = old.find(name, defined=defined), new.find(name, defined=defined)
        if before.declaration is None:
            continue
        # `struct Tag *p;` may declare the tag, but surely does not define it.
        if needs_definition and after.doubt and after.doubt.kind == "elaborated":
            continue
        if _is_worse(before, after):
            doubt = (
                after.doubt
                or _doubt_about_old_declaration(old, name, before.doubt)
                or next(_other_suppliers(old, new, name, before.declaration), None)
            )
            return Loss(name, defined, before, after, doubt)
    return None


def _is_worse(before: Provision, after: Provision) -> bool:
    """Whether a name is provided less surely than before.

    A name that was under an `#if` is no worse off as long as the condition stays the same.
    """
    if after.answer == "sure":
        return False
    if before.doubt is None or after.doubt is None or after.declaration is None:
        return True
    return before.doubt.condition != after.doubt.condition


def _doubt_about_old_declaration(old: Provided, name: str, doubt: Doubt | None) -> Doubt | None:
    """Return the old version's `doubt` about `name`, unless it has no bearing on the loss.

    Code that used one of the library's own names must have met the `#if` around that name. Any
    other name under an `#if` may be a fallback for systems that lack it.
    """
    is_condition = doubt is not None and doubt.kind in ("conditional", "declared_if")
    if is_condition and (old.is_own(name) or _CAMEL_CASE.match(name)):
        return None
    return doubt


def _other_suppliers(
    old: Provided, new: Provided, name: str, declaration: Declaration
) -> Iterator[Doubt]:
    """Yield a doubt for whatever could supply a name that the library no longer declares.

    `declaration` is the old version's declaration of `name`.
    """
    scope = name
    while scope := scope.rpartition("::")[0]:
        old_scope = old.find(scope).declaration
        if not old_scope or old_scope.kind != "namespace":
            continue
        for path, new_scope in new.places(scope):
            if not new_scope.kind.startswith("namespace"):  # `namespace a` became `struct a`.
                yield Doubt("member", path, new_scope.name)

    is_namespace = declaration.kind == "namespace"
    is_own = not is_namespace and old.is_own(name)  # Anyone may open a namespace.
    is_camel_case = _CAMEL_CASE.match(name) is not None
    if _RESERVED.match(name) and not (is_own or is_camel_case):
        yield Doubt("reserved", "")

    # A type is defined only once, so a header that was included beside its definition has none.
    is_type = declaration.kind in ("class", "enum", "enumerator")
    is_unique = is_type and not (declaration.forward or declaration.condition)
    could_be_system_name = not is_namespace and "::" not in name and not is_camel_case
    old_headers = set(old.possible_externals)
    old_libraries = set(map(owner_of, old_headers))
    for header in new.possible_externals:
        could_declare = not is_own and not (is_unique and header in old_headers)
        if is_platform_header(header):
            could_declare = could_declare and could_be_system_name
        elif owner_of(header) not in old_libraries:
            could_declare = True  # Part of the library may have become a library of its own.
        if could_declare:
            yield new.doubt_about_external(header)
