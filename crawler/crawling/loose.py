"""Reads `.map` files from anywhere on disk."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath, PurePosixPath

from crawler.aggregate.loose import LooseMap, graph_of_loose_maps
from crawler.doxygen.maps import parse_map
from crawler.doxygen.markup import Document, WrongDocumentError
from crawler.errors import ParseError, UsageError
from crawler.files import read_file
from crawler.model.graph import Graph

_HEAD_BYTES = 4096
_TITLE_LINE = re.compile(r"[\s\ufeff]*+([^<>\s][^<>\r\n]*?_incl(?:\.map)?)[ \t]*[\r\n]")


def parse_maps(paths: Iterable[str | Path]) -> Graph:
    """Return the graph that some map files show, and no more.

    A folder stands for the maps below it. Maps of one folder are taken as one version, named after
    the folder. A map whose first line is its address, `VERSION/NAME`, takes both from there.
    """
    maps: list[LooseMap] = []
    for given in map(Path, paths):
        files = sorted(given.rglob("*_incl.map")) if given.is_dir() else [given]
        if not files:
            raise UsageError(f"There is no *_incl.map file below {given}. Check the path.")
        maps += map(_read_map, files)
    if not maps:
        raise UsageError("No map was given. Name at least one *_incl.map file.")
    return graph_of_loose_maps(maps)


def _read_map(path: Path) -> LooseMap:
    body = read_file(path)
    try:
        parsed = parse_map(body)
        place = _published_path(path, body)
        return LooseMap.named(_version_of(place), place.name, parsed)
    except WrongDocumentError as error:
        found = error.found.description
        raise ParseError(
            f"{path} is not a map: it holds {found}. Name Doxygen's *_incl.map files."
        ) from error
    except ParseError as error:
        raise ParseError(f"Cannot use {path} as an include map: {error}.") from error


def _published_path(path: Path, body: bytes) -> PurePath:
    """Return the path at which a map was published: its title line, or else its path on disk."""
    title = _TITLE_LINE.match(Document(body[:_HEAD_BYTES]).utf8.decode(errors="replace"))
    if title is None:
        return path.absolute()
    named = PurePosixPath(title[1].replace("\\", "/"))
    return named if named.parent.name else path.absolute().with_name(named.name)


def _version_of(place: PurePath) -> str:
    """Return the name of a map's folder. A folder `html` gives `PARENT/html`."""
    # CREATE_SUBDIRS spreads one build over folders such as `d4/d2f`.
    folder = re.sub(r"(/d[0-9a-f]/d[0-9a-f]{2})?$", "", place.parent.as_posix())
    parent, _, name = folder.rpartition("/")
    return f"{parent.rpartition('/')[2]}/html" if name == "html" and parent else name
