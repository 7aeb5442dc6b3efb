"""`crawl cut`."""

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, say_aside, say_json, verbosity
from crawler.cli.flags import file_argument, version_option
from crawler.cli.notes import advising, say_folded, say_note
from crawler.cli.sides import deeper_crawls, graph_argument, one_side


@subcommand("cut", example="backends/Workload.hpp Profiling.hpp")
@file_argument("source", "FROM")
@file_argument("target", "TO")
@graph_argument
@version_option()
def command(
    common: Common, source: str, target: str, typed: str | None, versions: tuple[str, ...]
) -> int:
    """Show what cutting an include saves, and what it takes.

    GRAPH is a cached version, a graph's .json, or a folder of sources or of Doxygen's output.
    """
    import msgspec

    from crawler.analysis.costs.cut import cut
    from crawler.render.costs import UNUSED_HINT, as_text, cut_notes, doubts_in_brief

    side = one_side(common, typed, versions, with_names=True)
    deeper, full = deeper_crawls(common, side), verbosity() > 0
    with advising(deeper.externals):
        answer = cut(side.graph, source, target, names=side.names)
    if common.json:
        version = side.graph.versions[0].name
        is_exact = not answer.doubts and answer.must_add is None  # Additions are a lower bound.
        say_json({"version": version, **msgspec.to_builtins(answer), "exact": is_exact})
        return Exit.OK
    say_folded(*as_text(answer, full=full))
    if answer.unused:
        say_aside(UNUSED_HINT)
    for note in (
        *cut_notes(answer, deeper.listings, full=full),
        *doubts_in_brief(answer.doubts, "the saving may be off", deeper.externals, full=full),
    ):
        say_note(note)
    return Exit.OK
