"""The parsers of a listed file's text, for each kind of build."""

from collections.abc import Callable
from functools import partial
from zlib import crc32

from crawler.cpp.directives import scan_directives
from crawler.doxygen.exhale import parse_exhale_text
from crawler.doxygen.filelist import FileList, ListedFile
from crawler.doxygen.listing import Listing, UnclearText, parse_listing, parse_text
from crawler.doxygen.sources import source_text
from crawler.model.graph import EXHALE, SOURCES
from crawler.model.paths import is_c_family
from crawler.text import printable

TextParser = Callable[[bytes], str | UnclearText]


def text_parser(file_list: FileList, file: ListedFile) -> TextParser:
    """Reads the resource `file.source` as the file's code."""
    if file_list.generator == SOURCES:
        return source_text
    if file_list.generator == EXHALE:
        return partial(parse_exhale_text, path=file.path)
    return partial(parse_text, file_name=file.name, ending=file_list.ending)


def listing_parser(file_list: FileList, file: ListedFile) -> Callable[[bytes], Listing]:
    """Reads the resource `file.source` for the graph. It can be sent to a worker process."""
    if file_list.has_only_texts:
        return partial(_listing_of, text_parser(file_list, file), is_c_family(file.name))
    return partial(
        parse_listing,
        listing=file.source or "",
        file_name=file.name,
        ending=file_list.ending,
        links=file_list.links,
    )


def _listing_of(parse: TextParser, is_code: bool, body: bytes) -> Listing:
    text = parse(body)
    if isinstance(text, UnclearText):
        return Listing(body.count(b"\n"), crc32(body), doubt=text.doubt, shows_includes=False)
    code = text.replace("\f", " ").replace("\v", " ") if is_code else ""
    directives = scan_directives(printable(code))
    length = text.count("\n") + (text[-1:] not in ("", "\n"))
    checksum = crc32(text.encode(errors="surrogateescape"))
    return Listing(length, checksum, directives.includes, module=directives.module)
