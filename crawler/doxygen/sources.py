"""A folder of sources or a Git commit, in the form of a build: a file list, and a text for each."""

from io import BytesIO, TextIOWrapper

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
    """The paths of the C and C++ files, and of what else may hold or become some."""

    files: list[str]
    not_checked_out: list[str] = []
    """Submodules, and what a sparse checkout leaves out."""
    outward_links: list[str] = []
    odd_names: list[str] = []
    templates: list[str] = []
    project_name: str | None = None


def parse_source_list(body: bytes) -> FileList:
    try:
        listed = msgspec.json.decode(body, type=SourceList)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ParseError("it is not a list of source files") from error
    left_out = {
        ("path", "not checked out here, such as a submodule"): listed.not_checked_out,
        ("link", "to nothing among the sources"): listed.outward_links,
        ("file", "whose name is not portable"): listed.odd_names,
    }
    notes = (
        f"Left out {counted(len(paths), noun)} {why}: {some_of(paths)}."
        for (noun, why), paths in left_out.items()
        if paths
    )
    return FileList(
        tuple(ListedFile(path, path.rpartition("/")[2], None, path) for path in listed.files),
        generator=SOURCES,
        project_name=listed.project_name,
        unread=tuple(sorted(sum(left_out.values(), listed.templates))),
        notes=tuple(notes),
    )


def source_text(body: bytes) -> str | UnclearText:
    """With line feeds and no byte order mark. Bytes that are not UTF-8 survive as surrogates."""
    if b"\0" in body:
        return UnclearText(
            f"{UNCLEAR_LISTING}: the file is in UTF-16, or is not text; save it as UTF-8"
        )
    return TextIOWrapper(BytesIO(body), "utf-8-sig", "surrogateescape").read()
