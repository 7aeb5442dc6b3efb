"""`crawl check`: holds a graph to the rules of a file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import crawler
from crawler.cli.command import positive, subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.completion import complete_graph
from crawler.cli.console import Exit, say, say_json, say_to_stderr, verbosity, write_output
from crawler.cli.notes import say_note
from crawler.cli.snapshots import chosen_snapshot, further_crawls, graph_argument
from crawler.errors import UsageError

if TYPE_CHECKING:
    from crawler.analysis.rules.check import CheckResult
    from crawler.workspace.snapshot import Snapshot

_SHOWN_PER_RULE = 10


@subcommand("check", example="--rules rules.toml")
@graph_argument
@click.option(
    "--rules", "rules_file", type=click.Path(), metavar="FILE", help="The rules, in TOML."
)
@click.option(
    "--baseline",
    "baseline_file",
    type=click.Path(),
    metavar="FILE",
    help="Violations that are accepted.",
)
@click.option(
    "--update-baseline", "updates", is_flag=True, help="Accept all of today's violations."
)
@click.option(
    "--accept-undetermined",
    is_flag=True,
    help="With --update-baseline: also accept what the site cannot show.",
)
@click.option(
    "--against",
    metavar="OLD",
    shell_complete=complete_graph,
    help="What keeps-providing compares with; given as GRAPH is.",
)
@click.option(
    "--format", type=click.Choice(["text", "json", "markdown", "github", "sarif"]), default="text"
)
@click.option(
    "--limit",
    "-n",
    type=positive,
    metavar="N",
    help=f"Entries to show for each rule. Default: {_SHOWN_PER_RULE}; in JSON and SARIF, all.",
)
@click.option("--all", "shows_all", is_flag=True, help="Show every violation.")
@version_option()
def check_command(
    common: CommonFlags,
    typed: str | None,
    rules_file: str | Path | None,
    baseline_file: str | Path | None,
    updates: bool,
    accept_undetermined: bool,
    against: str | None,
    format: str,
    limit: int | None,
    shows_all: bool,
    versions: tuple[str, ...],
) -> int:
    """Hold the graph to rules: layers, cycles, budgets, what headers provide.

    GRAPH is a cached version, a graph's .json, or a folder of sources or of Doxygen's output.
    """
    from crawler.analysis.rules.check import updated_baseline
    from crawler.analysis.rules.kinds import KeepsProviding
    from crawler.workspace.rule_files import write_baseline

    if site := common.named_site:
        rules_file, baseline_file = (
            rules_file or site.rules_file,
            baseline_file or site.baseline_file,
        )
    if not rules_file:
        raise UsageError("There are no rules to check. Name their file with --rules FILE.")
    if updates and not baseline_file:
        raise UsageError("--update-baseline needs --baseline FILE, to say where it goes.")
    if accept_undetermined and not updates:
        raise UsageError("--accept-undetermined writes to the baseline. Add --update-baseline.")
    rules = crawler.read_rules(rules_file)
    is_new = updates and baseline_file and not Path(baseline_file).exists()
    baseline = crawler.read_baseline(baseline_file) if baseline_file and not is_new else set()
    compares = any(isinstance(rule, KeepsProviding) for rule in rules)
    if against and not compares:
        say_to_stderr("note: --against is not used, as no rule is of the kind keeps-providing.")
    old = common.snapshot(against, with_names=True) if against and compares else None
    new = chosen_snapshot(common, typed, versions, with_names=bool(old))
    older, names = (old.graph, (old.names, new.names)) if old else (None, (None, None))

    if updates and baseline_file:
        found = crawler.check(new.graph, rules, baseline, against=older, names=names)
        baseline = updated_baseline(baseline, found, undetermined=accept_undetermined)
        write_baseline(baseline_file, baseline)
        say_to_stderr(f"Wrote {baseline_file}.")
    format = "json" if common.json else format
    if shows_all:
        limit = None
    elif not limit and format not in ("json", "sarif") and verbosity() <= 0:
        limit = _SHOWN_PER_RULE
    result = crawler.check(new.graph, rules, baseline, against=older, names=names, limit=limit)
    if format == "json":
        say_json(result)
    elif format == "text":
        say_violations(result, limit, further_crawls(common, new), each=limit is None)
    else:
        _say_report(result, format, limit, _title(old, new))
    lacks_headers = any(each.kind in ("unlisted", "no_listing") for each in result.undetermined)
    if lacks_headers and not new.graph.versions[0].is_from_sources:
        say_note("the library's sources have what its site leaves out: give their folder as GRAPH.")
    if result.violations:
        return Exit.FINDINGS
    return Exit.OK if result.passed else Exit.PARTIAL


def _title(old: "Snapshot | None", new: "Snapshot") -> str:
    from crawler.analysis.compare.diff import title, titles

    if old is None:
        return f"Include rules: {title(new.graph, new.label)}"
    old_title, new_title = titles(old.graph, new.graph, (old.label, new.label))
    return f"Include rules: {new_title} against {old_title}"


def say_violations(
    result: "CheckResult",
    limit: int | None = None,
    commands: tuple[str, str] = ("", ""),
    *,
    each: bool = False,
) -> None:
    """Print a check's result as text, with at most `limit` entries for each rule.

    `commands` are the crawls that would add the external includes and the listings. With `each`,
    violations that share a cause get a line each.
    """
    from crawler.render import check as words

    full = verbosity() > 0
    say(*words.violation_lines(result, limit, each=each))
    say_to_stderr(*words.omission_notes(result, limit), always=True)
    say_to_stderr(*words.stale_notes(result, full=limit is None))
    for note in words.undetermined_notes(result, commands, full=full):
        say_note(note)
    say_to_stderr(words.summary(result), always=not (result.passed or result.violations))


def _say_report(result: "CheckResult", format: str, limit: int | None, title: str) -> None:
    from crawler.render.check import as_report
    from crawler.render.findings import RENDERERS

    write_output("-", RENDERERS[format](as_report(result, title, limit)).encode())
