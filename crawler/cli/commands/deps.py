"""`crawl deps`, and what it shares with `rdeps`."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, draws_lines, on_terminal, say, say_json, say_table
from crawler.cli.flags import file_argument, positive, version_option
from crawler.cli.notes import asking, say_doubts, say_title
from crawler.errors import UsageError
from crawler.text import counted

if TYPE_CHECKING:
    from crawler.analysis.structure.relations import Related, TreeNode


def related_command(name: str, help: str, example: str, *, reverse: bool) -> click.Command:
    @subcommand(name, example=example)
    @file_argument("files", "FILE...", nargs=-1)
    @click.option("--transitive", is_flag=True, help="Follow chains of any length.")
    @click.option("--depth", type=positive, metavar="N", help="Follow chains up to N long.")
    @click.option("--tree", is_flag=True, help="Draw the chains; implies --transitive.")
    @click.option("--by-dir", is_flag=True, help="Count the files by folder.")
    @version_option()
    def handler(
        common: Common,
        files: tuple[str, ...],
        transitive: bool,
        depth: int | None,
        tree: bool,
        by_dir: bool,
        versions: tuple[str, ...],
    ) -> int:
        import msgspec

        from crawler.analysis.graph.typed_paths import bracketed, folder_of
        from crawler.analysis.structure import relations

        if tree and by_dir:
            raise UsageError("--tree and --by-dir are two shapes of one answer. Drop one.")
        transitive = transitive or tree
        ask = relations.rdeps if reverse else relations.deps
        with asking(common, versions) as (graph, reading):
            answer = ask(graph, files, transitive=transitive, depth=depth)
        version = graph.versions[0].name
        folders = Counter(map(folder_of, answer.files)).most_common()
        if common.json:
            extra = {"by_dir": dict(folders)} if by_dir else {}
            say_json({**msgspec.to_builtins(answer), "version": version, **extra})
            return Exit.OK

        how = (
            f"within {counted(depth, 'step')}" if depth else "in all" if transitive else "directly"
        )
        say_title(f"{_summary(answer, reverse)} {how} ({version})".removesuffix(" (.)"))
        if tree:
            branches = relations.tree(
                graph, answer.asked, reverse=reverse, depth=depth, externals=bool(answer.externals)
            )
            say(*tree_lines(branches))
        elif by_dir:
            say_table(("Files", "Folder"), ((count, folder) for folder, count in folders))
        else:
            say(*answer.files, *map(bracketed, answer.externals or ()))
        say_doubts(answer.doubts, "there may be more", reading)
        return Exit.OK

    handler.help = f"{help}\n\nFILE is a file, an external <header>, a folder or a glob."
    return handler


def _summary(answer: "Related", reverse: bool) -> str:
    found = counted(len(answer.files), "other file" if len(answer.asked) > 1 else "file")
    if answer.externals:
        found += f" and {counted(len(answer.externals), 'external header')}"
    elif answer.externals is None:
        found += " of the library"
    if len(answer.asked) == 1:
        return f"{answer.file} {'is included by' if reverse else 'includes'} {found}"
    subject = f"The {len(answer.asked):,} files of {answer.file}"
    return f"{subject} {'are included by' if reverse else 'include'} {found}"


def tree_lines(branches: Iterable["TreeNode"]) -> Iterator[str]:
    tee, elbow, bar, gap = ("├── ", "└── ", "│   ", "    ") if draws_lines() else ("  ",) * 4
    room = shutil.get_terminal_size().columns
    trunk: list[str] = []
    for branch in branches:
        del trunk[max(branch.depth - 1, 0) :]
        joint = "" if branch.depth == 0 else elbow if branch.is_last else tee
        lead, name = "".join(trunk) + joint, branch.path + (" (*)" if branch.is_repeat else "")
        if on_terminal() and lead and len(lead + name) > room:
            yield lead.rstrip()
            yield name.rjust(room)
        else:
            yield lead + name
        if branch.depth:
            trunk.append(gap if branch.is_last else bar)


command = related_command(
    "deps", "List what a file includes.", "Layer.hpp --tree --depth 2", reverse=False
)
