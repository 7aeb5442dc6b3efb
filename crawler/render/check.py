"""The result of `check` in words, and as findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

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
_HIDDEN = "violations may be hidden"


def violation_line(violation: Violation) -> str:
    line = f"{violation.rule}: {' -> '.join(violation.chain)}"
    return line if violation.kind == "chain" else f"{line} {_deed(violation)}"


def violation_lines(result: CheckResult, limit: int | None, *, each: bool) -> Iterator[str]:
    """Unless `each` violation is wanted, those that share a cause make one line."""
    for shown in _shown(result, limit, each=each):
        if isinstance(shown, Violation):
            yield violation_line(shown)
            continue
        finding = _shared_finding(shown)
        words = finding.message[0].lower() + finding.message[1:]
        remedy = f". {advice(finding.fix)}" if finding.fix else ""
        yield f"{finding.kind}: {finding.file} {words}{remedy}"


def _shown(
    result: CheckResult, limit: int | None, *, each: bool
) -> Iterator[Violation | SharedCause]:
    for rule in dict.fromkeys(count.rule for count in result.counts):
        causes = [] if each else [cause for cause in result.causes if cause.first.rule == rule]
        yield from causes[:limit] or (v for v in result.violations if v.rule == rule)


def summary(result: CheckResult) -> str:
    new = sum(count.violations for count in result.counts)
    old = sum(count.accepted for count in result.counts)
    accepted = f" The baseline accepts {old:,}." if old else ""
    if new:
        return f"{counted(new, 'violation')}.{accepted}"
    if result.passed:
        return f"Passed.{accepted}"
    if not result.complete:
        return "Cannot pass: the graph is incomplete. Crawl again to fetch the rest."
    if all(each.entry for each in result.undetermined):
        way_out = "run with --baseline FILE --update-baseline --accept-undetermined"
    else:
        way_out = "take the files out of the rule with a pattern that starts with !"
    return f"Cannot pass: what was not seen could hide a violation. To accept that, {way_out}."


def omission_notes(result: CheckResult, limit: int | None) -> list[str]:
    if limit is None:
        return []
    left = {count.rule: count.violations for count in result.counts}
    for shown in _shown(result, limit, each=False):
        if isinstance(shown, Violation):
            left[shown.rule] -= 1
        else:
            left[shown.first.rule] -= shown.violations
    return [
        f"{rule}: {counted(count, 'more violation')}; --all lists them."
        for rule, count in left.items()
        if count > 0
    ]


def stale_notes(result: CheckResult, *, full: bool) -> list[str]:
    shown = result.stale if full else result.stale[:_STALE_SHOWN]
    notes = [f"stale in the baseline: {e.rule}: {e.source} -> {e.target}" for e in shown]
    if notes:
        count = f"all {len(result.stale):,} " if len(shown) < len(result.stale) else ""
        notes.append(f"Drop {count}stale entries with --update-baseline.")
    return notes


def undetermined_notes(result: CheckResult, commands: tuple[str, str], *, full: bool) -> list[str]:
    """`commands` are those that would read the pages, and the listings."""
    doubts = [doubt for doubt in map(_doubt, result.undetermined) if doubt]
    doubts += [Doubt("unread", file) for file in result.unread]
    notes = doubt_notes(doubts, _HIDDEN, command=commands[0], full=full)
    if files := sorted({u.file for u in result.undetermined if u.kind == "no_listing"}):
        named = some_of(files, len(files) if full else 3)
        notes.append(
            f"{_HIDDEN}: no listing was read for {counted(len(files), 'file')} "
            f"({named}). {how_to_get_listings(commands[1])}"
        )
    names = [_cause(each) for each in result.undetermined if each.kind == "name"]
    rest = f" ({len(names) - 1:,} more like it; -v lists them)" if names[1:] and not full else ""
    return notes + [f"{cause}{rest}." for cause in (names if full else names[:1])]


def as_report(result: CheckResult, title: str, limit: int | None) -> FindingsReport:
    findings = [
        _finding(shown) if isinstance(shown, Violation) else _shared_finding(shown)
        for shown in _shown(result, limit, each=limit is None)
    ]
    by_rule: defaultdict[str, list[Undetermined]] = defaultdict(list)
    for each in result.undetermined:
        by_rule[each.rule].append(each)
    omissions = omission_notes(result, limit)
    for rule, alike in by_rule.items():
        findings += _undetermined_findings(alike[:limit])
        if rest := len(alike) - len(alike[:limit]):
            omissions.append(f"{rule}: {rest:,} more that cannot be told; --all lists them.")
    unread = doubt_notes((Doubt("unread", file) for file in result.unread), _HIDDEN)
    notes = [*omissions, *unread, *stale_notes(result, full=False)]
    return FindingsReport(title, summary(result), findings, notes)


def _finding(violation: Violation) -> Finding:
    deed, name = _deed(violation), violation.name or violation.chain[-1]
    message, fix = deed[0].upper() + deed[1:], Fix(violation.fix) if violation.fix else None
    file = violation.chain[0]
    return Finding(file, violation.line, "breaks", violation.rule, name, None, message, fix)


def _shared_finding(shared: SharedCause) -> Finding:
    """It stands at the header that was edited."""
    first, names = shared.first, some_of(shared.names, _NAMES_SHOWN)
    if not first.cause:
        return _finding(first)
    file, *dropped = first.cause
    others = [header for header in shared.headers if header != file]
    if dropped and file not in shared.headers:
        verb = "provide" if others[1:] else "provides"
        message = f"No longer includes {dropped[0]}, so {some_of(others)} no longer {verb} {names}"
    else:
        home = f", which {'are' if shared.names[1:] else 'is'} in {first.now_in}"
        why = f", as it no longer includes {dropped[0]}" if dropped else home * bool(first.now_in)
        echo = f"; nor {'do' if others[1:] else 'does'} {some_of(others)}" if others else ""
        message = f"No longer provides {names}{why}{echo}"
    return replace(_finding(first), file=file, message=message)


def _undetermined_findings(undetermined: Sequence[Undetermined]) -> Iterator[Finding]:
    for each in undetermined:
        name = each.name or each.file
        yield Finding(each.file, each.line, "cannot_tell", each.rule, name, None, _cause(each))


def _deed(violation: Violation) -> str:
    """What the file does wrong. It is not named, so that one cause in many files reads as one."""
    file, *steps = violation.chain
    match violation.kind:
        case "chain" if len(steps) == 1:
            return f"includes {steps[0]}"
        case "chain":
            *between, last = steps
            what = "itself" if last == file else last
            if len(between) > _LONGEST_CHAIN:
                between[_LONGEST_CHAIN:] = [f"{len(between) - _LONGEST_CHAIN:,} more"]
            return f"reaches {what} through {' -> '.join(between)}"
        case "files" | "lines":
            size = counted(violation.size or 0, violation.kind.removesuffix("s"))
            verb = "pulls in" if violation.kind == "files" else "comes to"
            return f"{verb} {size}, over its budget of {violation.limit:,}"
        case "header":
            return f"moved to {violation.now_in}" if violation.now_in else "is gone"
        case "name":
            home = f", which is in {violation.now_in}" if violation.now_in else ""
            return f"no longer provides {violation.name}{home}"


def _cause(undetermined: Undetermined) -> str:
    if doubt := _doubt(undetermined):
        return describe(doubt)
    if undetermined.kind == "no_listing":
        return f"the listing of {undetermined.file} was not read"
    what = f"no longer provide {undetermined.name}" if undetermined.name else "be gone"
    return f"{undetermined.file} may {what}: {undetermined.reason}"


def _doubt(each: Undetermined) -> Doubt | None:
    if each.kind == "no_listing" or each.kind == "name":
        return None
    return Doubt(each.kind, each.file, each.name, each.line, each.condition, each.candidates)
