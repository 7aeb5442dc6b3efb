"""`crawl files`."""

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.completion import complete_file
from crawler.cli.console import Exit, say, say_json
from crawler.cli.flags import version_option
from crawler.cli.notes import say_note, say_title
from crawler.model.versions import version_title
from crawler.text import counted, some_of


@subcommand("files", example="'include/**/*Tensor*'")
@click.argument("pattern", required=False, shell_complete=complete_file)
@version_option()
def command(common: Common, pattern: str | None, versions: tuple[str, ...]) -> int:
    """List the files, or those that match a glob or a part of a path."""
    from crawler.analysis.graph.index import external_kinds
    from crawler.analysis.graph.selection import files, matching
    from crawler.analysis.graph.typed_paths import bracketed, nearest

    graph = common.one_graph(versions)
    version = graph.versions[0].name
    found = files(graph, pattern)
    kinds = external_kinds(graph)
    unlisted = matching(sorted(name[1:-1] for name in kinds if kinds[name] == "unlisted"), pattern)
    if common.json:
        say_json({"version": version, "files": found, "unlisted": unlisted})
        return Exit.OK
    say_title(f"{counted(len(found), 'file')} ({version})".removesuffix(" (.)"))
    say(*found)
    if unlisted:
        names = some_of([*map(bracketed, unlisted)])
        say_note(f"the library also includes {names}, which the site does not list.")
    elif pattern and not found:
        hint = nearest(pattern, files(graph))
        say_note(f"no file of {version_title(version)} matches {pattern}.{hint}")
    return Exit.OK
