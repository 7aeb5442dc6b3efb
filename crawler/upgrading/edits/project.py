"""The user's files as a whole: checked, mended in memory, and then written or shown as a patch."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from crawler.errors import CrawlError
from crawler.files import read_file, write_atomically
from crawler.model.findings import Finding
from crawler.text import counted, some_of
from crawler.upgrading.edits.fix import with_fixes
from crawler.upgrading.edits.patch import patch_root, unified_diff
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.copies import Copies
from crawler.upgrading.project.find import Selection
from crawler.upgrading.project.read import read_user_code
from crawler.upgrading.project.text import SourceText
from crawler.upgrading.project.vendored import Vendored
from crawler.upgrading.static.check import check_upgrade

_MAX_ROUNDS = 5


class Project:
    """`findings` are those of the files as they stand in memory."""

    def __init__(self, selection: Selection, versions: Versions) -> None:
        self._selection = selection
        self._versions = versions
        self._vendored = Vendored(selection, Copies(versions))
        self._before: dict[Path, SourceText] = {}
        self._edited: dict[Path, SourceText] = {}
        self._check()

    def _check(self) -> None:
        self.code = read_user_code(self._selection, self._vendored, self._edited)
        self.findings = check_upgrade(self._versions, self.code.files)

    def mend(self) -> list[Finding]:
        """Returns what is mended. It repeats, since an edit may bring another finding to light."""
        first = self.findings
        for _ in range(_MAX_ROUNDS):
            if not self._apply_fixes():
                break
            self._check()
        left = {(finding.file, finding.name) for finding in self.findings}
        return [finding for finding in first if (finding.file, finding.name) not in left]

    def _apply_fixes(self) -> bool:
        by_file = defaultdict(list)
        for finding in self.findings:
            if finding.fix:
                by_file[self.code.paths[finding.file]].append(finding)
        edited = {}
        for path, findings in by_file.items():
            source = self._edited.get(path) or SourceText.read(path)
            if (mended := with_fixes(source, findings)) != source:
                self._before.setdefault(path, source)
                edited[path] = mended
        self._edited |= edited
        return bool(edited)

    @property
    def changed_files(self) -> tuple[str, ...]:
        return tuple(sorted(map(self._selection.shown, self._edited)))

    def write(self) -> None:
        for path, source in self._before.items():
            if read_file(path) != source.to_bytes():
                raise CrawlError(f"{path} changed meanwhile, so no file was written. Run it again.")
        for path, source in self._edited.items():
            write_atomically(path, source.to_bytes())

    def patch(self) -> tuple[bytes, list[str]]:
        """The diff, and what to know before applying it."""
        wide = [path for path, source in self._edited.items() if source.encoding != "utf-8"]
        changes = {
            path.resolve(): (self._before[path].to_bytes(), source.to_bytes())
            for path, source in self._edited.items()
            if path not in wide
        }
        root = patch_root(list(changes))
        notes = [f"Apply the patch in {root}."] * (root != Path.cwd())
        if wide:
            shown = some_of(sorted(map(self._selection.shown, wide)))
            notes.append(f"A patch cannot hold UTF-16, so it leaves out {shown}. Use --fix.")
        return unified_diff(changes, root), notes

    def notes(self) -> Iterator[str]:
        shown = self._selection.shown
        if roots := self._vendored.roots:
            yield f"Skipped a copy of the library: {some_of(list(map(shown, roots)))}."
        if missing := self._selection.missing:
            names = some_of(list(map(shown, missing)))
            yield f"Skipped {counted(len(missing), 'compiled file')} not on disk: {names}."
