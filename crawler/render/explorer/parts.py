"""The page's data in parts, each of which depends on one version or on one pair alone."""

from collections.abc import Mapping
from itertools import accumulate, combinations, pairwise
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from crawler.analysis.compare.diff import Comparison
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.render.explorer.changes_data import changes_data
from crawler.render.explorer.version_data import version_data

Pair = tuple[str, str]

_BUDGET_MS = 4000


class _Size(msgspec.Struct, rename="camel"):
    """The fields of a version's part that tell how long a comparison with it takes."""

    file_count: int
    names: msgspec.Raw

    @property
    def milliseconds(self) -> int:
        """An estimate, so that the page does not depend on the machine that made it."""
        # Names are compared per header over all that it reaches, which grows with the library.
        has_names = bytes(self.names) != b"null"
        return 3 + self.file_count // 4 + has_names * self.file_count**2 // 800


def compared_pairs(parts: Mapping[str, bytes]) -> list[Pair]:
    """The pairs to compare in advance, given each version's part, oldest first.

    Neighbours always are, and so are the first and the last. The other pairs grow with the square
    of the versions and share a budget: those that end at the newest first, and downgrades last.
    """
    versions = list(parts)
    upgrades = [(old, new) for new, old in combinations(reversed(versions), 2)]
    ends = [(versions[0], versions[-1])] if upgrades else []
    always = dict.fromkeys([*pairwise(versions), *ends])
    others = [pair for pair in upgrades if pair not in always] + [(b, a) for a, b in upgrades]
    cost = {v: msgspec.json.decode(part, type=_Size).milliseconds for v, part in parts.items()}
    totals = accumulate(cost[old] + cost[new] for old, new in others)
    return [*always, *(p for p, total in zip(others, totals, strict=True) if total <= _BUDGET_MS)]


def version_part(graph: Graph, names: Names | None = None, *, public: bool = False) -> bytes:
    """One version's data. A `public` part holds no path of this machine and no credential."""
    return msgspec.json.encode(
        version_data(_without_private_urls(graph) if public else graph, names)
    )


def changes_part(comparison: Comparison) -> bytes:
    return msgspec.json.encode(changes_data(comparison))


def _without_private_urls(graph: Graph) -> Graph:
    files = tuple(replace(file, url=_public_url(file.url)) for file in graph.files)
    return replace(graph, site=_public_url(graph.site), files=files)


def _public_url(url: str | None) -> str | None:
    parts = urlsplit(url or "")
    if parts.scheme not in ("http", "https"):
        return None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
