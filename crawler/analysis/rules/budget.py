"""The rule `budget`. A baseline lets a file stay over it, but not grow."""

from collections.abc import Iterator, Set
from typing import Literal

from crawler.analysis.graph.walks import members_of
from crawler.analysis.rules.kinds import Budget
from crawler.analysis.rules.outcome import Accepted, Outcome, Undetermined, Violation, Violations
from crawler.analysis.rules.subject import Subject
from crawler.errors import UsageError

_Unit = Literal["files", "lines"]


def check_budget(subject: Subject, rule: Budget, baseline: Set[Accepted]) -> Outcome:
    index = subject.index
    granted = {(entry.source, entry.target): entry.size for entry in sorted(baseline)}
    new: list[Violation] = []
    accepted: list[Violation] = []
    still_over = set()
    passed = 0  # All that the files within their budget may reach.
    suspects = 0  # The same, for those that an include in doubt could push over it.
    unproven = 0  # The files that those are not proven to reach.
    measured = 0  # The files whose length a limit in lines depends on.
    selection = subject.select(rule.name, rule.sources)
    for file in members_of(selection.nodes & ~subject.left_out_of(selection)):
        path, proven, hinted = index.paths[file], subject.reach[file], subject.hinted_reach[file]
        for unit, limit in _limits(rule):
            least, most = (_size(subject, bits, unit) for bits in (proven, hinted))
            allowed = max(limit, granted.get((path, unit), 0))
            if most > limit:
                still_over.add((path, unit))
            if least > limit:
                violation = Violation(rule.name, (path,), kind=unit, size=least, limit=limit)
                (new if least > allowed else accepted).append(violation)
            if least <= allowed:
                passed |= hinted
                measured |= hinted if unit == "lines" else 0
                if most > allowed:
                    suspects |= hinted
                    unproven |= hinted & ~proven & _files(subject)

    undetermined = [
        Undetermined.of(rule.name, gap.doubt)
        for gap in index.gaps
        if (gap.is_open and passed >> gap.source & 1)
        or (suspects >> gap.source & 1 and subject.beyond(gap) & unproven)
    ]
    unmeasured = index.names(members_of(measured & subject.sizes.unmeasured))
    if unmeasured and not index.graph.versions[0].has_line_numbers:
        raise UsageError(
            f"Rule {rule.name!r}: this site's listings do not give a file's length. "
            "Use max_files, or check the library's sources."
        )
    undetermined += [Undetermined(rule.name, "no_listing", path) for path in unmeasured]
    stale = {entry for entry in baseline if (entry.source, entry.target) not in still_over}
    unread = {index.paths[file] for file in index.unread if passed >> file & 1}
    return Outcome(Violations.of(new), Violations.of(accepted), stale, undetermined, unread)


def _limits(rule: Budget) -> Iterator[tuple[_Unit, int]]:
    if rule.max_files is not None:
        yield "files", rule.max_files
    if rule.max_lines is not None:
        yield "lines", rule.max_lines


def _size(subject: Subject, reach: int, unit: _Unit) -> int:
    if unit == "lines":
        return subject.sizes.lines(reach)
    return (reach & _files(subject)).bit_count() - 1


def _files(subject: Subject) -> int:
    return (1 << len(subject.index.paths)) - 1
