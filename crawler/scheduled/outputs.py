"""A site's folder of graphs and diffs, and the news of what changed in it."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from crawler.analysis.compare.diff import diff
from crawler.analysis.compare.result import Diff
from crawler.errors import NotCachedError, ParseError
from crawler.files import write_atomically
from crawler.model.graph import Graph
from crawler.model.versions import ROOT_VERSION, is_release_name, version_order
from crawler.render.diff import as_markdown
from crawler.render.outline import outline
from crawler.store.journals import DiffBase, Journal, JournalFile, News
from crawler.workspace.cached import CachedSite
from crawler.workspace.changes import cached_diff


class Outputs:
    """Writes a site's output folder, and records in the journal what changed there.

    A change is found by comparing with the file that the last run wrote. So the news goes into the
    journal before that file is replaced; otherwise a run stopped in between would lose it.
    """

    def __init__(
        self,
        folder: Path,
        journal: Journal,
        journal_file: JournalFile,
        open_cached: Callable[[], AbstractContextManager[CachedSite]],
    ) -> None:
        self._folder = folder
        self._journal = journal
        self._journal_file = journal_file
        self._open_cached = open_cached

    def path(self, version: str, extension: str) -> Path:
        return self._folder / f"{'root' if version == ROOT_VERSION else version}.{extension}"

    def has(self, version: str, extension: str) -> bool:
        return os.access(self.path(version, extension), os.F_OK)

    def write_graph(self, graph: Graph) -> None:
        """Write a version's graph if it changed, and its diff.

        A partial graph never replaces a complete one, and is no news.
        """
        version = graph.versions[0].name
        path = self.path(version, "json")
        before = None
        with suppress(OSError, ParseError):
            self.path(version, "gone").unlink(missing_ok=True)
            before = Graph.from_json(path.read_bytes())
        last_complete = before if before and before.complete and len(before.versions) == 1 else None
        has_changed = graph != before
        if has_changed and graph.complete:
            if last_complete:
                news = self._diff_changed_version(last_complete, graph)
            else:
                news = self._diff_new_version(version)
            self._record_news(version, news)
        if last_complete and graph.complete:
            self._update_release_diff(version)
        if has_changed and (graph.complete or not last_complete):
            write_atomically(path, graph.to_json())

    def mark_gone(self, version: str) -> None:
        """Report, once, that the site no longer has a version. An empty file remembers that."""
        if not self.has(version, "gone"):
            self._record_news(
                version, News("gone", "the site no longer has it, but the cache keeps it")
            )
            write_atomically(self.path(version, "gone"), b"")

    def _diff_changed_version(self, old: Graph, new: Graph) -> News:
        """Write the diff of a version that changed, such as `latest`, and return the news."""
        version = new.versions[0]
        old_number = old.versions[0].project_number
        is_renumbered = old_number != version.project_number
        changes = diff(old, new)
        headline = outline(changes).headline
        if old_number and is_renumbered:
            headline += f" since {old_number}"
        if not (changes.has_changes or is_renumbered):
            return News("changed", headline)
        self._write_diff(version.name, changes)
        self._journal.of(version.name).diff_base = None
        return News("changed", headline, str(self.path(version.name, "diff.md")))

    def _diff_new_version(self, version: str) -> News:
        """Write a new release's diff against the release before, if any, and return the news."""
        if not is_release_name(version):
            return News("new", None)
        with self._open_cached() as site:
            base = _previous_release(site, version)
            changes = _release_diff(site, base, version)
        if changes is None:
            self._journal.of(version).diff_base = DiffBase(None, None)
            return News("new", None)
        self._write_diff(version, changes)
        self._journal.of(version).diff_base = base
        headline = f"{outline(changes).headline} since {base.version}"
        return News("new", headline, str(self.path(version, "diff.md")))

    def _update_release_diff(self, version: str) -> None:
        """Redo a release's diff if the release before was partial or missing, and has recovered."""
        notes = self._journal.of(version)
        used = notes.diff_base
        if used is None:
            return
        with self._open_cached() as site:
            base = _previous_release(site, version)
            if base == used or _was_pruned(used, base):
                return
            if (changes := _release_diff(site, base, version)) is None:
                return
        path = self.path(version, "diff.md")
        if not has_content(path, as_markdown(changes, full=True).encode()):
            headline = f"its diff is now: {outline(changes).headline} since {base.version}"
            self._record_news(version, News("unchanged", headline, str(path)))
            self._write_diff(version, changes)
        notes.diff_base = base

    def _write_diff(self, version: str, changes: Diff) -> None:
        write_atomically(self.path(version, "diff.md"), as_markdown(changes, full=True).encode())

    def _record_news(self, version: str, news: News) -> None:
        notes = self._journal.of(version)
        notes.news = notes.news.followed_by(news) if notes.news else news
        self._journal_file.write(self._journal)


def _previous_release(site: CachedSite, version: str) -> DiffBase:
    """Return the newest cached release before `version`, and the digest of its present state."""
    releases = filter(is_release_name, site.versions())
    earlier = [name for name in releases if version_order(name) < version_order(version)]
    return DiffBase(earlier[-1], site.digest(earlier[-1])) if earlier else DiffBase(None, None)


def _was_pruned(used: DiffBase, current: DiffBase) -> bool:
    """Whether the release that a diff `used` as its base has since been removed from the cache."""
    if used.version is None or current.version is None:
        return used.version is not None
    return version_order(current.version) < version_order(used.version)


def _release_diff(site: CachedSite, base: DiffBase, version: str) -> Diff | None:
    """Return the diff from `base` to `version`, or None if the cache lacks either."""
    if base.version is not None:
        with suppress(NotCachedError):
            return cached_diff(site, base.version, version)
    return None


def has_content(path: Path, content: bytes) -> bool:
    """Whether a file can be read and holds exactly `content`."""
    try:
        return path.read_bytes() == content
    except OSError:
        return False
