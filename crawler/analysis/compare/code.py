"""How the code of a header changed, whatever became of its comments and layout."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from crawler.analysis.compare.result import CodeDiff, CodeEdit
from crawler.cpp.code_lines import CodeLine, code_lines

Texts = Mapping[str, str]
"""The text of each file, by its path."""

_CONTEXT = 2
_DEEPEST = 8
_MOST_PAIRS = 250_000
"""Past so many pairs of lines, a stretch that has no line to align by counts as rewritten."""


class Replacement(NamedTuple):
    """Lines that only the old text has, and those that the new one has in their place."""

    old: range
    new: range


def replacements(old: Sequence[CodeLine], new: Sequence[CodeLine]) -> Iterator[Replacement]:
    """Aligns on the lines that occur once in each text, as `git diff --patience` does.

    `difflib` alone takes quadratic time, and readily pairs one `}` with an unrelated one.
    """
    one, other = [line.tokens for line in old], [line.tokens for line in new]
    a = b = 0
    for end_a, end_b in (*_anchors(one, other), (len(one), len(other))):
        gap_a, gap_b = one[a:end_a], other[b:end_b]
        if gap_a != gap_b:
            yield from _within(gap_a, gap_b, a, b)
        a, b = end_a + 1, end_b + 1


def _within(
    one: Sequence[Hashable], other: Sequence[Hashable], a: int, b: int
) -> Iterator[Replacement]:
    if len(one) * len(other) > _MOST_PAIRS:
        head = common_start(one, other)
        tail = common_start(one[head:][::-1], other[head:][::-1])
        yield Replacement(
            range(a + head, a + len(one) - tail), range(b + head, b + len(other) - tail)
        )
        return
    for tag, i, j, k, m in SequenceMatcher(None, one, other).get_opcodes():
        if tag != "equal":
            yield Replacement(range(a + i, a + j), range(b + k, b + m))


def common_start(one: Sequence[Hashable], other: Sequence[Hashable]) -> int:
    """How many items two sequences begin with alike."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def _anchors(one: Sequence[Hashable], other: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The positions of the longest run of unique lines that keep their order."""
    in_one, in_other = Counter(one), Counter(other)
    place = {line: n for n, line in enumerate(other) if in_one[line] == in_other[line] == 1}
    pairs = [(n, place[line]) for n, line in enumerate(one) if line in place]
    ends: list[int] = []
    lengths = []
    for _, position in pairs:
        lengths.append(length := bisect_left(ends, position))
        ends[length : length + 1] = [position]
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def code_diff(
    paths: tuple[str | None, str | None], old_text: str, new_text: str, *, is_numbered: bool = True
) -> CodeDiff | None:
    """None if only comments or layout differ. A path is None where the header does not exist.

    `is_numbered` says that the texts have the line numbers of the real files.
    """
    if old_text == new_text:
        return None
    old, new = _without_moved(code_lines(old_text), code_lines(new_text))
    changes = list(replacements(old, new))
    if not changes:
        return None
    was, now = paths
    lines = [
        f"--- {f'a/{was}' if was else '/dev/null'}",
        f"+++ {f'b/{now}' if now else '/dev/null'}",
    ]
    for hunk in _hunks(changes):
        lines += _hunk_lines(hunk, old, new, is_numbered)
    edits = tuple(_edit([old[n] for n in c.old], [new[n] for n in c.new]) for c in changes)
    edits = edits if is_numbered else tuple(replace(edit, line=None) for edit in edits)
    return CodeDiff(now or was or "", "".join(f"{line}\n" for line in lines), edits)


def _without_moved(
    old: list[CodeLine], new: list[CodeLine]
) -> tuple[list[CodeLine], list[CodeLine]]:
    """Both texts without the declarations that have only changed places within their scope."""
    changes = list(replacements(old, new))
    lost = {number for change in changes for number in change.old}
    come = {number for change in changes for number in change.new}
    was, now = _declarations(old), _declarations(new)
    moved = [
        key
        for key in was.keys() & now.keys()
        if not (lost.isdisjoint(was[key]) and come.isdisjoint(now[key]))
    ]
    kept = []
    for lines, places in ((old, was), (new, now)):
        left_out = {number for key in moved for number in places[key]}
        kept.append([line for number, line in enumerate(lines) if number not in left_out])
    return kept[0], kept[1]


def _declarations(lines: Sequence[CodeLine]) -> dict[Hashable, range]:
    """The lines of each declaration that occurs once, with its body, by its scope and tokens.

    Order is what matters among enumerators and in a function's body, so they have none.
    """
    ends = {id(line.closes): number for number, line in enumerate(lines) if line.closes}
    found: defaultdict[Hashable, list[range]] = defaultdict(list)
    for number, line in enumerate(lines):
        is_in_order = line.block and (line.block.keyword in ("", "enum") or line.depth > _DEEPEST)
        if not (is_in_order or line.closes or line.text.startswith(("#if", "#e"))):
            span = range(number, ends.get(id(line.opens), number) + 1)
            found[line.scope, *(lines[each].tokens for each in span)].append(span)
    return {key: spans[0] for key, spans in found.items() if len(spans) == 1}


def _edit(old: Sequence[CodeLine], new: Sequence[CodeLine]) -> CodeEdit:
    depth = min(line.depth for line in (*old, *new))
    was, now = (tuple(line.indented(depth) for line in side) for side in (old, new))
    return CodeEdit((old or new)[0].scope, (new or old)[0].line, was, now)


def _hunks(changes: Sequence[Replacement]) -> list[list[Replacement]]:
    hunks: list[list[Replacement]] = []
    for change in changes:
        if not hunks or change.old.start - hunks[-1][-1].old.stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    return hunks


def _hunk_lines(
    hunk: Sequence[Replacement], old: Sequence[CodeLine], new: Sequence[CodeLine], is_numbered: bool
) -> list[str]:
    """The heading gives the line in each real header, and the class or namespace around it."""
    first, last = hunk[0], hunk[-1]
    lead, trail = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
    before = old[first.old.start - lead : last.old.stop + trail]
    after = new[first.new.start - lead : last.new.stop + trail]
    scope = (old[first.old.start] if first.old else new[first.new.start]).scope
    spans = (f"{lines[0].line if lines else 0},{len(lines)}" for lines in (before, after))
    heading = "@@ -{} +{} @@".format(*spans) if is_numbered else "@@ @@"
    lines = [f"{heading} {scope}".rstrip()]
    position = first.new.start - lead
    for change in hunk:
        lines += (f" {line.indented()}" for line in new[position : change.new.start])
        lines += (f"-{old[n].indented()}" for n in change.old)
        lines += (f"+{new[n].indented()}" for n in change.new)
        position = change.new.stop
    return lines + [f" {line.indented()}" for line in new[position : position + trail]]
