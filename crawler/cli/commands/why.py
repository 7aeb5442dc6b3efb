"""`crawl why`."""

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say, say_aside, say_json, say_unsettled
from crawler.cli.flags import file_argument, limit_option, version_option


@subcommand("why", example="Layer.cpp Half.hpp")
@file_argument("source", "FROM")
@file_argument("target", "TO")
@limit_option(5, "chains")
@version_option()
def command(common: Common, source: str, target: str, limit: int, versions: tuple[str, ...]) -> int:
    """Show the shortest chains from one file to another."""
    import msgspec

    from crawler.analysis import queries

    graph = common.one_graph(versions)
    answer = queries.why(graph, source, target, limit=limit)
    on_chains = {path for chain in answer.chains for path in chain}
    urls = {file.path: file.url for file in graph.files if file.path in on_chains}
    if common.json:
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
