"""Presents a folder of sources or a Git commit as a build: a file list, and each file's text."""

from io import BytesIO, TextIOWrapper
from posixpath import basename

import msgspec

from crawler.doxygen.filelist import FileList, ListedFile
from crawler.doxygen.listing import UnclearText
from crawler.errors import ParseError
from crawler.model.graph import SOURCES
from crawler.model.reasons import UNCLEAR_LISTING
from crawler.text import counted, some_of

SOURCE_LIST = ".sources.json"
"""The resource that holds a `SourceList`. Each other resource is a file, under its own path."""


class SourceList(msgspec.Struct, omit_defaults=True):
    """The paths of a source tree's C and C++ files, and of whatever may hold or become more."""

    files: list[str]
    not_checked_out: list[str] = []
    """Submodules, and the paths that a sparse checkout leaves out."""
    outward_links: list[str] = []
    """Symbolic links that lead to nothing among the sources."""
    odd_names: list[str] = []
    """Files that are left out because their names are not portable."""
    templates: list[str] = []
    """Files such as `config.h.in`, from which a build generates code."""
    project_name: str | None = None


def parse_source_list(body: bytes) -> FileList:
    """Turn the JSON of a `SourceList` into a file list, with notes on what was left out."""
    try:
        listed = msgspec.json.decode(body, type=SourceList)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ParseError("it is not a list of source files") from error
    unread = list(listed.templates)
    notes = []
    for paths, noun, why in (
        (listed.not_checked_out, "path", "not checked out here, such as a submodule"),
        (listed.outward_links, "link", "to nothing among the sources"),
        (listed.odd_names, "file", "whose name is not portable"),
    ):
        if paths:
            unread += paths
            notes.append(f"Left out {counted(len(paths), noun)} {why}: {some_of(paths)}.")
    return FileList(
        tuple(ListedFile(path, basename(path), page=None, source=path) for path in listed.files),
        generator=SOURCES,
        project_name=listed.project_name,
        unread=tuple(sorted(unread)),
        notes=tuple(notes),
    )


def decode_source(body: bytes) -> str | UnclearText:
    """Return a source file's text, with line feeds as line ends and no byte order mark.

    Bytes that are not UTF-8 survive as surrogates, so that the text can be written back.
    """
    if b"\0" in body:
        return UnclearText(
            f"{UNCLEAR_LISTING}: the file is in UTF-16, or is not text; save it as UTF-8"
        )
    return TextIOWrapper(BytesIO(body), "utf-8-sig", "surrogateescape").read()
