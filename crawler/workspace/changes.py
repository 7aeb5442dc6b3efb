"""The one way to compare two versions, for the command and the scheduled job alike."""

from collections.abc import Iterator

from crawler.analysis.compare.diff import diff
from crawler.analysis.compare.result import Diff
from crawler.errors import NotCachedError
from crawler.model.graph import Graph
from crawler.model.names import Names
from crawler.model.versions import is_numbered, version_order
from crawler.workspace.cached import CachedSite
from crawler.workspace.snapshot import Snapshot, from_cache


def cached_diff(site: CachedSite, old: str, new: str) -> Diff:
    """What `crawl diff OLD NEW` shows."""
    before, after = (from_cache(site, version, with_names=True) for version in (old, new))
    return diff_of_snapshots(before, after, site)


def diff_of_snapshots(
    old: Snapshot, new: Snapshot, site: CachedSite | None, under: str | None = None
) -> Diff:
    """With `site`, which holds both sides, the releases between them date each change."""
    names = old.names, new.names
    between = _between(site, old.graph, new.graph, with_names=None not in names) if site else ()
    labels = None if site else (old.label, new.label)
    has_texts = old.texts is not None or new.texts is not None
    texts = (old.texts or {}, new.texts or {}) if has_texts else None
    return diff(
        old.graph, new.graph, under=under, names=names, between=between, labels=labels, texts=texts
    )


def _between(
    site: CachedSite, old: Graph, new: Graph, *, with_names: bool
) -> Iterator[tuple[Graph, Names | None]]:
    ends = old.versions[0], new.versions[0]
    first, last = (version_order(end.name, end.project_number) for end in ends)
    # `latest` sorts beside the release that it is, which is then not between.
    numbers = {end.project_number for end in ends if not is_numbered(end.name)}
    if not is_numbered(ends[0].name) and not is_numbered(ends[0].project_number or ""):
        return
    for version in filter(is_numbered, site.versions()):
        if first < version_order(version) < last and version not in numbers:
            try:
                yield site.graph(version), site.names(version) if with_names else None
            except NotCachedError:  # A damaged release between must not cost the answer.
                continue
