"""Reads `.map` files from anywhere on disk."""

import re
from collections.abc import Iterable
from pathlib import Path

from crawler.aggregate.loose import LooseMap, graph_of_loose_maps
from crawler.doxygen.maps import parse_map
from crawler.errors import ParseError, UsageError
from crawler.files import read_file
from crawler.model.graph import Graph


def parse_maps(paths: Iterable[str | Path]) -> Graph:
    """The graph that these maps show, and no more. A folder stands for the maps below it.

    Maps of one folder are taken as one version, named after it.
    """
    maps = []
    for given in map(Path, paths):
        files = sorted(given.rglob("*_incl.map")) if given.is_dir() else [given]
        if not files:
            raise UsageError(f"There is no *_incl.map file below {given}. Check the path.")
        for path in files:
            try:
                maps.append(
                    LooseMap.named(_version_of(path), path.name, parse_map(read_file(path)))
                )
            except ParseError as error:
                raise ParseError(f"Cannot use {path} as an include map: {error}.") from error
    if not maps:
        raise UsageError("No map was given. Name at least one *_incl.map file.")
    return graph_of_loose_maps(maps)


def _version_of(path: Path) -> str:
    folder = re.sub(r"(/d[0-9a-f]/d[0-9a-f]{2})?$", "", path.absolute().parent.as_posix())
    parent, _, name = folder.rpartition("/")
    return f"{parent.rpartition('/')[2]}/html" if name == "html" else name
