"""Reads the names of a whole library from the text of its files.

It takes two passes, each of which can be spread over several processes. The first reads each file's
declarations. The second needs all of those, and reads each file's uses and interface.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol, TypeVar

import msgspec
from msgspec.structs import replace

from crawler.cpp.declarations import FileRead, read_file
from crawler.cpp.preprocess import Preprocessor
from crawler.cpp.signatures import read_interface
from crawler.cpp.statements import any_member
from crawler.cpp.uses import NAMESPACE_KINDS, REDIRECT_KINDS, LibraryUses, Lookup, scope_prefixes
from crawler.model.names import Declaration, FileNames, Names
from crawler.model.paths import is_source_file

T = TypeVar("T")

_DEFINING_KINDS = ("class", "enum", "function", "variable", "alias")
_STANDARD_NAME = "[a-z0-9_:]+"


class Spread(Protocol):
    """Runs `work` on shares of the paths in `sizes`, perhaps in parallel, and joins results."""

    def __call__(
        self, work: Callable[[list[str]], dict[str, T]], sizes: Mapping[str, int]
    ) -> dict[str, T]: ...


def _in_this_process(
    work: Callable[[list[str]], dict[str, T]], sizes: Mapping[str, int]
) -> dict[str, T]:
    return work(list(sizes))


def read_names(texts: Mapping[str, str], spread: Spread = _in_this_process) -> Names:
    """Return what each file declares and uses. `texts` holds each file's text by its path."""
    sizes = {path: len(texts[path]) for path in sorted(texts)}
    names = _joined(spread(partial(_read_declarations_of, texts), sizes))
    encoded = spread(partial(_read_uses_of, msgspec.msgpack.encode(names), texts), sizes)
    files = {path: msgspec.msgpack.decode(encoded[path], type=FileNames) for path in names.files}
    return replace(names, files=files)


def read_declarations(texts: Mapping[str, str]) -> Names:
    """Return what each file declares, without its uses and its interface."""
    return _joined(_read_declarations_of(texts, sorted(texts)))


def _read_declarations_of(texts: Mapping[str, str], paths: list[str]) -> dict[str, bytes]:
    """Return the encoded `FileRead` of each of `paths`. Bytes pass quickly between processes."""
    library = Preprocessor(texts)
    return {path: msgspec.msgpack.encode(read_file(library.file(path), library)) for path in paths}


def _read_uses_of(names: bytes, texts: Mapping[str, str], paths: list[str]) -> dict[str, bytes]:
    """Return the encoded `FileNames` of each of `paths`, with its uses and its interface added.

    `names` is the encoded result of the first pass.
    """
    library = msgspec.msgpack.decode(names, type=Names)
    uses, inline = LibraryUses(library), set(library.inline_namespaces)
    files = {}
    for path in paths:
        file = uses.with_uses(path, texts[path])
        if not is_source_file(path):
            interface = read_interface(texts[path], uses.scopes)
            if interface:
                interface = tuple(
                    replace(signature, name=_without_inline(signature.name, inline))
                    for signature in interface
                )
            file = replace(file, interface=interface)
        files[path] = msgspec.msgpack.encode(file)
    return files


def _joined(encoded: Mapping[str, bytes]) -> Names:
    """Join the files, and work out what needs all: inline namespaces, fragments and targets."""
    read = {path: msgspec.msgpack.decode(encoded[path], type=FileRead) for path in encoded}
    inline = {name for file in read.values() for name in file.inline_namespaces}
    inline |= {_without_inline(name, inline) for name in inline}
    files = {path: _without_inline_namespaces(file.names, inline) for path, file in read.items()}
    for path in _fragments(read):
        macros = tuple(found for found in files[path].declarations if found.kind == "macro")
        files[path] = replace(files[path], declarations=macros, unparsed=(), refuses_alone=True)
    names = Names(files, tuple(sorted(inline)))
    lookup, own = Lookup(names), _own_namespaces(names)
    return replace(
        names, files={path: _with_targets_resolved(files[path], lookup, own) for path in files}
    )


