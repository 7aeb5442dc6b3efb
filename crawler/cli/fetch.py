"""The commands that make a graph or look at a site: crawling, `versions` and `parse`."""

from argparse import Namespace

import crawler
from crawler.cli.console import Exit, say, say_aside, say_json, say_table, verbosity, write_output
from crawler.cli.flags import options_from
from crawler.cli.running import progress_bar, run
from crawler.cli.summary import counts_line, say_failures, summary_lines, unsettled_lines
from crawler.crawling.results import CrawlResult, counts_of, unsettled_of


def crawl(arguments: Namespace) -> int:
    options = options_from(arguments)
    with progress_bar() as on_progress:
        job = crawler.crawl(
            arguments.version,
            base_url=arguments.base_url,
            cache_dir=arguments.cache_dir,
            offline=arguments.offline,
            options=options,
            on_progress=on_progress,
        )
        result = run(job)
    return present(result, arguments, offline=arguments.offline)


def present(result: CrawlResult, arguments: Namespace, *, offline: bool) -> int:
    if arguments.output:
        write_output(arguments.output, result.graph.to_json())
    if arguments.output == "-":
        say_aside(*summary_lines(result, offline=offline))
    elif arguments.json:
        say_json(result.summary())
    elif verbosity() >= 0:
        say(*summary_lines(result, offline=offline))
    if result.graph.complete:
        return Exit.OK
    shows_notes = verbosity() >= 0 and (arguments.output == "-" or not arguments.json)
    for version in result.versions:
        say_failures(version.name, version.details.failures)
        if version.details.failures and not shows_notes:
            say_aside(*version.details.notes, always=True)
    if not offline:
        say_aside("Run the command again to fetch only what is missing.", always=True)
    return Exit.PARTIAL


def versions(arguments: Namespace) -> int:
    job = crawler.find_versions(
        options=options_from(arguments),
        base_url=arguments.base_url,
        cache_dir=arguments.cache_dir,
        pattern=arguments.pattern,
    )
    found = run(job)
    if arguments.json:
        say_json(found)
    else:
        rows = (
            (v.name, v.project_number or "-", v.generator or "-", "cached" if v.cached else "-")
            for v in found.versions
        )
        say_table(("Version", "Project number", "Generator", "Cache"), rows)
    say_failures("The list", found.failures)
    return Exit.PARTIAL if found.failures else Exit.OK


def parse(arguments: Namespace) -> int:
    graph = crawler.parse_maps(arguments.maps)
    targets = dict.fromkeys(filter(None, [arguments.output, "-" if arguments.json else None]))
    for target in targets:
        write_output(target, graph.to_json())
    if not targets:
        say_table(
            ("File", "Includes", ""), ((i.source, i.target, i.certainty) for i in graph.includes)
        )
    say_aside(
        f"{counts_line(counts_of(graph))}; {len(graph.reaches):,} pairs are only known to reach.",
        *unsettled_lines(unsettled_of(graph)),
    )
    return Exit.OK
