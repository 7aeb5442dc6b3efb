"""What an outline is made of. Every part is hashable, so that pages can share equal ones."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from crawler.text import some_of

Group = Literal["breaks", "other", "doubts"]
GROUPS: dict[Group, str] = {
    "breaks": "What may break users",
    "other": "Other changes",
    "doubts": "What the documentation cannot tell",
}
ReleaseVerdict = Literal["breaks", "cannot_tell", "none_seen", "none"]
VERDICTS: dict[ReleaseVerdict, str] = {
    "breaks": "May break users",
    "cannot_tell": "Breaks cannot be ruled out",
    "none_seen": "No break in what was compared",
    "none": "No break seen",
}


def verdict_of(*, breaks: bool, doubts: bool, not_compared: bool) -> ReleaseVerdict:
    """The gravest that applies. Only what was compared in full is called clear."""
    if breaks:
        return "breaks"
    return "cannot_tell" if doubts else "none_seen" if not_compared else "none"


class Line(NamedTuple):
    """A sentence whose names come from a site, and so stay apart from our own words."""

    template: str
    """With `{}` for each list of names."""
    names: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, template: str, *names: str | Iterable[str]) -> "Line":
        return cls(template, tuple((n,) if isinstance(n, str) else tuple(n) for n in names))

    def filled(self, quote: Callable[[str], str] = str, limit: int | None = None) -> str:
        """`limit` bounds each list of names."""
        lists = (some_of([*map(quote, names)], limit or len(names)) for names in self.names)
        return self.template.format(*lists)


class Entry(NamedTuple):
    """One cause, with all that follows from it."""

    line: Line
    details: tuple[Line, ...] = ()
    fix: tuple[str, ...] = ()
    """Lines to paste into code that the change breaks."""
    since: str | None = None
    """The first release that has it, if the releases between were compared."""
    hint: str | None = None
    """The library's own advice: a deprecation message."""


class Section(NamedTuple):
    """One kind of change."""

    code: str
    title: str
    group: Group
    count: int  # type: ignore[assignment]
    """How many of what the title names. An entry may hold several."""
    entries: tuple[Entry, ...]
    summary: str
    """The title and the count as a phrase, such as `2 files added`."""
    shows_details: bool
    """An entry's first line does not say what is at stake, so its details should be in view."""


class Outline(NamedTuple):
    """A diff in words, the most harmful first."""

    headline: str
    verdict: ReleaseVerdict
    notes: tuple[str, ...]
    not_compared: tuple[str, ...]
    sections: tuple[Section, ...]
