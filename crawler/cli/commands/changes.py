"""The questions about what changed between versions: `diff`, `where` and `history`."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

import click

from crawler.cli.command import file_argument, subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.completion import complete_graph
from crawler.cli.console import (
    Exit,
    on_terminal,
    say,
    say_heading,
    say_json,
    say_table,
    say_to_stderr,
    verbosity,
)
from crawler.cli.notes import (
    command_to_read_externals,
    command_to_read_listings,
    say_doubts,
    say_note,
    say_wrapped,
    show_as_spelled,
    suggesting_crawl,
)
from crawler.errors import UsageError
from crawler.text import counted, some_of

if TYPE_CHECKING:
    from crawler.analysis.compare.history import History, HistoryRow
    from crawler.analysis.compare.result import Diff
    from crawler.analysis.symbols.where import Absence, SearchedVersion, Where, WhereRow
    from crawler.workspace.cached import CachedSite
    from crawler.workspace.snapshot import Snapshot


@subcommand("diff", example="23.11 24.02 --under include")
@click.argument("old_name", metavar="OLD", shell_complete=complete_graph)
@click.argument("new_name", metavar="NEW", shell_complete=complete_graph)
@click.option("--under", metavar="DIR", help="Only the files of this folder.")
@click.option("--code", is_flag=True, help="Add each public header's changed code.")
@click.option("--exit-code", is_flag=True, help="Exit with 4 if a change is listed.")
@click.option("--format", type=click.Choice(["text", "json", "markdown"]), default="text")
def diff_command(
    common: CommonFlags,
    old_name: str,
    new_name: str,
    under: str | None,
    code: bool,
    exit_code: bool,
    format: str,
) -> int:
    """Show what changed between two versions, with what may break users first.

    OLD and NEW are each a cached version, a graph's .json, or a folder of sources or of
    Doxygen's output.
    """
    from crawler.render.diff import as_markdown, as_text, code_as_text
    from crawler.render.outline import outline
    from crawler.workspace.changes import diff_of_snapshots

    if code and old_name.endswith(".json") and new_name.endswith(".json"):
        raise UsageError("A graph's JSON holds no code. For --code, give versions or folders.")
    old, new = (common.snapshot(s, with_names=True, with_texts=code) for s in (old_name, new_name))
    show_as_spelled(old.graph)
    show_as_spelled(new.graph)
    are_cached = old.is_cached and new.is_cached
    with common.cached_site([old_name]) if are_cached else nullcontext() as site:
        changes = diff_of_snapshots(old, new, site, under)
        if common.json or format == "json":
            say_json(changes)
        elif format == "markdown":
            say(as_markdown(changes, full=verbosity() > 0).removesuffix("\n"))
        else:
            say_wrapped(*as_text(changes, full=verbosity() > 0).removesuffix("\n").split("\n"))
            if code:
                say("", code_as_text(changes).removesuffix("\n"))
            _say_what_was_not_read(site, changes, (old, new))
            if site and outline(changes).verdict == "breaks":
                command = _upgrade_command_line(common, changes)
                say_note(f"to see what this means for your code, run in its folder: {command}")
    if not exit_code:
        return Exit.OK
    if changes.has_changes:
        return Exit.FINDINGS
    is_sure = old.graph.complete and new.graph.complete and not changes.has_doubts
    return Exit.OK if is_sure else Exit.PARTIAL


def _upgrade_command_line(common: CommonFlags, changes: "Diff") -> str:
    flags = {
        "--base-url": common.given_url,
        "--site": common.site_name,
        "--config": common.given_config,
        "--cache-dir": common.given_cache_dir,
    }
    given = (word for flag, value in flags.items() if value for word in (flag, str(value)))
    return shlex.join(["crawl", "upgrade", changes.old, changes.new, ".", *given])


def _say_what_was_not_read(
    site: "CachedSite | None", changes: "Diff", sides: Sequence["Snapshot"]
) -> None:
    from crawler.analysis.compare.diff import has_public_listings

    def advice(command: str) -> str:
        if command:
            return f" Run: {command}"
        return " The site does not show more." if site else ""

    if unread := [snapshot.label for snapshot in sides if snapshot.graph.externals is None]:
        say_note(
            "external includes were not read, so they are not compared, and a header that only "
            "left the site looks removed."
            + advice(command_to_read_externals(site, *unread) if site else "")
        )
    if not changes.breaks.names_compared:
        unread = [s.label for s in sides if not (s.names and has_public_listings(s.graph))]
        say_note(
            "without both listings of a file, its declarations are not compared, and an #if taken "
            "otherwise looks like a change."
            + advice(command_to_read_listings(site, *unread) if site else "")
        )


@subcommand("where", example="armnn::TensorInfo")
@click.argument("name")
@click.option("--code", is_flag=True, help="Show each change of the declaration; find members too.")
@version_option("Repeatable. Default: all cached.")
def where_command(common: CommonFlags, name: str, code: bool, versions: tuple[str, ...]) -> int:
    """Show which header declares a name, in each cached version."""
    from crawler.analysis.symbols.where import where

    with common.cached_site(versions) as site:
        chosen = site.chosen() if versions else site.versions()
        found = where((_read_version(site, version, code=code) for version in chosen), name)
        notes = _where_notes(found, site, code=code)
    if common.json:
        say_json(found)
    elif found.rows and code:
        say(*_lines_with_code(found.rows))
    elif found.rows:
        say_table(("Version", "Name", "Kind", "Where"), map(_where_cells, found.rows))
    else:
        say(_nothing_found(found, code=code))
    say_to_stderr(*notes)
    return Exit.OK


def _read_version(site: "CachedSite", version: str, *, code: bool) -> "SearchedVersion":
    from crawler.analysis.graph.public import is_header

    graph, names = site.graph(version), site.names(version)
    return (graph, names, site.texts(version, is_header)) if code and names else (graph, names)


def _lines_with_code(rows: Sequence["WhereRow"]) -> Iterator[str]:
    """Show each declaration in turn, with its code, from its oldest version on."""
    histories: dict[tuple[str, bool], list[WhereRow]] = {}
    for row in rows:
        histories.setdefault((row.name, row.forward), []).append(row)
    for number, history in enumerate(histories.values()):
        if number:
            yield ""
        for row in history:
            version, name, kind, place = _where_cells(row)
            yield f"{version}  {name}  {kind}  {place}"
            if row.code:
                yield from (f"    {line}" for line in row.code.split("\n"))


def _where_cells(row: "WhereRow") -> tuple[str, str, str, str]:
    kind = row.kind.replace("_", " ") + (", forward" if row.forward else "")
    condition = f"  if {row.condition}" if row.condition and on_terminal() else ""
    line = f":{row.line}" if row.line else ""
    return row.version, row.name, kind, f"{row.file}{line}{condition}"


def _nothing_found(found: "Where", *, code: bool) -> str:
    hint = f" Did you mean {', '.join(found.suggestions)}?" if found.suggestions else ""
    if not code:
        hint += " To look for a member, add --code."
    if any(absence.answer == "cannot_tell" for absence in found.absences):
        return f"Cannot tell: {found.name} is not among the names that were read.{hint}"
    members = ", and no member's text matches" if code else ""
    return f"No header declares {found.name} outside a class{members}.{hint}"


def _where_notes(found: "Where", site: "CachedSite", *, code: bool) -> list[str]:
    """Say where a name was not found: one note for each reason, however many versions share it."""
    groups: dict[str, list[Absence]] = {}
    for absence in found.absences:
        groups.setdefault(_absence_reason(absence, code=code), []).append(absence)
    notes = []
    for reason, absences in groups.items():
        versions, last = some_of([absence.version for absence in absences]), absences[-1]
        if last.answer == "cannot_tell":
            notes.append(f"note: cannot tell for {versions}: {reason}.")
        elif found.rows:
            notes.append(f"note: no header of {versions} declares it.")
        is_unread = last.answer == "cannot_tell" and (not last.doubt or last.doubt.kind == "unread")
        if is_unread and (read := command_to_read_listings(site, last.version)):
            notes[-1] += f" If the site has listings, this reads them: {read}"
    if code and found.rows:
        notes.append("note: code is shown where it first appears and where it changes.")
    if any(row.kind == "text_match" for row in found.rows):
        notes.append("note: a member is a match of the text; inherited ones are not found.")
    return notes


def _absence_reason(absence: "Absence", *, code: bool) -> str:
    if absence.answer == "absent":
        return ""
    if code and absence.doubt and absence.doubt.kind == "member":
        return f"no text of {absence.doubt.detail} matches, but a base class or macro may supply it"
    return absence.doubt.words if absence.doubt else "no listing was read"


class _VersionSpan(NamedTuple):
    """Consecutive versions that share a line of `history`."""

    versions: list[str]
    state: str
    marks: list[str]


@subcommand("history", example="armnn/Types.hpp")
@file_argument("file")
@version_option("Repeatable. Default: all cached.")
def history_command(common: CommonFlags, file: str, versions: tuple[str, ...]) -> int:
    """Show a file's includes, or a <header>'s includers, in each version."""
    from crawler.analysis.compare.history import history

    with common.cached_site(versions) as site:
        chosen = site.chosen() if versions else site.versions()
        with suggesting_crawl(command_to_read_externals(site, *chosen)):
            found = history(map(site.graph, chosen), file)
        unread = [row.version for row in found.rows if any(d.kind == "unread" for d in row.doubts)]
        crawl_command = command_to_read_externals(site, *unread) if unread else ""
    if common.json:
        say_json(found)
        return Exit.OK
    say_heading(found.file)
    say_wrapped(
        *_history_lines(found, with_externals=all(row.externals is not None for row in found.rows))
    )
    newest = found.rows[-1]
    open_includes = (doubt for doubt in newest.doubts if doubt.kind in ("ambiguous", "conditional"))
    say_doubts(open_includes, f"{newest.version} may have more")
    if unread:
        advice = f" Run: {crawl_command}" if crawl_command else ""
        say_note(f"the external includes of {some_of(unread)} were not read.{advice}")
    return Exit.OK


def _history_lines(found: "History", *, with_externals: bool) -> Iterator[str]:
    """Word a history. Consecutive versions without a change share one line, unless -v."""
    runs: list[_VersionSpan] = []
    for row in found.rows:
        state = _state(row, found.is_external, with_externals)
        marks = _marks(row, is_first=not runs, with_externals=with_externals)
        if runs and row.status == "known" and not marks:
            state += ", no change"
        is_like_last = runs and runs[-1].state == state and not runs[-1].marks and not marks
        if is_like_last and verbosity() < 1:
            runs[-1].versions.append(row.version)
        else:
            runs.append(_VersionSpan([row.version], state, marks))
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
    """The includes that a version added, removed or left undetermined, each after its sign."""

    def named(files: Sequence[str], externals: Sequence[str] | None) -> list[str]:
        return [*files, *(f"<{name}>" for name in externals or () if with_externals)]

    marks = {
        " ": named(row.includes + row.includers, row.externals) if is_first else [],
        "+": named(row.added, row.externals_added),
        "-": named(row.removed, row.externals_removed),
        "?": row.undetermined,
    }
    return [f"  {mark} {name}" for mark, names in marks.items() for name in names]