def _without_inline_namespaces(file: FileNames, inline: set[str]) -> FileNames:
    """Drop the inline namespaces from a file's names, even where it reopens one as ordinary."""
    if not inline:
        return file
    declarations = tuple(
        replace(found, name=_without_inline(found.name, inline)) for found in file.declarations
    )
    unparsed = tuple(
        replace(part, scope=_without_inline(f"{part.scope}::", inline).removesuffix("::"))
        for part in file.unparsed
    )
    return replace(file, declarations=declarations, unparsed=unparsed)


def _without_inline(name: str, inline: set[str]) -> str:
    """Return `fmt::join` for `fmt::v11::join`, if `fmt::v11` is among the `inline` namespaces."""
    *parts, last = name.split("::")
    prefix = ""
    for part in parts:
        if prefix + part not in inline:
            prefix += f"{part}::"
    return prefix + last


def _own_namespaces(names: Names) -> set[str]:
    """Return the headers' namespaces, less those that only forward-declare foreign types."""
    headers = (file for path, file in names.files.items() if not is_source_file(path))
    declarations = [found for file in headers for found in file.declarations]
    defining_scopes, forward_scopes = set[str](), set[str]()
    for found in declarations:
        if found.kind in _DEFINING_KINDS:
            scopes = forward_scopes if found.forward else defining_scopes
            scopes.add(found.name.rpartition("::")[0])
    foreign = {prefix for scope in forward_scopes for prefix in scope_prefixes(scope)}
    foreign -= {prefix for scope in defining_scopes for prefix in scope_prefixes(scope)}
    namespaces = {found.name for found in declarations if found.kind in NAMESPACE_KINDS}
    return {name for name in namespaces if f"{name}::" not in foreign}


def _with_targets_resolved(file: FileNames, lookup: Lookup, own: set[str]) -> FileNames:
    """Qualify a file's targets, and add a doubt wherever it takes in unknown names.

    `using namespace n;` and `namespace a = n;` may supply any name if `n` is not among the
    library's `own` namespaces, or if the library has several that it could mean.
    """
    declarations = tuple(_with_qualified_target(found, lookup) for found in file.declarations)
    opened = {found.name for found in declarations if found.kind == "namespace"}
    unparsed = list(file.unparsed)
    for spelled, found in zip(file.declarations, declarations, strict=True):
        if found.kind in REDIRECT_KINDS and (target := found.target):
            meanings = {f"{prefix}{spelled.target}" for prefix in scope_prefixes(found.name)}
            meanings.discard(found.name)
            is_ambiguous = len(meanings & own) > 1 and target not in opened
            if target.partition("::")[0] == "std":
                unparsed.append(any_member(found.line, found.name, _STANDARD_NAME))
            elif is_ambiguous or own.isdisjoint(lookup.spellings(target)):
                unparsed.append(any_member(found.line, found.name))
    return replace(file, declarations=declarations, unparsed=tuple(unparsed))


def _fragments(read: Mapping[str, FileRead]) -> set[str]:
    """Return the files that are only ever included within braces, and so are parts of others."""
    within = {path for file in read.values() for path in file.fragments}
    outside: set[str] = set()
    for path in read.keys() - within:
        outside |= read[path].includes - read[path].fragments
    return within - outside


def _with_qualified_target(declaration: Declaration, lookup: Lookup) -> Declaration:
    if declaration.target is None:
        return declaration
    is_directive = declaration.kind == "using_directive"
    scope = declaration.name if is_directive else declaration.name.rpartition("::")[0]
    target = lookup.qualify(declaration.target, scope)
    if target == declaration.name and declaration.kind != "alias":  # It means an outer namesake.
        target = lookup.qualify(declaration.target, scope.rpartition("::")[0])
    return replace(declaration, target=target)
