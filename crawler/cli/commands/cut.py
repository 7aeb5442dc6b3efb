"""`crawl cut`."""

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, say_aside, say_json, verbosity
from crawler.cli.flags import file_argument, version_option
from crawler.cli.notes import advising, reading_externals, say_doubts, say_folded, say_note


@subcommand("cut", example="backends/Workload.hpp Profiling.hpp")
@file_argument("source", "FROM")
@file_argument("target", "TO")
@version_option()
def command(common: Common, source: str, target: str, versions: tuple[str, ...]) -> int:
    """Show what cutting an include saves, and what it takes."""
    import msgspec

    from crawler.analysis.costs.cut import cut
    from crawler.render.cut import UNUSED_HINT, as_text, cut_notes

    with common.cached_site(versions) as site:
        version = site.one()
        graph, names = site.graph(version), site.names(version)
        pages, listings = (
            reading_externals(site, version),
            site.command(version, "--listings", "all"),
        )
    with advising(pages):
        answer = cut(graph, source, target, names=names)
    if common.json:
        say_json({"version": version, **msgspec.to_builtins(answer), "exact": not answer.doubts})
        return Exit.OK
    say_folded(*as_text(answer, full=verbosity() > 0))
    if answer.unused:
        say_aside(UNUSED_HINT)
    for note in cut_notes(answer, listings):
        say_note(note)
    say_doubts(answer.doubts, "the saving may be off", pages)
    return Exit.OK
