"""`crawl where`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say, say_aside, say_json, say_table
from crawler.cli.flags import version_option
from crawler.cli.notes import reading_listings
from crawler.text import some_of

if TYPE_CHECKING:
    from crawler.analysis.symbols.where import Absence, Version, Where, WhereRow
    from crawler.workspace.cached import CachedSite


@subcommand("where", example="armnn::TensorInfo")
@click.argument("name")
@click.option("--code", is_flag=True, help="Show each change of the declaration; find members too.")
@version_option("Repeatable. Default: all cached.")
def command(common: Common, name: str, code: bool, versions: tuple[str, ...]) -> int:
    """Show which header declares a name, in each cached version."""
    from crawler.analysis.symbols.where import where

    with common.cached_site(versions) as site:
        chosen = site.chosen() if versions else site.versions()
        found = where((_read(site, version, code=code) for version in chosen), name)
        notes = _notes(found, site, code=code)
    if common.json:
        say_json(found)
    elif found.rows and code:
        say(*_with_code(found.rows))
    elif found.rows:
        say_table(("Version", "Name", "Kind", "Where"), map(_cells, found.rows))
    else:
        say(_nothing_found(found, code=code))
    say_aside(*notes)
    return Exit.OK


def _read(site: "CachedSite", version: str, *, code: bool) -> "Version":
    from crawler.analysis.graph.public import is_header

    graph, names = site.graph(version), site.names(version)
    return (graph, names, site.texts(version, is_header)) if code and names else (graph, names)


def _with_code(rows: Sequence["WhereRow"]) -> Iterator[str]:
    """One declaration at a time, from its oldest version on."""
    histories: dict[tuple[str, bool], list[WhereRow]] = {}
    for row in rows:
        histories.setdefault((row.name, row.forward), []).append(row)
    for number, history in enumerate(histories.values()):
        yield from [""] if number else []
        for row in history:
            version, name, kind, place = _cells(row)
            yield f"{version}  {name}  {kind}  {place}"
            yield from (f"    {line}" for line in row.code.split("\n")) if row.code else ()


def _cells(row: "WhereRow") -> tuple[str, str, str, str]:
    kind = row.kind.replace("_", " ") + (", forward" if row.forward else "")
    condition = f"  if {row.condition}" if row.condition and on_terminal() else ""
    line = f":{row.line}" if row.line else ""
    return row.version, row.name, kind, f"{row.file}{line}{condition}"


def _nothing_found(found: "Where", *, code: bool) -> str:
    hint = f" Did you mean {', '.join(found.suggestions)}?" if found.suggestions else ""
    hint += "" if code else " To look for a member, add --code."
    if any(absence.answer == "cannot_tell" for absence in found.absences):
        return f"Cannot tell: {found.name} is not among the names that were read.{hint}"
    members = ", and no member's text matches" if code else ""
    return f"No header declares {found.name} outside a class{members}.{hint}"


def _notes(found: "Where", site: "CachedSite", *, code: bool) -> list[str]:
    """One for each reason, however many versions share it."""
    groups: dict[str, list[Absence]] = {}
    for absence in found.absences:
        groups.setdefault(_reason(absence, code=code), []).append(absence)
    notes = []
    for reason, absences in groups.items():
        versions, last = some_of([absence.version for absence in absences]), absences[-1]
        if last.answer == "cannot_tell":
            notes.append(f"note: cannot tell for {versions}: {reason}.")
        elif found.rows:
            notes.append(f"note: no header of {versions} declares it.")
        is_unread = last.answer == "cannot_tell" and (not last.doubt or last.doubt.kind == "unread")
        if is_unread and (read := reading_listings(site, last.version)):
            notes[-1] += f" If the site has listings, this reads them: {read}"
    if code and found.rows:
        notes.append("note: code is shown where it first appears and where it changes.")
    if any(row.kind == "text_match" for row in found.rows):
        notes.append("note: a member is a match of the text; inherited ones are not found.")
    return notes


def _reason(absence: "Absence", *, code: bool) -> str:
    if absence.answer == "absent":
        return ""
    if code and absence.doubt and absence.doubt.kind == "member":
        return f"no text of {absence.doubt.detail} matches, but a base class or macro may supply it"
    return absence.doubt.words if absence.doubt else "no listing was read"
