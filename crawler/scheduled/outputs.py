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
from crawler.model.versions import ROOT_VERSION, is_numbered, version_order
from crawler.render.diff import as_markdown
from crawler.render.outline import outline
from crawler.store.journals import DiffBase, Journal, JournalFile, News
from crawler.workspace.cached import CachedSite
from crawler.workspace.changes import cached_diff


class Outputs:
    """News goes into the journal before the file that would hide it from the next run."""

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
        """A partial graph never replaces a complete one, and is no news."""
        version = graph.versions[0].name
        path, before = self.path(version, "json"), None
        with suppress(OSError, ParseError):
            self.path(version, "gone").unlink(missing_ok=True)
            before = Graph.from_json(path.read_bytes())
        good = before if before and before.complete and len(before.versions) == 1 else None
        if graph != before and graph.complete:
            self._announce(version, self._changed(good, graph) if good else self._new(version))
        if good and graph.complete:
            self._mend_diff(version)
        if graph != before and (graph.complete or not good):
            write_atomically(path, graph.to_json())

    def mark_gone(self, version: str) -> None:
        if not self.has(version, "gone"):
            self._announce(
                version, News("gone", "the site no longer has it, but the cache keeps it")
            )
            write_atomically(self.path(version, "gone"), b"")

    def _changed(self, old: Graph, new: Graph) -> News:
        version, was = new.versions[0], old.versions[0].project_number
        changes, is_renumbered = diff(old, new), was != version.project_number
        words = outline(changes).headline + (f" since {was}" if was and is_renumbered else "")
        if not (changes.has_changes or is_renumbered):
            return News("changed", words)
        self._write_diff(version.name, changes)
        self._journal.of(version.name).diff_base = None
        return News("changed", words, str(self.path(version.name, "diff.md")))

    def _new(self, version: str) -> News:
        if not is_numbered(version):
            return News("new", None)
        with self._open_cached() as site:
            base = _base_of(site, version)
            changes = _release_diff(site, base, version)
        if changes is None:
            self._journal.of(version).diff_base = DiffBase(None, None)
            return News("new", None)
        self._write_diff(version, changes)
        self._journal.of(version).diff_base = base
        words = f"{outline(changes).headline} since {base.version}"
        return News("new", words, str(self.path(version, "diff.md")))

    def _mend_diff(self, version: str) -> None:
        """The release before may have been partial or missing when the diff was made."""
        notes = self._journal.of(version)
        if (used := notes.diff_base) is None:
            return
        with self._open_cached() as site:
            base = _base_of(site, version)
            if base == used or _was_pruned(used, base):
                return
            if (changes := _release_diff(site, base, version)) is None:
                return
        path = self.path(version, "diff.md")
        if _content(path) != as_markdown(changes, full=True).encode():
            words = f"its diff is now: {outline(changes).headline} since {base.version}"
            self._announce(version, News("unchanged", words, str(path)))
            self._write_diff(version, changes)
        notes.diff_base = base

    def _write_diff(self, version: str, changes: Diff) -> None:
        write_atomically(self.path(version, "diff.md"), as_markdown(changes, full=True).encode())

    def _announce(self, version: str, news: News) -> None:
        notes = self._journal.of(version)
        notes.news = notes.news.followed_by(news) if notes.news else news
        self._journal_file.write(self._journal)


def _base_of(site: CachedSite, version: str) -> DiffBase:
    releases = filter(is_numbered, site.versions())
    earlier = [name for name in releases if version_order(name) < version_order(version)]
    return DiffBase(earlier[-1], site.digest(earlier[-1])) if earlier else DiffBase(None, None)


def _was_pruned(used: DiffBase, now: DiffBase) -> bool:
    if used.version is None or now.version is None:
        return used.version is not None
    return version_order(now.version) < version_order(used.version)


def _release_diff(site: CachedSite, base: DiffBase, version: str) -> Diff | None:
    if base.version is not None:
        with suppress(NotCachedError):
            return cached_diff(site, base.version, version)
    return None


def _content(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None
