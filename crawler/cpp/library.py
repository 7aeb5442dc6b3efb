"""Reads the names of a whole library from the text of its files."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol, TypeVar

from msgspec.structs import replace

from crawler.cpp.declarations import FileRead, read_file
from crawler.cpp.library_uses import LibraryUses
from crawler.cpp.lookup import Lookup
from crawler.cpp.preprocess import Preprocessor
from crawler.model.names import Declaration, FileNames, Names

T = TypeVar("T")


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
    names = read_declarations(texts, spread)
    sizes = {path: len(texts[path]) for path in names.files}
    return replace(names, files=spread(partial(_with_uses, names, texts), sizes))


def _with_uses(names: Names, texts: Mapping[str, str], paths: list[str]) -> dict[str, FileNames]:
    uses = LibraryUses(names)
    return {path: uses.added_to(path, texts[path]) for path in paths}


def _read_files(texts: Mapping[str, str], paths: list[str]) -> dict[str, FileRead]:
    library = Preprocessor(texts)
    return {path: read_file(library.files[path], library) for path in paths}


def read_declarations(texts: Mapping[str, str], spread: Spread = in_one_share) -> Names:
    """As `read_names`, but without the uses."""
    read = spread(partial(_read_files, texts), {path: len(texts[path]) for path in sorted(texts)})
    files = {path: file.names for path, file in read.items()}
    for path in _fragments(read):
        macros = tuple(found for found in files[path].declarations if found.kind == "macro")
        files[path] = replace(files[path], declarations=macros, unparsed=(), refuses_alone=True)
    inline = {name for file in read.values() for name in file.inline_namespaces}
    names = Names(files, tuple(sorted(inline)))
    lookup = Lookup(names)
    qualified = {
        path: replace(file, declarations=tuple(_qualified(d, lookup) for d in file.declarations))
        for path, file in files.items()
    }
    return replace(names, files=qualified)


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
    if target == declaration.name and declaration.kind != "alias":  # It names one further out.
        target = lookup.qualify(declaration.target, scope.rpartition("::")[0])
    return replace(declaration, target=target)
