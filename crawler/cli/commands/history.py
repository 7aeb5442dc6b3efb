"""`crawl history`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, say_heading, say_json, verbosity
from crawler.cli.flags import file_argument, version_option
from crawler.cli.notes import advising, reading_externals, say_doubts, say_folded, say_note
from crawler.text import counted, some_of

if TYPE_CHECKING:
    from crawler.analysis.compare.history import History, HistoryRow


class _Run(NamedTuple):
    """Versions that share a line."""

    versions: list[str]
    state: str
    marks: list[str]


@subcommand("history", example="armnn/Types.hpp")
@file_argument("file")
@version_option("Repeatable. Default: all cached.")
def command(common: Common, file: str, versions: tuple[str, ...]) -> int:
    """Show a file's includes, or a <header>'s includers, in each version."""
    from crawler.analysis.compare.history import history

    with common.cached_site(versions) as site:
        chosen = site.chosen() if versions else site.versions()
        with advising(reading_externals(site, *chosen)):
            found = history(map(site.graph, chosen), file)
        unread = [row.version for row in found.rows if any(d.kind == "unread" for d in row.doubts)]
        reading = reading_externals(site, *unread) if unread else ""
    if common.json:
        say_json(found)
        return Exit.OK
    say_heading(found.file)
    say_folded(*_lines(found, with_externals=all(row.externals is not None for row in found.rows)))
    newest = found.rows[-1]
    sighted = (doubt for doubt in newest.doubts if doubt.kind in ("ambiguous", "conditional"))
    say_doubts(sighted, f"{newest.version} may have more")
    if unread:
        advice = f" Run: {reading}" if reading else ""
        say_note(f"the external includes of {some_of(unread)} were not read.{advice}")
    return Exit.OK


def _lines(found: "History", *, with_externals: bool) -> Iterator[str]:
    """A run of versions in which nothing changed takes one line, unless -v."""
    runs: list[_Run] = []
    for row in found.rows:
        state = _state(row, found.is_external, with_externals)
        marks = _marks(row, is_first=not runs, with_externals=with_externals)
        if runs and row.status == "known" and not marks:
            state += ", no change"
        if runs and (runs[-1].state, runs[-1].marks, marks) == (state, [], []) and verbosity() < 1:
            runs[-1].versions.append(row.version)
        else:
            runs.append(_Run([row.version], state, marks))
    for (first, *later), state, marks in runs:
        span = f" to {later[-1]} ({len(later) + 1} versions)" if later else ""
        yield f"{first}{span}: {state}"
        yield from marks


def _state(row: "HistoryRow", is_external: bool, with_externals: bool) -> str:
    if is_external:
        count = counted(len(row.includers), "includer")
    else:
        count = counted(len(row.includes), "include")
        if with_externals and row.externals:
            count += f" and {counted(len(row.externals), 'external header')}"
    states = {"known": count, "absent": "absent", "unlisted": "not on the site, but may exist"}
    return states.get(row.status, f"{count} or more, unsettled")


def _marks(row: "HistoryRow", *, is_first: bool, with_externals: bool) -> list[str]:
    def named(files: Sequence[str], externals: Sequence[str] | None) -> list[str]:
        return [*files, *(f"<{name}>" for name in externals or () if with_externals)]

    marks = {
        " ": named(row.includes + row.includers, row.externals) if is_first else [],
        "+": named(row.added, row.externals_added),
        "-": named(row.removed, row.externals_removed),
        "?": row.undetermined,
    }
    return [f"  {mark} {name}" for mark, names in marks.items() for name in names]
