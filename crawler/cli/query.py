"""`crawl deps`, `rdeps` and `why`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from crawler.analysis import queries
from crawler.analysis.names import folder_of
from crawler.cli.cached import one_graph
from crawler.cli.console import (
    Exit,
    on_terminal,
    say,
    say_aside,
    say_heading,
    say_json,
    say_table,
    say_unsettled,
)
from crawler.text import counted


def deps(arguments: Namespace) -> int:
    return _related(arguments, reverse=False)


def rdeps(arguments: Namespace) -> int:
    return _related(arguments, reverse=True)


def _related(arguments: Namespace, *, reverse: bool) -> int:
    graph, depth = one_graph(arguments), arguments.depth
    transitive = arguments.transitive or arguments.tree
    ask = queries.rdeps if reverse else queries.deps
    answer = ask(graph, arguments.file, transitive=transitive, depth=depth)
    version = graph.versions[0].name
    folders = Counter(map(folder_of, answer.files)).most_common()
    if arguments.json:
        by_dir = {"by_dir": dict(folders)} if arguments.by_dir else {}
        say_json({**msgspec.to_builtins(answer), "version": version, **by_dir})
        return Exit.OK

    how = f"within {counted(depth, 'step')}" if depth else "in all" if transitive else "directly"
    verb = "is included by" if reverse else "includes"
    say_heading(f"{answer.file} {verb} {counted(len(answer.files), 'file')} {how} ({version})\n")
    if arguments.tree:
        say(*tree_lines(queries.tree(graph, answer.file, reverse=reverse, depth=depth)))
    elif arguments.by_dir:
        say_table(("Files", "Folder"), ((count, folder) for folder, count in folders))
    else:
        say(*answer.files)
    say_unsettled(answer.unsettled, "there may be more")
    return Exit.OK


def tree_lines(branches: Iterable[queries.Branch]) -> Iterator[str]:
    tee, elbow, bar, gap = ("├── ", "└── ", "│   ", "    ") if on_terminal() else ("  ",) * 4
    trunk: list[str] = []
    for branch in branches:
        del trunk[max(branch.depth - 1, 0) :]
        joint = "" if branch.depth == 0 else elbow if branch.is_last else tee
        yield "".join(trunk) + joint + branch.path + (" (*)" if branch.is_repeat else "")
        if branch.depth:
            trunk.append(gap if branch.is_last else bar)


def why(arguments: Namespace) -> int:
    graph = one_graph(arguments)
    answer = queries.why(graph, arguments.source, arguments.target, limit=arguments.limit)
    on_chains = {path for chain in answer.chains for path in chain}
    urls = {file.path: file.url for file in graph.files if file.path in on_chains}
    if arguments.json:
        say_json({**msgspec.to_builtins(answer), "version": graph.versions[0].name, "urls": urls})
    elif answer.answer == "no_path":
        say(f"No path: {answer.source} does not reach {answer.target}.")
    elif answer.answer == "cannot_tell":
        say(f"Cannot tell: no proven chain leads from {answer.source} to {answer.target}.")
        say_unsettled(answer.unsettled, "a chain may still exist")
    else:
        for chain in answer.chains:
            if on_terminal():
                say(chain[0], *(f"{'  ' * n}└─ {path}" for n, path in enumerate(chain[1:])), "")
            else:
                say(" -> ".join(chain))
        in_order = dict.fromkeys(path for chain in answer.chains for path in chain)
        say_aside("Docs:", *(f"  {urls[path]}" for path in in_order if urls[path]))
    return Exit.OK
