"""`diff --code`: a unified diff of a header's code that ignores comments and layout.

Each statement is one line, so reformatting changes nothing. Nor does moving a declaration within
its scope. The line numbers are those of the real headers, but `patch` cannot apply the result.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from crawler.analysis.compare.result import CodeDiff, CodeEdit
from crawler.analysis.graph.typed_paths import common_prefix_length
from crawler.cpp.code_lines import CodeLine, code_lines

Texts = Mapping[str, str]
"""The text of each file, by its path."""
_CONTEXT_LINES = 2
_MAX_MOVE_DEPTH = 8
"""Moved declarations are not looked for in blocks that are nested deeper than this."""
_MAX_LINE_PAIRS = 250_000
"""Beyond this many pairs of lines, a stretch without an anchor counts as rewritten."""


class Replacement(NamedTuple):
    """The positions of some lines of the old text, and of those that replace them in the new."""

    old: range
    new: range


def code_diff(
    paths: tuple[str | None, str | None], old_text: str, new_text: str, *, is_numbered: bool = True
) -> CodeDiff | None:
    """Return how the code of a header changed, or None if only comments or layout differ.

    `paths` are its old and its new path, with None where it does not exist. `is_numbered` says that
    the texts have the line numbers of the real files.
    """
    if old_text == new_text:
        return None
    old, new = _without_moved(code_lines(old_text), code_lines(new_text))
    changes = list(replacements(old, new))
    if not changes:
        return None
    old_path, new_path = paths
    lines = [
        f"--- a/{old_path}" if old_path else "--- /dev/null",
        f"+++ b/{new_path}" if new_path else "+++ /dev/null",
    ]
    for hunk in _hunks(changes):
        lines += _hunk_lines(hunk, old, new, is_numbered)
    edits = tuple(_edit([old[n] for n in c.old], [new[n] for n in c.new]) for c in changes)
    if not is_numbered:
        edits = tuple(replace(edit, line=None) for edit in edits)
    return CodeDiff(new_path or old_path or "", "".join(f"{line}\n" for line in lines), edits)


def _without_moved(
    old: list[CodeLine], new: list[CodeLine]
) -> tuple[list[CodeLine], list[CodeLine]]:
    """Return both texts without the declarations that only changed places within their scope."""
    changes = list(replacements(old, new))
    removed = {number for change in changes for number in change.old}
    added = {number for change in changes for number in change.new}
    old_spans, new_spans = _movable_declarations(old), _movable_declarations(new)
    moved = [
        key
        for key in old_spans.keys() & new_spans.keys()
        if not (removed.isdisjoint(old_spans[key]) and added.isdisjoint(new_spans[key]))
    ]

    def remaining(lines: list[CodeLine], spans: Mapping[Hashable, range]) -> list[CodeLine]:
        left_out = {number for key in moved for number in spans[key]}
        return [line for number, line in enumerate(lines) if number not in left_out]

    return remaining(old, old_spans), remaining(new, new_spans)


def _movable_declarations(lines: Sequence[CodeLine]) -> dict[Hashable, range]:
    """Map each declaration that occurs once, by its scope and tokens, to its lines with its body.

    Enumerators and the statements of a function are left out, because their order matters.
    """
    ends = {id(line.closes): number for number, line in enumerate(lines) if line.closes}
    found: defaultdict[Hashable, list[range]] = defaultdict(list)
    for number, line in enumerate(lines):
        order_matters = line.block and (
            line.block.keyword in ("", "enum") or line.depth > _MAX_MOVE_DEPTH
        )
        if not (order_matters or line.closes or line.text.startswith(("#if", "#e"))):
            span = range(number, ends.get(id(line.opens), number) + 1)
            found[line.scope, *(lines[position].tokens for position in span)].append(span)
    return {key: spans[0] for key, spans in found.items() if len(spans) == 1}


def replacements(old: Sequence[CodeLine], new: Sequence[CodeLine]) -> Iterator[Replacement]:
    """Yield the stretches in which two texts differ.

    The texts are aligned on the lines that occur once in each, as by `git diff --patience`.
    `difflib` alone takes quadratic time, and readily pairs one `}` with an unrelated one.
    """
    old_tokens, new_tokens = [line.tokens for line in old], [line.tokens for line in new]
    old_start = new_start = 0
    for old_end, new_end in (*_anchors(old_tokens, new_tokens), (len(old), len(new))):
        old_stretch, new_stretch = old_tokens[old_start:old_end], new_tokens[new_start:new_end]
        if old_stretch != new_stretch:
            yield from _replacements_within(old_stretch, new_stretch, old_start, new_start)
        old_start, new_start = old_end + 1, new_end + 1


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Return both positions of each line in the longest run of unique lines that keep their order.

    That run is a longest increasing subsequence, found by patience sorting.
    """
    in_old, in_new = Counter(old), Counter(new)
    place = {line: n for n, line in enumerate(new) if in_old[line] == 1 and in_new[line] == 1}
    pairs = [(n, place[line]) for n, line in enumerate(old) if line in place]
    pile_tops: list[int] = []
    piles = []  # For each pair, the pile that it was put on.
    for _, position in pairs:
        pile = bisect_left(pile_tops, position)
        piles.append(pile)
        if pile == len(pile_tops):
            pile_tops.append(position)
        else:
            pile_tops[pile] = position
    # Going backwards, take one pair from each pile, from the last pile to the first.
    run: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(pile_tops) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _replacements_within(
    old: Sequence[Hashable], new: Sequence[Hashable], old_offset: int, new_offset: int
) -> Iterator[Replacement]:
    """Compare two stretches between anchors, which begin at the offsets in their texts."""

    def replacement(old_start: int, old_end: int, new_start: int, new_end: int) -> Replacement:
        return Replacement(
            range(old_offset + old_start, old_offset + old_end),
            range(new_offset + new_start, new_offset + new_end),
        )

    if len(old) * len(new) > _MAX_LINE_PAIRS:
        head = common_prefix_length(old, new)
        tail = common_prefix_length(old[head:][::-1], new[head:][::-1])
        yield replacement(head, len(old) - tail, head, len(new) - tail)
        return
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old, new
    ).get_opcodes():
        if tag != "equal":
            yield replacement(old_start, old_end, new_start, new_end)


def _edit(old: Sequence[CodeLine], new: Sequence[CodeLine]) -> CodeEdit:
    depth = min(line.depth for line in (*old, *new))
    return CodeEdit(
        scope=old[0].scope if old else new[0].scope,
        line=new[0].line if new else old[0].line,
        old=tuple(line.indented(depth) for line in old),
        new=tuple(line.indented(depth) for line in new),
    )


def _hunks(changes: Sequence[Replacement]) -> list[list[Replacement]]:
    """Group the changes whose lines of context would touch or overlap."""
    hunks: list[list[Replacement]] = []
    for change in changes:
        if not hunks or change.old.start - hunks[-1][-1].old.stop > 2 * _CONTEXT_LINES:
            hunks.append([])
        hunks[-1].append(change)
    return hunks


def _hunk_lines(
    hunk: Sequence[Replacement], old: Sequence[CodeLine], new: Sequence[CodeLine], is_numbered: bool
) -> list[str]:
    """Return the lines of one hunk. Its heading names the class or namespace around it."""
    first, last = hunk[0], hunk[-1]
    lead, trail = (
        min(_CONTEXT_LINES, first.old.start),
        min(_CONTEXT_LINES, len(old) - last.old.stop),
    )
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
