"""The C and C++ names that the files of one version declare and use, as read from their listings.

`Names` holds a `FileNames` for each file, which in turn holds the other records. The cache stores
them as MessagePack, most of them by position, so the order of their fields is a stored format.
"""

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
UNNAMED_KINDS: frozenset[Kind] = frozenset(
    {"using_directive", "operator", "specialisation", "members"}
)
"""The kinds of declaration that code uses without spelling a name, as `a + b` uses an operator."""

SignatureKind = Literal[
    "namespace", "class", "enum", "enumerator", "function", "variable", "alias", "using"
]


class Declaration(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Something that a file declares at namespace scope, or a macro that it leaves defined."""

    name: str
    """The qualified name, as in `fmt::join`, without inline or unnamed namespaces.

    A using-directive has the name of the namespace that contains it, and a specialisation the name
    of its template. `members` has the name of a class whose members are defined outside its body.
    """
    kind: Kind
    line: int
    forward: bool = False
    """Whether this is a forward declaration of a class or an enum."""
    condition: str | None = None
    """The condition of the enclosing `#if`, unless it always holds."""
    taken: bool = True
    """Whether the `#if` branch is known to be taken when none of the library's options is set."""
    target: str | None = None
    """The qualified name that an alias, a using-declaration or a using-directive refers to."""
    operands: tuple[str, ...] = ()
    """The unqualified names in an operator's parameters or a specialisation's arguments."""
    body: str | None = None
    """A macro's replacement text, or None if the text depends on the platform."""
    parameters: tuple[str, ...] | None = None
    """The parameters of a function-like macro."""


class Signature(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A declaration that users can name, in any scope, reduced to what their code depends on."""

    name: str
    """The qualified name, as in `lib::View::draw`."""
    kind: SignatureKind
    text: str
    """The declaration as it is written, on one line and without its body."""
    hint: str | None = None
    """The deprecation message."""
    template: str = ""
    """The template head, such as `template <typename, int>`, without defaulted parameters."""
    type: str = ""
    """A function's return type, a variable's type, or the type that an alias stands for."""
    parameters: tuple[str, ...] = ()
    defaults: tuple[str, ...] = ()
    """The default arguments, which belong to the last parameters."""
    bases: tuple[str, ...] = ()
    """A class's public base classes."""
    qualifiers: tuple[str, ...] = ()
    """Words such as `virtual`, `const`, `= 0`, and the `class` of `enum class`."""


class Deprecation(msgspec.Struct, frozen=True, array_like=True):
    """A directive by which a header warns against being included."""

    line: int
    message: str
    fatal: bool = False
    """Whether the directive is `#error`."""
    condition: str | None = None
    taken: bool = True
    """Whether the `#if` branch is known to be taken when none of the library's options is set."""
    is_note: bool = False
    """Whether the directive is `#pragma message`, which stops no build, even under `-Werror`."""


class Unparsed(msgspec.Struct, frozen=True, array_like=True):
    """Code that may declare more than the parser could read, such as a call of an unknown macro."""

    line: int
    scope: str
    """The namespace that contains whatever the code declares, directly or not."""
    words: tuple[str, ...]
    """The identifiers in the code, any of which it may declare."""
    pastes: bool = False
    """Whether the code calls a macro, which may paste the `words` into longer names."""
    elaborated: bool = False
    """Whether the code says `struct Tag *`, which forward-declares the tag if nothing has yet."""
    only_in_c: bool = False
    """Whether the `words` are tags and enumerators nested in a struct, which only C makes global.
    """
    pattern: str | None = None
    """In place of `words`, a regular expression for the names that may be declared in `scope`.

    For example, `using namespace outside;` may declare any name at all.
    """

    def may_declare(self, name: str) -> bool:
        """Whether the code may declare the qualified name `name`."""
        if self.scope and not name.startswith(f"{self.scope}::"):
            return False
        if self.pattern is not None:
            return bool(re.fullmatch(self.pattern, name[len(self.scope) :].removeprefix("::")))
        last = unqualified(name)
        return any(word in last for word in self.words) if self.pastes else last in self.words


class FileNames(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one file declares and uses, and how it behaves when it is included."""

    declarations: tuple[Declaration, ...] = ()
    uses: tuple[str, ...] = ()
    """The library's and the standard's names that the file uses, qualified and sorted."""
    needs_definition: tuple[str, ...] = ()
    """The names in `uses` for which a forward declaration is not enough."""
    undefines: tuple[str, ...] = ()
    """The macros of other files that this file removes with `#undef`."""
    deprecation: Deprecation | None = None
    unparsed: tuple[Unparsed, ...] = ()
    refuses_alone: bool = False
    """Whether the file cannot be included by itself.

    It either has an `#error`, or is a fragment that another file includes between braces.
    """
    taken_includes: tuple[int, ...] = ()
    """The lines of the includes under an `#if` that is known to be taken."""
    optional_includes: tuple[int, ...] = ()
    """The lines of the includes under an `#if` that is taken only if an option is set."""
    detours: tuple[int, ...] = ()
    """The lines of the includes in an `#ifndef X` branch that only includes another header.

    The other header defines X and includes this file again, which then gives its real content.
    """
    shortcuts: tuple[int, ...] = ()
    """The lines that include a header with `detours` after defining its X, and so skip the detour.
    """
    has_only_hooks: bool = False
    """Whether the file has `#include MACRO` only under options that name a header of the user's."""
    is_unguarded: bool = False
    """Whether the file has neither an include guard nor `#pragma once`."""
    interface: tuple[Signature, ...] | None = None
    """A header's declarations with its classes' members, or None if they were not read."""


_NO_NAMES = FileNames()


class Names(msgspec.Struct, frozen=True):
    """The names of one version, for each file whose listing was read."""

    files: dict[str, FileNames]
    inline_namespaces: tuple[str, ...] = ()
    """Qualified inline namespaces, such as `fmt::v11`. Names omit them; users may spell them."""

    def of(self, path: str) -> FileNames:
        """Return the names of a file, which are empty if its listing was not read."""
        return self.files.get(path, _NO_NAMES)

    def __repr__(self) -> str:
        return f"<Names of {len(self.files)} files>"


def unqualified(name: str) -> str:
    """Return the last part of a qualified name: `join` for `fmt::join`."""
    return name.rpartition("::")[2]
