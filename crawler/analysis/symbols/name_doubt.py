"""The form in which the results of `diff` and `where` hold a doubt about a name."""

import msgspec

from crawler.analysis.graph.doubt_words import describe
from crawler.analysis.graph.doubts import Doubt
from crawler.model.graph import Version
from crawler.model.names import Unparsed

_RELEASED_KINDS = {"no_listing": "unread", "declared_if": "conditional"}


class NameDoubt(msgspec.Struct, frozen=True):
    """A `Doubt` with the fields and kinds that were released for it. Nothing reasons with this."""

    kind: str
    file: str
    detail: str = ""
    """The condition, the spelling of the include, or the line."""
    words: str = ""
    """The doubt as a clause."""

    @classmethod
    def of(cls, doubt: Doubt) -> "NameDoubt":
        detail = doubt.condition or (doubt.name or "").strip("<>") or str(doubt.line or "")
        return cls(_RELEASED_KINDS.get(doubt.kind, doubt.kind), doubt.file, detail, describe(doubt))


def unparsed_doubt(file: str, part: Unparsed, version: Version) -> Doubt:
    line = version.real_line(part.line)
    return Doubt("elaborated" if part.elaborated else "unparsed", file, line=line)
