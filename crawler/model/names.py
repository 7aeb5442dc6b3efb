"""What the files of one version declare and use, as read from their listings."""

import re
from typing import Literal

import msgspec

Kind = Literal[
    "class",
    "enum",
    "enumerator",
    "function",
    "variable",
    "alias",
    "concept",
    "using",
    "macro",
    "namespace",
    "namespace_alias",
    "using_directive",
    "operator",
    "specialisation",
    "members",
]
UNNAMED: frozenset[Kind] = frozenset({"using_directive", "operator", "specialisation", "members"})
"""Kinds that code uses without spelling a name, as `a + b` uses an operator."""


class Declaration(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Something that a file declares at namespace scope, or a macro that it leaves defined."""

    name: str
    """Qualified, as in `fmt::join`, without inline or unnamed namespaces.

    A using-directive bears the name of the namespace that it stands in, a specialisation that of
    its template, and `members` that of the class whose members are defined outside it.
    """
    kind: Kind
    line: int
    forward: bool = False
    """A class or enum that is declared here without its body."""
    condition: str | None = None
    """The `#if` around it, unless that always holds."""
    taken: bool = True
    """Whether the branch is known to be taken while none of the library's options is set."""
    target: str | None = None
    """The qualified name that an alias, a using-declaration or a using-directive refers to."""
    operands: tuple[str, ...] = ()
    """The unqualified names in an operator's parameters or a specialisation's arguments."""
    body: str | None = None
    """A macro's replacement. None if that depends on the platform."""
    parameters: tuple[str, ...] | None = None
    """Those of a function-like macro."""


SignatureKind = Literal[
    "namespace", "class", "enum", "enumerator", "function", "variable", "alias", "using"
]


class Signature(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A declaration that users can name, in any scope, reduced to what they depend on."""

    name: str
    """Qualified, as in `lib::View::draw`."""
    kind: SignatureKind
    text: str
    """As it is written, on one line and without its body."""
    hint: str | None = None
    """Its deprecation message."""
    template: str = ""
    """Such as `template <typename, int>`, without the parameters that have a default."""
    type: str = ""
    """A function's result, a variable's type, or what an alias stands for."""
    parameters: tuple[str, ...] = ()
    defaults: tuple[str, ...] = ()
    """Those of the last parameters."""
    bases: tuple[str, ...] = ()
    """The public ones."""
    qualifiers: tuple[str, ...] = ()
    """Such as `virtual`, `const`, `= 0`, and the `class` of `enum class`."""


class Deprecation(msgspec.Struct, frozen=True, array_like=True):
    """A header's own warning against including it."""

    line: int
    message: str
    fatal: bool = False
    """It is an `#error`."""
    condition: str | None = None
    taken: bool = True
    is_note: bool = False
    """It is a `#pragma message`, which stops no build, even under `-Werror`."""


class Unparsed(msgspec.Struct, frozen=True, array_like=True):
    """Text that may declare more than was read from it, such as the call of an unknown macro."""

    line: int
    scope: str
    """What it declares is in this namespace, or in one nested in it."""
    words: tuple[str, ...]
    pastes: bool = False
    """It calls a macro, which may paste its words into longer names."""
    elaborated: bool = False
    """It says `struct Tag *`, which forward-declares the tag if nothing has yet."""
    only_in_c: bool = False
    """The words are tags and enumerators nested in a struct, which C makes global."""
    pattern: str | None = None
    """In place of words, a regular expression for what it may declare within `scope`.

    `using namespace outside;` may declare any name at all.
    """

    def may_declare(self, name: str) -> bool:
        if self.scope and not name.startswith(f"{self.scope}::"):
            return False
        if self.pattern is not None:
            return bool(re.fullmatch(self.pattern, name[len(self.scope) :].removeprefix("::")))
        last = unqualified(name)
        return any(word in last for word in self.words) if self.pastes else last in self.words


class FileNames(msgspec.Struct, frozen=True, omit_defaults=True):
    """The names of one file."""

    declarations: tuple[Declaration, ...] = ()
    uses: tuple[str, ...] = ()
    """The library's and the standard's names that it uses, qualified and sorted."""
    needs_definition: tuple[str, ...] = ()
    """Those of `uses` for which a forward declaration would not do."""
    undefines: tuple[str, ...] = ()
    """Macros of other files that it ends with `#undef`."""
    deprecation: Deprecation | None = None
    unparsed: tuple[Unparsed, ...] = ()
    refuses_alone: bool = False
    """It cannot be included by itself: it has an `#error`, or is part of another's braces."""
    taken_includes: tuple[int, ...] = ()
    """The lines of the includes under an `#if` that is known to be taken."""
    optional_includes: tuple[int, ...] = ()
    """The lines of the includes under an `#if` that is taken only if an option is set."""
    detours: tuple[int, ...] = ()
    """The lines of an `#ifndef X` arm that only includes another header.

    That header defines X and includes this one again, which then gives its real content.
    """
    shortcuts: tuple[int, ...] = ()
    """The lines that include such a header after defining X, and so skip the other header."""
    has_only_hooks: bool = False
    """It has an `#include MACRO`, but only under options that name a header of the user's."""
    is_unguarded: bool = False
    """It has neither an include guard nor `#pragma once`."""
    interface: tuple[Signature, ...] | None = None
    """What a header declares, with its classes' members. None if that was not or cannot be read."""


_NOTHING = FileNames()


class Names(msgspec.Struct, frozen=True):
    """The names of one version, for each file whose listing was read."""

    files: dict[str, FileNames]
    inline_namespaces: tuple[str, ...] = ()
    """Qualified, as in `fmt::v11`. Names leave them out, though users may spell them."""

    def of(self, path: str) -> FileNames:
        """Empty for a file whose listing was not read."""
        return self.files.get(path, _NOTHING)

    def __repr__(self) -> str:
        return f"<Names of {len(self.files)} files>"


def unqualified(name: str) -> str:
    return name.rpartition("::")[2]
