"""Where the weight of a graph lies. The unit is files: a site gives no sizes or build times."""

from collections import Counter, defaultdict

import msgspec

from crawler.analysis.dominators import cut_savings
from crawler.analysis.index import Index
from crawler.analysis.walks import bit_set
from crawler.model.graph import Graph
from crawler.model.paths import is_source_file


class HeaderCost(msgspec.Struct, frozen=True, tag="header", tag_field="kind"):
    file: str
    sources: int
    """How many sources reach it."""
    includers: int


class FileCost(msgspec.Struct, frozen=True, tag="file", tag_field="kind"):
    file: str
    reaches: int
    includes: int


class IncludeCost(
    msgspec.Struct,
    frozen=True,
    tag="include",
    tag_field="kind",
    rename={"source": "from", "target": "to"},
):
    source: str
    target: str
    saves: int
    """Files that would no longer be reached without it, summed over all sources."""
    sources: int
    """How many sources would reach fewer files."""


class Top(msgspec.Struct, frozen=True):
    sources: int
    headers: tuple[HeaderCost, ...]
    files: tuple[FileCost, ...]
    includes: tuple[IncludeCost, ...]


def top(graph: Graph, *, limit: int | None = 10) -> Top:
    """The most reached headers, the files that pull in most, and the costliest includes."""
    index = Index(graph)
    sources = sources_of(index)
    source_bits = bit_set(sources)
    headers, files = [], []
    for file, path in enumerate(index.paths):
        reaching = (index.reached_by[file] & source_bits).bit_count() - (source_bits >> file & 1)
        if reaching:
            headers.append(HeaderCost(path, reaching, len(index.includers[file])))
        if index.includes[file]:
            files.append(
                FileCost(path, index.reach[file].bit_count() - 1, len(index.includes[file]))
            )
    headers.sort(key=lambda row: (-row.sources, -row.includers))
    files.sort(key=lambda row: -row.reaches)
    includes = sorted(_include_costs(index, sources), key=lambda r: (-r.saves, r.source, r.target))
    return Top(len(sources), tuple(headers[:limit]), tuple(files[:limit]), tuple(includes[:limit]))


def sources_of(index: Index) -> list[int]:
    """What gets compiled. In a header-only library, the files that nothing includes stand in."""
    files = range(len(index.paths))
    compiled = [file for file in files if is_source_file(index.paths[file])]
    return compiled or [file for file in files if not index.includers[file]]


def _include_costs(index: Index, sources: list[int]) -> list[IncludeCost]:
    # Sources with the same includes, which nothing includes, have the same dominators.
    alike: defaultdict[object, list[int]] = defaultdict(list)
    for source in sources:
        alike[source if index.includers[source] else tuple(index.includes[source])].append(source)
    saves: Counter[tuple[int, int]] = Counter()
    helped: Counter[tuple[int, int]] = Counter()
    for group in alike.values():
        for parent, child, lost in cut_savings(group[0], index.includes):
            for includer in group if parent == group[0] else (parent,):
                weight = 1 if parent == group[0] else len(group)
                saves[includer, child] += lost * weight
                helped[includer, child] += weight
    return [
        IncludeCost(index.paths[parent], index.paths[child], total, helped[parent, child])
        for (parent, child), total in saves.items()
    ]
