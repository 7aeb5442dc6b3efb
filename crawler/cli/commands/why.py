"""`crawl why`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, draws_lines, say, say_aside, say_json
from crawler.cli.flags import file_argument, limit_option, version_option
from crawler.cli.notes import asking, say_doubts, say_folded

if TYPE_CHECKING:
    from crawler.analysis.structure.relations import Why


@subcommand("why", example="Layer.cpp Half.hpp")
@file_argument("source", "FROM")
@file_argument("target", "TO")
@limit_option(5, "chains")
@version_option()
def command(common: Common, source: str, target: str, limit: int, versions: tuple[str, ...]) -> int:
    """Show the shortest chains from one file to another, or to an external <header>."""
    import msgspec

    from crawler.analysis.structure.relations import why

    with asking(common, versions) as (graph, reading):
        answer = why(graph, source, target, limit=limit)
    chains = [*answer.chains, *(each.chain for each in answer.conditional_chains)]
    on_chains = dict.fromkeys(path for chain in chains for path in chain)
    urls = {file.path: file.url for file in graph.files if file.path in on_chains}
    if common.json:
        say_json({**msgspec.to_builtins(answer), "version": graph.versions[0].name, "urls": urls})
        return Exit.OK
    _say_answer(answer)
    shown = {step for chain in chains for step in pairwise(chain)}
    others = (doubt for doubt in answer.doubts if (doubt.file, doubt.name) not in shown)
    say_doubts(others, "another chain may exist" if chains else "a chain may still exist", reading)
    if links := [f"  {url}" for path in on_chains if (url := urls.get(path))]:
        say_aside("Docs:", *links)
    return Exit.OK


def _say_answer(answer: "Why") -> None:
    for chain in answer.chains:
        _say_chain(chain)
    for each in answer.conditional_chains:
        say_folded(f"Only if {', and '.join(each.conditions)}:")
        _say_chain(each.chain)
    if answer.answer == "no_path":
        scope = " in the configuration that the site documents" if answer.without_listing else ""
        where = " through the includes that were read" if answer.doubts else ""
        say_folded(f"No path{scope}: {answer.source} does not reach {answer.target}{where}.")
    elif answer.answer == "cannot_tell" and not answer.conditional_chains:
        say_folded(f"Cannot tell: no proven chain leads from {answer.source} to {answer.target}.")


def _say_chain(chain: Sequence[str]) -> None:
    if draws_lines():
        say_folded(chain[0], *(f"{'  ' * n}└─ {path}" for n, path in enumerate(chain[1:])), "")
    else:
        say(" -> ".join(chain))
