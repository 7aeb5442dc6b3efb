"""The findings of a whole run: each place once, and once what holds for many commands."""

from collections.abc import Iterable, Iterator, Sequence

from crawler.model.findings import VERDICTS, Finding
from crawler.text import counted, some_of
from crawler.upgrading.causes import Cause
from crawler.upgrading.judge import Judgement
from crawler.upgrading.project import Project


def findings_of(judgements: Sequence[Judgement], project: Project) -> list[Finding]:
    """All that one release does to some commands, gravest first."""
    found = [finding for each in judgements for finding in each.findings]
    for judgement, cause in (*_newer_standard(judgements), *_stand_ins(judgements)):
        file = project.shown(judgement.outcome.unit.command.file)
        found.append(cause.at(file, None, "cannot_tell"))
    return gravest_first(found)


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Several commands may read one line. Its gravest finding stays, and an explained one first."""

    def is_unexplained(finding: Finding) -> bool:
        return finding.kind in ("compile_error", "compile_warning")

    def order(finding: Finding) -> tuple[object, ...]:
        return (
            VERDICTS.index(finding.verdict),
            finding.file,
            finding.line or 0,
            is_unexplained(finding),
        )

    kept: dict[tuple[str, str], Finding] = {}
    places = set()
    for each in sorted(findings, key=order):
        if not (each.line and each.place in places and is_unexplained(each)):
            kept.setdefault((each.place, each.name), each)
        places.add(each.place)
    return list(kept.values())


def assumed(judgements: Iterable[Judgement]) -> tuple[str, ...]:
    return tuple(sorted({name for each in judgements for name in each.assumed}))


def _newer_standard(judgements: Sequence[Judgement]) -> Iterator[tuple[Judgement, Cause]]:
    if newer := [each for each in judgements if each.outcome.flags]:
        flag = max(each.outcome.flags[0] for each in newer)
        standard = flag.replace("-std=gnu", "C").replace("2b", "23")
        message = (
            f"The headers of {newer[0].outcome.release.version} need {standard}, which your "
            "command does not ask for. Unless the library's build adds that for you, raise it. "
            f"{counted(len(newer), 'file')} had to be checked with {flag}."
        )
        yield newer[0], Cause("compile_error", standard, message)


def _stand_ins(judgements: Sequence[Judgement]) -> Iterator[tuple[Judgement, Cause]]:
    if unsure := [each for each in judgements if each.unchecked]:
        names = sorted({name for each in unsure for name in each.unchecked})
        release = unsure[0].outcome.release
        message = (
            f"{counted(len(unsure), 'file')} cannot pass without {some_of(names)}, missing from "
            f"{release.origin}. {release.remedy}"
        )
        yield unsure[0], Cause("header_unlisted", names[0].partition(" (")[0], message)
