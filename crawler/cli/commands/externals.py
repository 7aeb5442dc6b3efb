"""`crawl externals`: the headers that a library includes from outside itself."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.completion import complete_version
from crawler.cli.console import Exit, on_terminal, say_table, verbosity
from crawler.cli.notes import (
    command_to_read_externals,
    say_doubts,
    say_note,
    say_wrapped,
    show_as_spelled,
    suggesting_crawl,
)
from crawler.errors import UsageError
from crawler.text import counted, some_of

if TYPE_CHECKING:
    from crawler.analysis.structure.externals import ExternalHeader

_HEADERS_PER_LIBRARY = 5
_TITLES = {
    "standard": "The standard library",
    "foreign": "Other libraries",
    "unlisted": "The library's own, but not on the site",
    "ambiguous": "Spellings that fit several of its files",
}


@subcommand("externals", example="--under include --new-since 23.11")
@click.option("--under", metavar="DIR", help="Only those included from this folder.")
@click.option(
    "--new-since",
    metavar="V",
    shell_complete=complete_version,
    help="Only those that this version lacks.",
)
@click.option(
    "--all-sites", is_flag=True, help="Which libraries each cached or configured site uses."
)
@version_option()
def externals_command(
    common: CommonFlags,
    under: str | None,
    new_since: str | None,
    all_sites: bool,
    versions: tuple[str, ...],
) -> int:
    """List the headers from outside the library. -v adds their includers."""
    from crawler.analysis.structure.externals import libraries, require_externals, survey_externals
    from crawler.cli.all_sites import say_externals_of_all_sites
    from crawler.cli.rows import say_rows

    if all_sites:
        if under or new_since or versions or common.site_name:
            raise UsageError(
                "--all-sites takes the newest version of every site, whole. "
                "Drop it, or drop --site, --version, --under and --new-since."
            )
        return say_externals_of_all_sites(common)

    with common.cached_site(versions) as site:
        graph = site.graph(site.one())
        older = site.graph(new_since) if new_since else None
        graphs = [older, graph] if older else [graph]
        lacking = [each for each in graphs if each.externals is None] or graphs
        crawl_command = command_to_read_externals(
            site, *(each.versions[0].name for each in lacking)
        )
    show_as_spelled(graph)
    with suggesting_crawl(crawl_command):
        require_externals(*graphs)
    found = survey_externals(graph, under=under, new_since=older)
    if common.json:
        say_rows(
            graph,
            found.rows,
            found.doubts,
            libraries=libraries(found.rows),
            conditional=found.conditional,
            undetermined=found.undetermined,
        )
        return Exit.OK

    if on_terminal():
        say_wrapped(*_by_library(found.rows))
    else:
        say_table(("Kind", "Includers", "Header"), _table(found.rows))
    if found.conditional:
        names = _some([row.name for row in found.conditional])
        say_note(f"included only under a condition: {names}.")
    if found.undetermined:
        say_note(f"undetermined, as {new_since} may use them unseen: {_some(found.undetermined)}.")
    say_doubts(found.doubts, "there may be more", crawl_command)
    return Exit.OK


def _some(names: Sequence[str]) -> str:
    return some_of(names, len(names) if verbosity() > 0 else 3)


def _table(rows: Sequence["ExternalHeader"]) -> Iterator[tuple[object, ...]]:
    from crawler.analysis.structure.externals import libraries

    by_name = {row.name: row for row in rows}
    for row in (by_name[name] for library in libraries(rows) for name in library.headers):
        includers = row.includers if verbosity() > 0 else ()
        yield "standard" if row.standard else "other", len(row.includers), row.name, *includers


def _by_library(rows: Sequence["ExternalHeader"]) -> Iterator[str]:
    from crawler.analysis.structure.externals import libraries

    by_name, kind, is_full = {row.name: row for row in rows}, None, verbosity() > 0
    yield "Includers  Header" if rows else "No external headers."
    for library in libraries(rows):
        if library.kind != kind:
            kind = library.kind
            yield from ("", _TITLES[kind])
        is_group = kind != "standard" and len(library.headers) > 1
        if is_group:
            size = counted(len(library.headers), "header")
            yield f"{library.includers:>9,}  {library.name} ({size})"
        indent = "  " if is_group else ""
        shown = (
            library.headers[:_HEADERS_PER_LIBRARY] if is_group and not is_full else library.headers
        )
        for name in shown:
            yield f"{len(by_name[name].includers):>9,}  {indent}<{name}>"
            yield from (f"{'':>13}{indent}{path}" for path in by_name[name].includers if is_full)
        if rest := len(library.headers) - len(shown):
            yield f"{'':>13}and {rest:,} more; -v lists them"
