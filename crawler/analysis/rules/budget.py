"""The checker for the rule `budget`."""

from collections.abc import Iterator, Set
from typing import Literal

from crawler.analysis.graph.walks import members_of
from crawler.analysis.rules.kinds import Budget
from crawler.analysis.rules.outcome import Accepted, Outcome, Undetermined, Violation, Violations
from crawler.analysis.rules.subject import Subject
from crawler.errors import UsageError

_Unit = Literal["files", "lines"]


def check_budget(subject: Subject, rule: Budget, baseline: Set[Accepted]) -> Outcome:
    """Report each file that is over a limit.

    A baseline entry lets a file stay over the limit at its recorded size, but not grow.
    """
    index = subject.index
    baseline_size = {(entry.source, entry.target): entry.size for entry in sorted(baseline)}
    new: list[Violation] = []
    accepted: list[Violation] = []
    still_over = set()
    # These bit sets decide which doubts matter. No doubt does for a file that already fails. A
    # file is at risk if it is within its budget, but a doubtful include could push it over.
    below_passing = 0  # All that the files within their budget may reach.
    below_at_risk = 0  # All that the files at risk may reach.
    unproven = 0  # The part of `below_at_risk` that those files are not proven to reach.
    measured = 0  # The files on whose length a limit in lines depends.
    selection = subject.select(rule.name, rule.sources)
    for file in members_of(selection.nodes & ~subject.other_languages(selection)):
        path = index.paths[file]
        proven, hinted = index.node_reach[file], subject.hinted_reach[file]
        for unit, limit in _limits(rule):
            least, most = _size(subject, proven, unit), _size(subject, hinted, unit)
            allowed = max(limit, baseline_size.get((path, unit), 0))
            if most > limit:
                still_over.add((path, unit))
            if least > limit:
                violation = Violation(rule.name, (path,), kind=unit, size=least, limit=limit)
                if least > allowed:
                    new.append(violation)
                else:
                    accepted.append(violation)
            if least <= allowed:
                below_passing |= hinted
                if unit == "lines":
                    measured |= hinted
                if most > allowed:
                    below_at_risk |= hinted
                    unproven |= hinted & ~proven & index.file_bits

    undetermined = []
    for gap in index.gaps:
        source_bit = 1 << gap.source
        may_add_anything = gap.is_open and below_passing & source_bit
        if may_add_anything or (
            below_at_risk & source_bit and subject.reach_through(gap) & unproven
        ):
            undetermined.append(Undetermined.of(rule.name, gap.doubt))
    unmeasured = index.names(members_of(measured & subject.sizes.unmeasured))
    if unmeasured and not index.graph.versions[0].has_line_numbers:
        raise UsageError(
            f"Rule {rule.name!r}: this site's listings do not give a file's length. "
            "Use max_files, or check the library's sources."
        )
    undetermined += [Undetermined(rule.name, "no_listing", path) for path in unmeasured]
    stale = {entry for entry in baseline if (entry.source, entry.target) not in still_over}
    unread = {index.paths[file] for file in index.unread if below_passing >> file & 1}
    return Outcome(Violations.of(new), Violations.of(accepted), stale, undetermined, unread)


def _limits(rule: Budget) -> Iterator[tuple[_Unit, int]]:
    if rule.max_files is not None:
        yield "files", rule.max_files
    if rule.max_lines is not None:
        yield "lines", rule.max_lines


def _size(subject: Subject, reach: int, unit: _Unit) -> int:
    """Return the size of a file, given its `reach`. The file counts in lines, but not in files."""
    if unit == "lines":
        return subject.sizes.lines(reach)
    return (reach & subject.index.file_bits).bit_count() - 1
