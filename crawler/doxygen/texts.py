"""Picks the parser for a file's text, by the kind of build: Doxygen, Exhale or plain sources."""

from collections.abc import Callable
from functools import partial
from zlib import crc32

from crawler.cpp.directives import scan_directives
from crawler.doxygen.exhale import parse_exhale_text
from crawler.doxygen.filelist import FileList, ListedFile
from crawler.doxygen.listing import Listing, UnclearText, parse_listing, parse_text
from crawler.doxygen.sources import decode_source
from crawler.model.graph import EXHALE, SOURCES
from crawler.model.paths import is_c_family
from crawler.text import printable

TextParser = Callable[[bytes], str | UnclearText]


def text_parser(file_list: FileList, file: ListedFile) -> TextParser:
    """Return the parser that turns the resource `file.source` into the file's source code."""
    if file_list.generator == SOURCES:
        return decode_source
    if file_list.generator == EXHALE:
        return partial(parse_exhale_text, path=file.path)
    return partial(parse_text, file_name=file.name, ending=file_list.ending)


def listing_parser(file_list: FileList, file: ListedFile) -> Callable[[bytes], Listing]:
    """Return the parser that turns the resource `file.source` into a `Listing`.

    The parser can be pickled, so that it can be sent to a worker process.
    """
    if file_list.has_only_texts:
        return partial(_parse_text_as_listing, text_parser(file_list, file), is_c_family(file.name))
    return partial(
        parse_listing,
        listing=file.source or "",
        file_name=file.name,
        ending=file_list.ending,
        links=file_list.links,
    )


def _parse_text_as_listing(parse: TextParser, is_code: bool, body: bytes) -> Listing:
    """Make a `Listing` of the text that `parse` gives. Only if it `is_code` has it includes."""
    text = parse(body)
    if isinstance(text, UnclearText):
        return Listing(body.count(b"\n"), crc32(body), doubt=text.doubt, shows_includes=False)
    code = text.replace("\f", " ").replace("\v", " ") if is_code else ""
    directives = scan_directives(printable(code))
    line_count = text.count("\n")
    if text and not text.endswith("\n"):
        line_count += 1
    checksum = crc32(text.encode(errors="surrogateescape"))
    return Listing(line_count, checksum, directives.includes, module=directives.module)
