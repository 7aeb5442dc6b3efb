"""The cached graphs that a command line asks for."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from crawler.cli.console import say_aside
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.model.versions import version_names
from crawler.store.cache import Cache
from crawler.workspace.catalog import Catalog


@contextmanager
def open_catalog(arguments: Namespace, versions: list[str] | None = None) -> Iterator[Catalog]:
    names = version_names(arguments.version if versions is None else versions)
    with Cache(arguments.cache_dir) as cache:
        catalog = Catalog(cache, arguments.base_url, names)
        yield catalog
    say_aside(*(f"note: {warning}" for warning in catalog.warnings))


def one_graph(arguments: Namespace) -> Graph:
    with open_catalog(arguments) as catalog:
        manifests = catalog.chosen()
        if len(manifests) > 1:
            raise UsageError("Give one --version. To compare versions, use diff or history.")
        return catalog.graph(manifests[0])
