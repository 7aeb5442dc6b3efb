"""Comparing two versions, in the same way for `crawl diff`, the tracker and the scheduled job."""

from collections.abc import Iterable, Iterator

from crawler.analysis.compare.diff import diff
from crawler.analysis.compare.result import Diff
from crawler.errors import NotCachedError
from crawler.model.graph import Graph, Version
from crawler.model.names import Names
from crawler.model.versions import is_release_name, version_order
from crawler.workspace.cached import CachedSite
from crawler.workspace.snapshot import Snapshot, from_cache


def cached_diff(site: CachedSite, old: str, new: str) -> Diff:
    """Compare two cached versions of a site, as `crawl diff OLD NEW` does."""
    before, after = (from_cache(site, version, with_names=True) for version in (old, new))
    return diff_of_snapshots(before, after, site)


def diff_of_snapshots(
    old: Snapshot, new: Snapshot, site: CachedSite | None, under: str | None = None
) -> Diff:
    """Compare two snapshots, keeping to the folder `under` if one is given.

    Pass `site` if both snapshots are its cached versions. The releases between them then tell in
    which release each change came.
    """
    names = old.names, new.names
    between: Iterable[tuple[Graph, Names | None]] = ()
    labels = None
    if site:
        ends = old.graph.versions[0], new.graph.versions[0]
        between = _releases_between(site, *ends, with_names=None not in names)
    else:
        labels = old.label, new.label
    has_texts = old.texts is not None or new.texts is not None
    texts = (old.texts or {}, new.texts or {}) if has_texts else None
    return diff(
        old.graph, new.graph, under=under, names=names, between=between, labels=labels, texts=texts
    )


def _releases_between(
    site: CachedSite, old: Version, new: Version, *, with_names: bool
) -> Iterator[tuple[Graph, Names | None]]:
    """Yield the graph and names of each cached release between two versions, oldest first."""
    if not is_release_name(old.name) and not is_release_name(old.project_number or ""):
        return  # A branch has no place among the releases.
    first, last = (version_order(end.name, end.project_number) for end in (old, new))
    # `latest` sorts beside the release that it stands for, which must not count as between.
    aliased = {end.project_number for end in (old, new) if not is_release_name(end.name)}
    for version in filter(is_release_name, site.versions()):
        if first < version_order(version) < last and version not in aliased:
            try:
                yield site.graph(version), site.names(version) if with_names else None
            except NotCachedError:  # A damaged release in between must not prevent the diff.
                continue
