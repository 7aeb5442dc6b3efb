"""Words the result of `check`: as lines and notes for a terminal, or as a `FindingsReport`.

In this module `limit` is the most entries to show for each rule, and None shows all.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from crawler.analysis.graph.doubts import Doubt, describe
from crawler.analysis.rules.check import CheckResult
from crawler.analysis.rules.outcome import SharedCause, Undetermined, Violation
from crawler.model.findings import Finding, Fix
from crawler.render.costs import how_to_get_listings
from crawler.render.doubts import doubt_notes
from crawler.render.findings import FindingsReport, advice
from crawler.text import counted, some_of

_LONGEST_CHAIN = 12
_NAMES_SHOWN = 8
_STALE_SHOWN = 10
_MAY_BE_HIDDEN = "violations may be hidden"


def violation_lines(result: CheckResult, limit: int | None, *, each: bool) -> Iterator[str]:
    """Yield a line for each violation. Unless `each` is set, one line covers a shared cause."""
    for entry in _entries(result, limit, by_cause=not each):
        if isinstance(entry, Violation):
            line = f"{entry.rule}: {' -> '.join(entry.chain)}"
            yield line if entry.kind == "chain" else f"{line} {_describe_violation(entry)}"
        else:
            finding = _finding_of_cause(entry)
            message = finding.message[0].lower() + finding.message[1:]
            remedy = f". {advice(finding.fix)}" if finding.fix else ""
            yield f"{finding.kind}: {finding.file} {message}{remedy}"


def summary(result: CheckResult) -> str:
    """Return the closing line: the number of violations, or why the check passed or cannot."""
    new = sum(count.violations for count in result.counts)
    accepted = sum(count.accepted for count in result.counts)
    baseline_note = f" The baseline accepts {accepted:,}." if accepted else ""
    if new:
        return f"{counted(new, 'violation')}.{baseline_note}"
    if result.passed:
        return f"Passed.{baseline_note}"
    if not result.complete:
        return "Cannot pass: the graph is incomplete. Crawl again to fetch the rest."
    if all(undetermined.entry for undetermined in result.undetermined):
        way_out = "run with --baseline FILE --update-baseline --accept-undetermined"
    else:
        way_out = "take the files out of the rule with a pattern that starts with !"
    return f"Cannot pass: what was not seen could hide a violation. To accept that, {way_out}."


def omission_notes(result: CheckResult, limit: int | None) -> list[str]:
    """Return a note for each rule that has more violations than `limit` lets through."""
    if limit is None:
        return []
    omitted = {count.rule: count.violations for count in result.counts}
    for entry in _entries(result, limit, by_cause=True):
        if isinstance(entry, Violation):
            omitted[entry.rule] -= 1
        else:
            omitted[entry.first.rule] -= entry.violations
    return [
        f"{rule}: {counted(count, 'more violation')}; --all lists them."
        for rule, count in omitted.items()
        if count > 0
    ]


def stale_notes(result: CheckResult, *, full: bool) -> list[str]:
    """Return notes on the baseline entries that match no violation any more."""
    shown = result.stale if full else result.stale[:_STALE_SHOWN]
    notes = [f"stale in the baseline: {e.rule}: {e.source} -> {e.target}" for e in shown]
    if notes:
        count = f"all {len(result.stale):,} " if len(shown) < len(result.stale) else ""
        notes.append(f"Drop {count}stale entries with --update-baseline.")
    return notes


def undetermined_notes(result: CheckResult, commands: tuple[str, str], *, full: bool) -> list[str]:
    """Return notes on what could hide a violation, naming the crawls that would read more."""
    pages_command, listings_command = commands
    doubts = [doubt for doubt in map(_as_doubt, result.undetermined) if doubt]
    doubts += [Doubt("unread", file) for file in result.unread]
    notes = doubt_notes(doubts, _MAY_BE_HIDDEN, command=pages_command, full=full)
    if files := sorted({item.file for item in result.undetermined if item.kind == "no_listing"}):
        named = some_of(files, len(files) if full else 3)
        notes.append(
            f"{_MAY_BE_HIDDEN}: no listing was read for {counted(len(files), 'file')} "
            f"({named}). {how_to_get_listings(listings_command)}"
        )
    on_names = [_describe_undetermined(item) for item in result.undetermined if item.kind == "name"]
    if len(on_names) > 1 and not full:
        return [*notes, f"{on_names[0]} ({len(on_names) - 1:,} more like it; -v lists them)."]
    return notes + [f"{note}." for note in on_names]


def as_report(result: CheckResult, title: str, limit: int | None) -> FindingsReport:
    """Convert the result to findings, from which `findings.RENDERERS` write their formats."""
    findings = [
        _finding_of_violation(entry) if isinstance(entry, Violation) else _finding_of_cause(entry)
        for entry in _entries(result, limit, by_cause=limit is not None)
    ]
    undetermined_by_rule: defaultdict[str, list[Undetermined]] = defaultdict(list)
    for item in result.undetermined:
        undetermined_by_rule[item.rule].append(item)
    notes = omission_notes(result, limit)
    for rule, items in undetermined_by_rule.items():
        for item in items[:limit]:
            name, message = item.name or item.file, _describe_undetermined(item)
            findings.append(Finding(item.file, item.line, "cannot_tell", rule, name, None, message))
        if limit is not None and len(items) > limit:
            omitted = len(items) - limit
            notes.append(f"{rule}: {omitted:,} more that cannot be told; --all lists them.")
    notes += doubt_notes((Doubt("unread", file) for file in result.unread), _MAY_BE_HIDDEN)
    notes += stale_notes(result, full=False)
    return FindingsReport(title, summary(result), findings, notes)


def _entries(
    result: CheckResult, limit: int | None, *, by_cause: bool
) -> Iterator[Violation | SharedCause]:
    """Yield each rule's violations or, with `by_cause`, its shared causes if it has any."""
    for rule in dict.fromkeys(count.rule for count in result.counts):
        causes = [cause for cause in result.causes if cause.first.rule == rule][:limit]
        if by_cause and causes:
            yield from causes
        else:
            yield from (violation for violation in result.violations if violation.rule == rule)


