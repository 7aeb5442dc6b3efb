"""`crawl check`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, say, say_aside, say_json, say_unsettled
from crawler.cli.flags import version_option
from crawler.errors import UsageError
from crawler.text import counted

if TYPE_CHECKING:
    from crawler.analysis.rules.check import CheckResult


@subcommand("check", example="--rules rules.toml")
@click.option(
    "--rules",
    "rules_file",
    required=True,
    type=click.Path(),
    metavar="FILE",
    help="The rules, in TOML.",
)
@click.option(
    "--baseline", "path", type=click.Path(), metavar="FILE", help="Violations that are accepted."
)
@click.option(
    "--update-baseline", "updates", is_flag=True, help="Accept all of today's violations."
)
@version_option()
def command(
    common: Common, rules_file: str, path: str | None, updates: bool, versions: tuple[str, ...]
) -> int:
    """Hold the graph to layering rules."""
    from crawler.workspace.baseline_file import write_baseline

    if updates and not path:
        raise UsageError("--update-baseline needs --baseline FILE, to say where it goes.")
    rules = crawler.read_rules(rules_file)
    is_new = not path or (updates and not Path(path).exists())
    baseline = set() if is_new or not path else crawler.read_baseline(path)
    graph = common.one_graph(versions)
    result = crawler.check(graph, rules, baseline)
    if updates and path:
        # Entries that this graph cannot judge are not stale, and stay.
        baseline = baseline.difference(result.stale).union(*(v.entries for v in result.violations))
        write_baseline(path, baseline)
        result = crawler.check(graph, rules, baseline)
        say_aside(f"Wrote {path}.")

    if common.json:
        say_json(result)
    else:
        say_findings(result)
    if result.violations:
        return Exit.NO
    return Exit.OK if result.passed else Exit.PARTIAL


def say_findings(result: "CheckResult") -> None:
    say(*(f"{violation.rule}: {' -> '.join(violation.chain)}" for violation in result.violations))
    for entry in result.stale:
        say_aside(f"stale in the baseline: {entry.rule}: {entry.source} -> {entry.target}")
    if result.stale:
        say_aside("Drop stale entries with --update-baseline.")
    say_unsettled(result.unsettled, "violations may be hidden")
    accepted = f" The baseline accepts {len(result.accepted):,}." if result.accepted else ""
    if result.violations:
        say_aside(f"{counted(len(result.violations), 'violation')}.{accepted}")
    elif result.passed:
        say_aside(f"Passed.{accepted}")
    else:
        say_aside(
            "Cannot pass: the graph is incomplete. Crawl again with --pages auto, or take files "
            "that the site cannot settle out of the rule with a pattern that starts with !.",
            always=True,
        )
