"""Whether code loses a name. `diff`, `keeps-providing`, `cut` and `upgrade` all ask here.

A loss is certain only on strong evidence: the name was surely declared, and nothing that is now
within reach could declare it. Whatever else is lost carries a doubt.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.symbols.provides import Provided, Provision, owner_of
from crawler.model.external_headers import is_platform_header
from crawler.model.names import Declaration


class Loss(NamedTuple):
    """A name that some includes provided, and no longer surely do."""

    name: str
    only_definition: bool
    """A forward declaration is left."""
    was: Provision
    now: Provision
    doubt: Doubt | None
    """None if code that uses the name surely stops compiling."""


_RESERVED = re.compile(r"_[_A-Z]")
_CAMEL_CASE = re.compile(r"_*[a-z]+[A-Z]")
"""No system header spells a name like `parseFile`."""


def lost(old: Provided, new: Provided, name: str, *, needs_definition: bool = True) -> Loss | None:
    """None if `new` provides `name` as well as `old` did.

    Without `needs_definition`, a forward declaration will do.
    """
    for defined in (False, True) if needs_definition else (False,):
        was, now = old.find(name, defined=defined), new.find(name, defined=defined)
        if was.declaration is None:
            continue
        # `struct Tag *p;` may declare the tag, but surely does not define it.
        if needs_definition and now.doubt and now.doubt.kind == "elaborated":
            continue
        if _is_worse(was, now):
            others = _other_sources(old, new, name, was.declaration)
            doubt = now.doubt or _of_old_source(old, name, was.doubt) or next(others, None)
            return Loss(name, defined, was, now, doubt)
    return None


def _is_worse(was: Provision, now: Provision) -> bool:
    """A name that was under an `#if` is no worse off while the condition stays the same."""
    if now.answer == "sure":
        return False
    if was.doubt is None or now.doubt is None or now.declaration is None:
        return True
    return was.doubt.condition != now.doubt.condition


def _of_old_source(old: Provided, name: str, doubt: Doubt | None) -> Doubt | None:
    """Code that used one of the library's own names met the `#if` around it.

    Any other name under an `#if` may be a stand-in, for systems that lack it.
    """
    is_condition = doubt and doubt.kind in ("conditional", "declared_if")
    return None if is_condition and (old.is_own(name) or _CAMEL_CASE.match(name)) else doubt


def _other_sources(old: Provided, new: Provided, name: str, was: Declaration) -> Iterator[Doubt]:
    """What could supply a name that the library's own text no longer declares."""
    scope = name
    while scope := scope.rpartition("::")[0]:
        before = old.find(scope).declaration
        for path, found in new.places(scope) if before and before.kind == "namespace" else ():
            if not found.kind.startswith("namespace"):  # `namespace a {}` became `struct a {}`.
                yield Doubt("member", path, found.name)

    is_own = was.kind != "namespace" and old.is_own(name)  # Anyone may open a namespace.
    if _RESERVED.match(name) and not (is_own or _CAMEL_CASE.match(name)):
        yield Doubt("reserved", "")
    # A type is defined only once, so a header that stood beside its definition has none.
    is_unique = was.kind in ("class", "enum", "enumerator") and not (was.forward or was.condition)
    known = set(old.possible_externals)
    known_libraries = set(map(owner_of, known))
    for header in new.possible_externals:
        could_have_it = not is_own and not (is_unique and header in known)
        if is_platform_header(header):
            could_have_it &= (
                was.kind != "namespace" and "::" not in name and not _CAMEL_CASE.match(name)
            )
        else:  # Part of the library may have become a library of its own.
            could_have_it |= owner_of(header) not in known_libraries
        if could_have_it:
            yield new.doubt_about_external(header)