def _finding_of_violation(violation: Violation) -> Finding:
    file, name = violation.chain[0], violation.name or violation.chain[-1]
    description = _describe_violation(violation)
    message = description[0].upper() + description[1:]
    fix = Fix(violation.fix) if violation.fix else None
    return Finding(file, violation.line, "breaks", violation.rule, name, None, message, fix)


def _finding_of_cause(shared: SharedCause) -> Finding:
    """Return one finding for all violations of a cause, placed at the header that was edited."""
    first, names = shared.first, some_of(shared.names, _NAMES_SHOWN)
    if not first.cause:
        return _finding_of_violation(first)
    file, *dropped = first.cause
    others = [header for header in shared.headers if header != file]
    if dropped and file not in shared.headers:
        verb = "provide" if len(others) > 1 else "provides"
        message = f"No longer includes {dropped[0]}, so {some_of(others)} no longer {verb} {names}"
    else:
        message = f"No longer provides {names}"
        if dropped:
            message += f", as it no longer includes {dropped[0]}"
        elif first.now_in:
            message += f", which {'are' if len(shared.names) > 1 else 'is'} in {first.now_in}"
        if others:
            message += f"; nor {'do' if len(others) > 1 else 'does'} {some_of(others)}"
    return replace(_finding_of_violation(first), file=file, message=message)


def _describe_violation(violation: Violation) -> str:
    """Say what a file does wrong, without its name, so that equal messages can be grouped."""
    file, *steps = violation.chain
    match violation.kind:
        case "chain" if len(steps) == 1:
            return f"includes {steps[0]}"
        case "chain":
            *between, last = steps
            target = "itself" if last == file else last
            if len(between) > _LONGEST_CHAIN:
                between[_LONGEST_CHAIN:] = [f"{len(between) - _LONGEST_CHAIN:,} more"]
            return f"reaches {target} through {' -> '.join(between)}"
        case "files" | "lines":
            size = counted(violation.size or 0, violation.kind.removesuffix("s"))
            verb = "pulls in" if violation.kind == "files" else "comes to"
            return f"{verb} {size}, over its budget of {violation.limit:,}"
        case "header":
            return f"moved to {violation.now_in}" if violation.now_in else "is gone"
        case "name":
            location = f", which is in {violation.now_in}" if violation.now_in else ""
            return f"no longer provides {violation.name}{location}"


def _describe_undetermined(item: Undetermined) -> str:
    if doubt := _as_doubt(item):
        return describe(doubt)
    if item.kind == "no_listing":
        return f"the listing of {item.file} was not read"
    risk = f"no longer provide {item.name}" if item.name else "be gone"
    return f"{item.file} may {risk}: {item.reason}"


def _as_doubt(item: Undetermined) -> Doubt | None:
    if item.kind == "no_listing" or item.kind == "name":
        return None
    return Doubt(item.kind, item.file, item.name, item.line, item.condition, item.candidates)
