"""`crawl check`."""

from argparse import Namespace
from pathlib import Path

import crawler
from crawler.analysis.rules.check import CheckResult
from crawler.cli.cached import one_graph
from crawler.cli.console import Exit, say, say_aside, say_json, say_unsettled
from crawler.errors import UsageError
from crawler.text import counted
from crawler.workspace.baseline_file import write_baseline


def check(arguments: Namespace) -> int:
    path, updates = arguments.baseline, arguments.update_baseline
    if updates and not path:
        raise UsageError("--update-baseline needs --baseline FILE, to say where it goes.")
    rules = crawler.read_rules(arguments.rules)
    is_new = not path or (updates and not Path(path).exists())
    baseline = set() if is_new else crawler.read_baseline(path)
    graph = one_graph(arguments)
    result = crawler.check(graph, rules, baseline)
    if updates:
        # Entries that this graph cannot judge are not stale, and stay.
        baseline = baseline.difference(result.stale).union(*(v.entries for v in result.violations))
        write_baseline(path, baseline)
        result = crawler.check(graph, rules, baseline)
        say_aside(f"Wrote {path}.")

    if arguments.json:
        say_json(result)
    else:
        say_findings(result)
    if result.violations:
        return Exit.NO
    return Exit.OK if result.passed else Exit.PARTIAL


def say_findings(result: CheckResult) -> None:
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
