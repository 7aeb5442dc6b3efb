"""The user's files as a whole: checked, mended in memory, and then written or shown as a patch."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from crawler.model.findings import VERDICTS, Finding, Fix
from crawler.text import counted, some_of
from crawler.upgrading.edits.fix import Editor
from crawler.upgrading.edits.manual import ManualEdit
from crawler.upgrading.edits.patch import patch_root, unified_diff
from crawler.upgrading.edits.placement import UnsafeEditError
from crawler.upgrading.edits.surroundings import Surroundings
from crawler.upgrading.edits.writing import Changes, is_read_only, write_changes
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.copies import Copies
from crawler.upgrading.project.find import Selection
from crawler.upgrading.project.ownership import Ownership
from crawler.upgrading.project.read import read_user_code
from crawler.upgrading.project.sources import Sources
from crawler.upgrading.project.text import SourceText
from crawler.upgrading.project.vendored import Vendored
from crawler.upgrading.static.check import check_upgrade

_MAX_ROUNDS = 5


class Project:
    """`findings` are those of the files as they stand in memory. Only `write` touches the disk."""

    def __init__(self, selection: Selection, versions: Versions, for_patch: bool = False) -> None:
        self._selection = selection
        self._versions = versions
        self._for_patch = for_patch
        self._sources = Sources()
        self._vendored = Vendored(selection, Copies(versions), self._sources)
        self._withdrawn: dict[Path, str] = {}
        self._check()
        self._first_findings = self.findings

    def _check(self) -> None:
        """Checks each configuration, and keeps the gravest finding of each place."""
        self.code = code = read_user_code(self._selection, self._vendored, self._sources)
        found = [
            (finding, number)
            for number, files in enumerate(code.configurations)
            for finding in check_upgrade(self._versions, files)
        ]
        found.sort(key=lambda pair: (VERDICTS.index(pair[0].verdict), *_place(pair[0])))
        gravest: dict[tuple[str, int, str], tuple[Finding, int]] = {}
        for finding, number in found:
            gravest.setdefault(_place(finding), (finding, number))
        self._found = list(gravest.values())
        self.findings = [finding for finding, _ in self._found]
        self._surroundings = cache(lambda at: Surroundings(code.configurations[at], self._versions))

    def mend(self, wanted: Callable[[Finding], bool] = lambda _: True) -> list[Finding]:
        """Edits in memory. It repeats, since an edit may bring another finding to light."""
        for _ in range(_MAX_ROUNDS):
            edited, _ = self._plan(wanted)
            if not edited:
                break
            self._sources.edited |= edited
            self._check()
        return self.fixed

    def withdraw(self, paths: Iterable[Path], reason: str) -> None:
        """Takes back the edits of some files, which become manual ones for that reason."""
        for path in paths:
            self._withdrawn[path] = reason
            self._sources.edited.pop(path, None)
        self._check()

    def _plan(
        self, wanted: Callable[[Finding], bool]
    ) -> tuple[dict[Path, SourceText], list[ManualEdit]]:
        """The files with their safe edits, and the edits that are not safe."""
        by_file: defaultdict[str, list[tuple[Finding, Fix, int]]] = defaultdict(list)
        for finding, configuration in self._found:
            if finding.fix and wanted(finding):
                by_file[finding.file].append((finding, finding.fix, configuration))
        edited, manual = {}, dict[object, ManualEdit]()
        for name, fixes in by_file.items():
            path = self.code.paths[name]
            editor = Editor(source := self._sources.current(path))
            # Replacements go first, since one may bring the header that a use needs.
            fixes.sort(key=lambda each: (not each[1].replaces, _place(each[0])))
            obstacle = self._obstacle(path)
            for finding, fix, configuration in fixes:
                if reason := obstacle or self._try_edit(editor, finding, fix, configuration):
                    edit = ManualEdit(name, fix.include, fix.replaces, reason)
                    manual.setdefault((name, fix.include, fix.replaces), edit)
            if (mended := editor.result()) != source:
                edited[path] = mended
        return edited, list(manual.values())

    def _try_edit(
        self, editor: Editor, finding: Finding, fix: Fix, configuration: int
    ) -> str | None:
        """Makes one edit, or returns why it is not safe."""
        if not fix.replaces and self._is_fragment(finding.file):
            return "the file may be included inside braces or a pragma region"
        try:
            editor.apply(finding, fix, self._surroundings(configuration))
        except UnsafeEditError as error:
            return str(error)
        return None

    def _is_fragment(self, name: str) -> bool:
        everywhere = map(self._surroundings, range(len(self.code.configurations)))
        return any(
            each.is_fragment(each.numbers[name]) for each in everywhere if name in each.numbers
        )

    @cached_property
    def _ownership(self) -> Ownership:
        return Ownership(self._selection)

    def _obstacle(self, path: Path) -> str | None:
        """Why a file may not be edited at all."""
        if not self._ownership.is_own(path):
            return "the file lies outside your paths; if it is yours, give its folder too"
        if not self._for_patch and is_read_only(path):
            return "the file is read-only"
        return self._withdrawn.get(path)

    @property
    def manual_edits(self) -> tuple[ManualEdit, ...]:
        """The fixes of `findings` that `mend` does not make."""
        return tuple(self._plan(lambda _: True)[1])

    @property
    def fixed(self) -> list[Finding]:
        """What the edits mend, by the line numbers that it had before."""
        left = {(finding.file, finding.name) for finding in self.findings}
        return [each for each in self._first_findings if (each.file, each.name) not in left]

    @property
    def edited(self) -> dict[Path, bytes]:
        return {path: source.to_bytes() for path, source in self._sources.edited.items()}

    @property
    def changed_files(self) -> tuple[str, ...]:
        return tuple(sorted(map(self._selection.shown, self._sources.edited)))

    @property
    def _changes(self) -> Changes:
        analysed = self._sources.analysed
        return {path: (analysed(path).to_bytes(), after) for path, after in self.edited.items()}

    async def write(self) -> None:
        await write_changes(self._changes, self._selection.shown)

    def patch(self) -> tuple[bytes, list[str]]:
        """The diff, and what to know before applying it."""
        wide = [path for path, source in self._sources.edited.items() if source.encoding != "utf-8"]
        changes = {path.resolve(): both for path, both in self._changes.items() if path not in wide}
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


def _place(finding: Finding) -> tuple[str, int, str]:
    return finding.file, finding.line or 0, finding.name
