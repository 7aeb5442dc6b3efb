"""A build's file list, from the resources that hold it."""

from collections.abc import Callable

from crawler.doxygen.filelist import FileList, parse_file_list
from crawler.errors import ParseError


def read_file_list(
    name: str, read: Callable[[str], bytes | None], max_files: int = 100_000
) -> FileList:
    """The list that starts at `name`. Names are relative to the build's folder."""
    body = read(name)
    if body is None:
        raise ParseError(f"{name} is missing")
    return parse_file_list(body, max_files)
