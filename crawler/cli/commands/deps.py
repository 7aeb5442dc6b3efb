"""`crawl deps`, and what it shares with `rdeps`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import (
    Exit,
    on_terminal,
    say,
    say_heading,
    say_json,
    say_table,
    say_unsettled,
)
from crawler.cli.flags import file_argument, positive, version_option
from crawler.errors import UsageError
from crawler.text import counted

if TYPE_CHECKING:
    from crawler.analysis.queries import Branch


def related_command(name: str, help: str, example: str, *, reverse: bool) -> click.Command:
    @subcommand(name, example=example)
    @file_argument("file")
    @click.option("--transitive", is_flag=True, help="Follow chains of any length.")
    @click.option("--depth", type=positive, metavar="N", help="Follow chains up to N long.")
    @click.option("--tree", is_flag=True, help="Draw the chains; implies --transitive.")
    @click.option("--by-dir", is_flag=True, help="Count the files by folder.")
    @version_option()
    def handler(
        common: Common,
        file: str,
        transitive: bool,
        depth: int | None,
        tree: bool,
        by_dir: bool,
        versions: tuple[str, ...],
    ) -> int:
        import msgspec

        from crawler.analysis import queries
        from crawler.analysis.names import folder_of

        if tree and by_dir:
            raise UsageError("--tree and --by-dir are two shapes of one answer. Drop one.")
        graph = common.one_graph(versions)
        transitive = transitive or tree
        ask = queries.rdeps if reverse else queries.deps
        answer = ask(graph, file, transitive=transitive, depth=depth)
        version = graph.versions[0].name
        folders = Counter(map(folder_of, answer.files)).most_common()
        if common.json:
            extra = {"by_dir": dict(folders)} if by_dir else {}
            say_json({**msgspec.to_builtins(answer), "version": version, **extra})
            return Exit.OK

        how = (
            f"within {counted(depth, 'step')}" if depth else "in all" if transitive else "directly"
        )
        verb = "is included by" if reverse else "includes"
        say_heading(
            f"{answer.file} {verb} {counted(len(answer.files), 'file')} {how} ({version})\n"
        )
        if tree:
            say(*tree_lines(queries.tree(graph, answer.file, reverse=reverse, depth=depth)))
        elif by_dir:
            say_table(("Files", "Folder"), ((count, folder) for folder, count in folders))
        else:
            say(*answer.files)
        say_unsettled(answer.unsettled, "there may be more")
        return Exit.OK

    handler.help = help
    return handler


def tree_lines(branches: Iterable["Branch"]) -> Iterator[str]:
    tee, elbow, bar, gap = ("├── ", "└── ", "│   ", "    ") if on_terminal() else ("  ",) * 4
    trunk: list[str] = []
    for branch in branches:
        del trunk[max(branch.depth - 1, 0) :]
        joint = "" if branch.depth == 0 else elbow if branch.is_last else tee
        yield "".join(trunk) + joint + branch.path + (" (*)" if branch.is_repeat else "")
        if branch.depth:
            trunk.append(gap if branch.is_last else bar)


command = related_command(
    "deps", "List what a file includes.", "Layer.hpp --tree --depth 2", reverse=False
)
