"""`upgrade --compile`: the compiler reviews the reader's findings, and tries its fixes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from crawler.model.findings import VERDICTS, Finding
from crawler.text import counted, some_of
from crawler.upgrading.compiler.build import Build
from crawler.upgrading.compiler.findings import one_a_place
from crawler.upgrading.compiler.judge import Judge, Judgement, Progress
from crawler.upgrading.compiler.library import Library, no_listings
from crawler.upgrading.compiler.source import WORD, Source
from crawler.upgrading.edits.manual import ManualEdit
from crawler.upgrading.edits.project import Project
from crawler.upgrading.library.fetch import ReleaseFetcher

NO_USE = "No file includes a header that this site lists. Is it the right site?"
_NO_HELP = "the compiler does not confirm that it helps"


class Review:
    """The judgements of one upgrade, for the files as they stand in the project's memory."""

    def __init__(
        self, judge: Judge, project: Project, old: str, new: str, on_progress: Progress | None
    ) -> None:
        self.judgements: list[Judgement] = []
        self._judge, self._project = judge, project
        self._old, self._new = old, new
        self._on_progress = on_progress

    @classmethod
    async def of(
        cls,
        build: Build,
        project: Project,
        fetcher: ReleaseFetcher,
        versions: tuple[str, str],
        cache_dir: str | Path | None,
        on_progress: Progress | None,
    ) -> "Review":
        library = Library(fetcher, build, reads_whole=True)
        await library.open(versions, versions)
        for version in versions:
            if not library.has_listings(version):
                raise no_listings(version)
        review = cls(Judge(build, library, cache_dir), project, *versions, on_progress)
        await review._run()
        return review

    async def _run(self) -> None:
        edits = {path: Source.of(content) for path, content in self._project.edited.items()}
        self.judgements = await self._judge.judge_all(
            self._judge.units,
            self._new,
            [self._old],
            self._on_progress,
            skip_unchanged=True,
            edits=edits,
        )

    @property
    def findings(self) -> list[Finding]:
        """Gravest first, and one for each place that the compiler names."""
        by_file = defaultdict(list)
        for finding in self._project.findings:
            by_file[finding.file].append(finding)
        found = [_confirmed(each, by_file[each.file]) for each in distinct(self.judgements)]
        told = {(each.file, each.kind, each.name) for each in found}
        judged = self._judged()
        found += [
            each
            for each in self._project.findings
            if (each.file, each.kind, each.name) not in told
            # A deprecation is no error, and is still worth knowing.
            and (each.kind == "header_deprecated" or self._path(each) not in judged)
        ]
        return sorted(found, key=lambda f: (VERDICTS.index(f.verdict), f.file, f.line or 0))

    @property
    def files_compiled(self) -> int:
        return len({each.unit.file for each in self.judgements if each.was_compiled})

    @property
    def assumed(self) -> tuple[str, ...]:
        return assumed(self.judgements)

    @property
    def manual_edits(self) -> tuple[ManualEdit, ...]:
        """Without those for the findings that the compiler cleared."""
        wanted = {(each.file, each.fix.include) for each in self.findings if each.fix}
        return tuple(e for e in self._project.manual_edits if (e.file, e.include) in wanted)

    def gaps(self) -> list[str]:
        return [] if any(each.reaches_library for each in self.judgements) else [NO_USE]

    def notes(self) -> Iterator[str]:
        yield from stand_in_notes(self.judgements)
        kept = {(each.file, each.name) for each in self.findings}
        if cleared := [f for f in self._project.findings if (f.file, f.name) not in kept]:
            yield (
                f"The compiler cleared {counted(len(cleared), 'finding')}, at "
                f"{some_of([each.place for each in cleared])}. It judges only the #if branches "
                "that your commands take."
            )

    def _judged(self) -> set[Path]:
        """The files in which the compiler would have found whatever is wrong."""
        whole = {file for each in self.judgements if each.is_whole for file in each.files}
        return whole - {
            file for each in self.judgements if not each.is_whole for file in each.files
        }

    def _path(self, finding: Finding) -> Path:
        return self._project.code.paths[finding.file]

    async def mend(self) -> list[Finding]:
        """Edits the files in memory, and takes back each edit that did not help."""
        before, findings = self.judgements, self.findings
        wanted = {(each.file, each.name) for each in findings}
        first = {(each.file, each.name) for each in self._project.findings}
        self._project.mend(lambda f: (f.file, f.name) in wanted or (f.file, f.name) not in first)
        while self._project.edited:
            await self._run()
            useless = [
                path
                for path in self._project.edited
                if path not in self._judge.not_compiled and not self._helped(path, before, findings)
            ]
            if not useless:
                break
            self._project.withdraw(useless, _NO_HELP)
            self.judgements = before
        left = {(each.file, each.name) for each in self.findings}
        mended = {(each.file, each.name) for each in self._project.fixed} - left
        return [each for each in findings if (each.file, each.name) in mended]

    def _helped(self, path: Path, before: Sequence[Judgement], findings: Sequence[Finding]) -> bool:
        """Whether a file's edits mended something, and gave no unit an error that it lacked."""
        pairs = [
            pair for pair in zip(before, self.judgements, strict=True) if path in pair[1].files
        ]
        has_mended = False
        for was, now in pairs:
            old, new = _errors(was), _errors(now)
            # A missing header stops the compiler, so its fix may bring other errors to light.
            was_stopped = not was.is_whole and now.is_whole
            if (new - old and not was_stopped) or (was.is_whole and not now.is_whole):
                return False
            has_mended |= bool(old - new)
        deprecated = (each for each in findings if each.kind == "header_deprecated")
        is_sound = bool(pairs) and all(now.is_whole for _, now in pairs)
        return has_mended or (is_sound and path in map(self._path, deprecated))


def _errors(judgement: Judgement) -> set[tuple[str, str]]:
    """Without their lines, which an edit moves."""
    return {(each.file, each.message) for each in judgement.findings}


def _confirmed(error: Finding, readers: Sequence[Finding]) -> Finding:
    """The reader's finding for the same cause, which knows the fix, or else the compiler's."""
    words = set(WORD.findall(error.message))

    def is_same(finding: Finding) -> bool:
        parts = finding.name.split("::")
        if finding.line != error.line:
            return bool(error.name) and f"::{finding.name}".endswith(f"::{error.name}")
        is_sure = finding.kind.startswith("header_") or finding.verdict == "breaks"
        return is_sure or not words.isdisjoint(parts)

    same = min(filter(is_same, readers), key=lambda f: f.line != error.line, default=None)
    if same is None or error.line is None or "has no member named" in error.message:
        return error
    is_raised = error.verdict == "breaks" != same.verdict
    message = same.message + " The compiler refuses it." * is_raised
    return replace(
        same, line=error.line, verdict=error.verdict, message=message, change=error.change
    )


def distinct(judgements: Iterable[Judgement]) -> list[Finding]:
    return one_a_place(finding for each in judgements for finding in each.findings)


def assumed(judgements: Iterable[Judgement]) -> tuple[str, ...]:
    return tuple(sorted({name for each in judgements for name in each.assumed}))


def stand_in_notes(judgements: Sequence[Judgement]) -> Iterator[str]:
    if names := assumed(judgements):
        yield (
            f"The site lacks {counted(len(names), 'header')}, for which the installed text stood "
            f"in: {some_of(names)}."
        )
    if missing := sorted({name for each in judgements for name in each.missing}):
        yield (
            f"An empty file stood in for {counted(len(missing), 'header')} that the site lacks, "
            f"where none that fits is installed: {some_of(missing)}."
        )
