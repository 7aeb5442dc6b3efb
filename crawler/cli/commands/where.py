"""`crawl where`."""

from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say, say_aside, say_json, say_table
from crawler.cli.flags import version_option
from crawler.text import some_of

if TYPE_CHECKING:
    from crawler.analysis.symbols.where import Absence, Where, WhereRow
    from crawler.snapshots.cached import CachedSite


@subcommand("where", example="armnn::TensorInfo")
@click.argument("name")
@version_option("Repeatable. Default: all cached.")
def command(common: Common, name: str, versions: tuple[str, ...]) -> int:
    """Show which header declares a name, in each cached version."""
    from crawler.analysis.symbols.where import where

    with common.cached_site(versions) as site:
        chosen = site.chosen() if versions else site.versions()
        found = where(((site.graph(version), site.names(version)) for version in chosen), name)
        notes = _notes(found, site)
    if common.json:
        say_json(found)
    elif found.rows:
        say_table(("Version", "Name", "Kind", "Where"), map(_cells, found.rows))
    else:
        say(_nothing_found(found))
    say_aside(*notes)
    return Exit.OK


def _cells(row: "WhereRow") -> tuple[str, str, str, str]:
    kind = row.kind.replace("_", " ") + (", forward" if row.forward else "")
    condition = f"  if {row.condition}" if row.condition and on_terminal() else ""
    return row.version, row.name, kind, f"{row.file}:{row.line}{condition}"


def _nothing_found(found: "Where") -> str:
    hint = f" Did you mean {', '.join(found.suggestions)}?" if found.suggestions else ""
    if any(absence.answer == "cannot_tell" for absence in found.absences):
        return f"Cannot tell: {found.name} is not among the names that were read.{hint}"
    return f"No header declares {found.name} outside a class.{hint}"


def _notes(found: "Where", site: "CachedSite") -> list[str]:
    """One for each reason, however many versions share it."""
    groups: dict[str, list[Absence]] = {}
    for absence in found.absences:
        groups.setdefault(_reason(absence), []).append(absence)
    notes = []
    for reason, absences in groups.items():
        versions, last = some_of([absence.version for absence in absences]), absences[-1]
        if last.answer == "cannot_tell":
            notes.append(f"note: cannot tell for {versions}: {reason}.")
        elif found.rows:
            notes.append(f"note: no header of {versions} declares it.")
        if last.answer == "cannot_tell" and (not last.doubt or last.doubt.kind == "unread"):
            read = site.command(last.version, "--listings", "headers")
            notes[-1] += f" If the site has listings, this reads them: {read}"
    return notes


def _reason(absence: "Absence") -> str:
    if absence.answer == "absent":
        return ""
    return absence.doubt.words if absence.doubt else "no listing was read"
