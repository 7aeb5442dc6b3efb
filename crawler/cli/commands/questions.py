"""The questions about one version's includes: `files`, `deps`, `rdeps`, `why` and `cycles`."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import click

import crawler
from crawler.cli.command import file_argument, limit_option, positive, subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.completion import complete_file
from crawler.cli.console import (
    Exit,
    can_draw_lines,
    on_terminal,
    say,
    say_heading,
    say_json,
    say_table,
    say_to_stderr,
)
from crawler.cli.notes import graph_for_question, say_doubts, say_note, say_title, say_wrapped
from crawler.errors import UsageError
from crawler.model.versions import version_title
from crawler.text import counted, some_of


@subcommand("files", example="'include/**/*Tensor*'")
@click.argument("pattern", required=False, shell_complete=complete_file)
@version_option()
def files_command(common: CommonFlags, pattern: str | None, versions: tuple[str, ...]) -> int:
    """List the files, or those that match a glob or a part of a path."""
    from crawler.analysis.graph.index import external_kinds
    from crawler.analysis.graph.selection import files, matching
    from crawler.analysis.graph.typed_paths import bracketed, suggest_path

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
        hint = suggest_path(pattern, files(graph))
        say_note(f"no file of {version_title(version)} matches {pattern}.{hint}")
    return Exit.OK


if TYPE_CHECKING:
    from crawler.analysis.structure.relations import Related, TreeNode, Why


def _related_command(name: str, help: str, example: str, *, reverse: bool) -> click.Command:
    """Make `deps`, or with `reverse` `rdeps`. They take the same flags."""

    @subcommand(name, example=example)
    @file_argument("files", "FILE...", nargs=-1)
    @click.option("--transitive", is_flag=True, help="Follow chains of any length.")
    @click.option("--depth", type=positive, metavar="N", help="Follow chains up to N long.")
    @click.option("--tree", is_flag=True, help="Draw the chains; implies --transitive.")
    @click.option("--by-dir", is_flag=True, help="Count the files by folder.")
    @version_option()
    def handler(
        common: CommonFlags,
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
        with graph_for_question(common, versions) as (graph, crawl_command):
            answer = ask(graph, files, transitive=transitive, depth=depth)
        version = graph.versions[0].name
        folders = Counter(map(folder_of, answer.files)).most_common()
        if common.json:
            extra = {"by_dir": dict(folders)} if by_dir else {}
            say_json({**msgspec.to_builtins(answer), "version": version, **extra})
            return Exit.OK

        if depth:
            how = f"within {counted(depth, 'step')}"
        else:
            how = "in all" if transitive else "directly"
        say_title(f"{_related_title(answer, reverse)} {how} ({version})".removesuffix(" (.)"))
        if tree:
            branches = relations.tree(
                graph, answer.asked, reverse=reverse, depth=depth, externals=bool(answer.externals)
            )
            say(*_tree_lines(branches))
        elif by_dir:
            say_table(("Files", "Folder"), ((count, folder) for folder, count in folders))
        else:
            say(*answer.files, *map(bracketed, answer.externals or ()))
        say_doubts(answer.doubts, "there may be more", crawl_command)
        return Exit.OK

    handler.help = f"{help}\n\nFILE is a file, an external <header>, a folder or a glob."
    return handler


def _related_title(answer: "Related", reverse: bool) -> str:
    found = counted(len(answer.files), "other file" if len(answer.asked) > 1 else "file")
    if answer.externals:
        found += f" and {counted(len(answer.externals), 'external header')}"
    elif answer.externals is None:
        found += " of the library"
    if len(answer.asked) == 1:
        return f"{answer.file} {'is included by' if reverse else 'includes'} {found}"
    subject = f"The {len(answer.asked):,} files of {answer.file}"
    return f"{subject} {'are included by' if reverse else 'include'} {found}"


def _tree_lines(branches: Iterable["TreeNode"]) -> Iterator[str]:
    """Draw a tree from its nodes, which come depth first."""
    tee, elbow, bar, gap = ("├── ", "└── ", "│   ", "    ") if can_draw_lines() else ("  ",) * 4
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


deps_command = _related_command(
    "deps", "List what a file includes.", "Layer.hpp --tree --depth 2", reverse=False
)


rdeps_command = _related_command(
    "rdeps", "List what includes a file.", "armnn/Types.hpp --transitive --by-dir", reverse=True
)


@subcommand("why", example="Layer.cpp Half.hpp")
@file_argument("source", "FROM")
@file_argument("target", "TO")
@limit_option(5, "chains")
@version_option()
def why_command(
    common: CommonFlags, source: str, target: str, limit: int, versions: tuple[str, ...]
) -> int:
    """Show the shortest chains from one file to another, or to an external <header>."""
    import msgspec

    from crawler.analysis.structure.relations import why

    with graph_for_question(common, versions) as (graph, crawl_command):
        answer = why(graph, source, target, limit=limit)
    chains = [*answer.chains, *(each.chain for each in answer.conditional_chains)]
    on_chains = dict.fromkeys(path for chain in chains for path in chain)
    urls = {file.path: file.url for file in graph.files if file.path in on_chains}
    if common.json:
        say_json({**msgspec.to_builtins(answer), "version": graph.versions[0].name, "urls": urls})
        return Exit.OK
    _say_why(answer)
    shown = {step for chain in chains for step in pairwise(chain)}
    others = (doubt for doubt in answer.doubts if (doubt.file, doubt.name) not in shown)
    say_doubts(
        others, "another chain may exist" if chains else "a chain may still exist", crawl_command
    )
    if links := [f"  {url}" for path in on_chains if (url := urls.get(path))]:
        say_to_stderr("Docs:", *links)
    return Exit.OK


def _say_why(answer: "Why") -> None:
    for chain in answer.chains:
        _say_chain(chain)
    for each in answer.conditional_chains:
        say_wrapped(f"Only if {', and '.join(each.conditions)}:")
        _say_chain(each.chain)
    if answer.answer == "no_path":
        scope = " in the configuration that the site documents" if answer.without_listing else ""
        where = " through the includes that were read" if answer.doubts else ""
        say_wrapped(f"No path{scope}: {answer.source} does not reach {answer.target}{where}.")
    elif answer.answer == "cannot_tell" and not answer.conditional_chains:
        say_wrapped(f"Cannot tell: no proven chain leads from {answer.source} to {answer.target}.")


def _say_chain(chain: Sequence[str]) -> None:
    if can_draw_lines():
        say_wrapped(chain[0], *(f"{'  ' * n}└─ {path}" for n, path in enumerate(chain[1:])), "")
    else:
        say(" -> ".join(chain))


@subcommand("cycles", example="--dirs")
@click.option("--dirs", is_flag=True, help="Between folders.")
@click.option("--depth", type=positive, metavar="N", help="Folders cut to N levels.")
@version_option()
def cycles_command(
    common: CommonFlags, dirs: bool, depth: int | None, versions: tuple[str, ...]
) -> int:
    """List include cycles between files or folders."""
    from crawler.analysis.graph.doubts import hints_at_more_includes
    from crawler.analysis.graph.index import Index
    from crawler.analysis.structure.cycles import cycle_doubts
    from crawler.cli.rows import say_rows

    dirs = dirs or bool(depth)
    with graph_for_question(common, versions) as (graph, crawl_command):
        found = crawler.cycles(graph, dirs=dirs, depth=depth)
    doubts = cycle_doubts(Index(graph), dirs=dirs, depth=depth)
    if common.json:
        say_rows(graph, found, doubts)
        return Exit.OK
    noun = "folder" if dirs else "file"
    for cycle in found:
        say_heading(f"{counted(len(cycle.members), noun)} include each other. A shortest cycle:")
        say(("  " if on_terminal() else "") + " -> ".join(cycle.example))
        for source, target in cycle.includes if dirs else ():
            say_heading(f"    {source} includes {target}")
        if len(cycle.members) >= len(cycle.example):
            say_heading(f"  All of them: {some_of(cycle.members, 20)}")
        say_heading("")
    if not found:
        say_to_stderr(
            f"No {'proven ' if hints_at_more_includes(doubts) else ''}cycle between {noun}s."
        )
    say_doubts(doubts, "there may be more" if found else "there may be one", crawl_command)
    return Exit.OK
