"""Reads the names of a whole library from the text of its files."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol, TypeVar

import msgspec
from msgspec.structs import replace

from crawler.cpp.declarations import FileRead, read_file
from crawler.cpp.preprocess import Preprocessor
from crawler.cpp.signatures import read_interface
from crawler.cpp.statements import any_member
from crawler.cpp.uses import NAMESPACES, REDIRECTS, LibraryUses, Lookup, outward
from crawler.model.names import Declaration, FileNames, Names
from crawler.model.paths import is_source_file

T = TypeVar("T")

_DEFINITIONS = ("class", "enum", "function", "variable", "alias")
_STANDARD_NAME = "[a-z0-9_:]+"


class Spread(Protocol):
    """Does some work on shares of the paths in `sizes`, perhaps in other processes."""

    def __call__(
        self, work: Callable[[list[str]], dict[str, T]], sizes: Mapping[str, int]
    ) -> dict[str, T]: ...


def in_one_share(
    work: Callable[[list[str]], dict[str, T]], sizes: Mapping[str, int]
) -> dict[str, T]:
    return work(list(sizes))


def read_names(texts: Mapping[str, str], spread: Spread = in_one_share) -> Names:
    """What each file declares and uses. `texts` holds each file's text by its path."""
    sizes = {path: len(texts[path]) for path in sorted(texts)}
    names = _joined(spread(partial(_read_files, texts), sizes))
    encoded = spread(partial(_read_uses, msgspec.msgpack.encode(names), texts), sizes)
    files = {path: msgspec.msgpack.decode(encoded[path], type=FileNames) for path in names.files}
    return replace(names, files=files)


def read_declarations(texts: Mapping[str, str]) -> Names:
    """As `read_names`, but without the uses and the interfaces."""
    return _joined(_read_files(texts, sorted(texts)))


def _read_files(texts: Mapping[str, str], paths: list[str]) -> dict[str, bytes]:
    """Each file's `FileRead`, encoded, which is quick to pass between processes."""
    library = Preprocessor(texts)
    return {path: msgspec.msgpack.encode(read_file(library.file(path), library)) for path in paths}


def _read_uses(names: bytes, texts: Mapping[str, str], paths: list[str]) -> dict[str, bytes]:
    """Each file's `FileNames`, encoded, with all that takes the other files' names to read."""
    library = msgspec.msgpack.decode(names, type=Names)
    uses, inline = LibraryUses(library), set(library.inline_namespaces)
    files = {}
    for path in paths:
        file = uses.added_to(path, texts[path])
        if not is_source_file(path):
            found = read_interface(texts[path], uses.scopes)
            flat = found and tuple(replace(s, name=_without_inline(s.name, inline)) for s in found)
            file = replace(file, interface=flat)
        files[path] = msgspec.msgpack.encode(file)
    return files


def _joined(encoded: Mapping[str, bytes]) -> Names:
    """Join the files, and settle what needs all of them: inline namespaces, fragments, targets."""
    read = {path: msgspec.msgpack.decode(encoded[path], type=FileRead) for path in encoded}
    inline = {name for file in read.values() for name in file.inline_namespaces}
    inline |= {_without_inline(name, inline) for name in inline}
    files = {path: _flattened(file.names, inline) for path, file in read.items()}
    for path in _fragments(read):
        macros = tuple(found for found in files[path].declarations if found.kind == "macro")
        files[path] = replace(files[path], declarations=macros, unparsed=(), refuses_alone=True)
    names = Names(files, tuple(sorted(inline)))
    lookup, own = Lookup(names), _own_namespaces(names)
    return replace(names, files={path: _resolved(files[path], lookup, own) for path in files})


def _flattened(file: FileNames, inline: set[str]) -> FileNames:
    """The file with inline namespaces left out of its names, even if reopened without `inline`."""
    if not inline:
        return file
    declarations = (replace(d, name=_without_inline(d.name, inline)) for d in file.declarations)
    scopes = (_without_inline(f"{part.scope}::", inline)[:-2] for part in file.unparsed)
    unparsed = (replace(part, scope=s) for part, s in zip(file.unparsed, scopes, strict=True))
    return replace(file, declarations=tuple(declarations), unparsed=tuple(unparsed))


def _without_inline(name: str, inline: set[str]) -> str:
    *parts, last = name.split("::")
    prefix = ""
    for part in parts:
        prefix += "" if prefix + part in inline else f"{part}::"
    return prefix + last


def _own_namespaces(names: Names) -> set[str]:
    """The headers' namespaces, less those that hold only forward declarations of others' types."""
    headers = (file for path, file in names.files.items() if not is_source_file(path))
    found = [declaration for file in headers for declaration in file.declarations]
    types = [(d.name.rpartition("::")[0], d.forward) for d in found if d.kind in _DEFINITIONS]
    defining = {outer for scope, forward in set(types) if not forward for outer in outward(scope)}
    borrowed = {outer for scope, _ in set(types) for outer in outward(scope)} - defining
    return {d.name for d in found if d.kind in NAMESPACES and f"{d.name}::" not in borrowed}


def _resolved(file: FileNames, lookup: Lookup, own: set[str]) -> FileNames:
    """The file with qualified targets, and a doubt for each namespace that it takes names from.

    `using namespace n;` and `namespace a = n;` may supply any name if `n` is not the library's, or
    if the library has several that it could mean.
    """
    declarations = tuple(_qualified(found, lookup) for found in file.declarations)
    opened = {found.name for found in declarations if found.kind == "namespace"}
    unparsed = list(file.unparsed)
    for spelled, found in zip(file.declarations, declarations, strict=True):
        if found.kind in REDIRECTS and (target := found.target):
            meanings = {f"{outer}{spelled.target}" for outer in outward(found.name)} - {found.name}
            is_ambiguous = len(meanings & own) > 1 and target not in opened
            if target.partition("::")[0] == "std":
                unparsed.append(any_member(found.line, found.name, _STANDARD_NAME))
            elif is_ambiguous or own.isdisjoint(lookup.spellings(target)):
                unparsed.append(any_member(found.line, found.name))
    return replace(file, declarations=declarations, unparsed=tuple(unparsed))


def _fragments(read: Mapping[str, FileRead]) -> set[str]:
    """The files that are only ever included within braces, and so are parts of others."""
    within = {path for file in read.values() for path in file.fragments}
    plain = {
        target
        for path in read.keys() - within
        for target in read[path].includes - read[path].fragments
    }
    return within - plain


def _qualified(declaration: Declaration, lookup: Lookup) -> Declaration:
    if declaration.target is None:
        return declaration
    is_directive = declaration.kind == "using_directive"
    scope = declaration.name if is_directive else declaration.name.rpartition("::")[0]
    target = lookup.qualify(declaration.target, scope)
    if target == declaration.name and declaration.kind != "alias":  # It means an outer namesake.
        target = lookup.qualify(declaration.target, scope.rpartition("::")[0])
    return replace(declaration, target=target)
