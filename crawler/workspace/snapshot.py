"""Snapshots: one version ready for a question, from the cache, a graph's JSON or a folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from crawler.analysis.graph.public import is_header
from crawler.errors import CrawlError, ParseError, UsageError
from crawler.fetch.source_tree import contains_c_code
from crawler.files import read_file
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.options import Options
from crawler.model.site import Site
from crawler.model.versions import ROOT_VERSION, is_path
from crawler.store.catalog import explicit_base_url
from crawler.workspace.cached import CachedSite, load_names, load_texts, open_cached_site


@dataclass(frozen=True)
class Snapshot:
    """One version's graph, with its names and texts if they were asked for and can be had."""

    graph: Graph
    label: str
    """The version's name, or the path as it was typed."""
    is_cached: bool = False
    names: Names | None = None
    texts: Mapping[str, str] | None = None
    """The text of each header, by path."""
    notes: tuple[str, ...] = ()
    """The notes from reading a folder, such as what was left out."""


def from_cache(
    site: CachedSite, version: str, *, with_names: bool, with_texts: bool = False
) -> Snapshot:
    """Return the snapshot of a cached version."""
    names = site.names(version) if with_names else None
    texts = site.texts(version, is_header) if with_texts else None
    return Snapshot(site.graph(version), version, is_cached=True, names=names, texts=texts)


def from_json(path: Path) -> Snapshot:
    """Return the snapshot of a graph that `--output` wrote. It has no names or texts."""
    try:
        return Snapshot(Graph.from_json(read_file(path)), str(path))
    except ParseError as error:
        raise UsageError(f"{path} is {error}. Give a file written by --output.") from error


def from_folder(folder: Path, *, with_names: bool, with_texts: bool = False) -> Snapshot:
    """Return the snapshot of a folder, by crawling all of it into a temporary cache."""
    import asyncio
    from tempfile import TemporaryDirectory

    from crawler.crawling.crawl import crawl

    options = Options(pages="all", listings="all")
    with TemporaryDirectory() as scratch:
        result = asyncio.run(crawl(base_url=folder, cache_dir=scratch, options=options))
        names = load_names(base_url=folder, cache_dir=scratch) if with_names else None
        texts = load_texts(base_url=folder, cache_dir=scratch) if with_texts else None
    notes = result.versions[0].details.notes
    return Snapshot(result.graph, str(folder), names=names, texts=texts, notes=notes)


def names_a_folder(typed: str, base_url: str | None, cache_dir: str | Path | None) -> bool:
    """Whether an argument that may be a version or a folder means the folder.

    A cached version wins over a folder of the same name, for which the user can write `./NAME`. `.`
    is also the version of a site without versions. It means the current folder if that holds C or
    C++ files, unless another site is named.
    """
    if typed == ROOT_VERSION:
        named = explicit_base_url(base_url)
        names_other_site = named and Site.parse(named) != Site.parse(typed)
        if not names_other_site and contains_c_code(Path(typed)):
            return True
    elif is_path(typed):
        return True
    if not Path(typed).exists():
        return False
    try:
        with open_cached_site(typed, base_url, cache_dir) as site:
            return not site.chosen()
    except CrawlError:
        return True
