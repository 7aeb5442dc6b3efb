"""The ways in which a body is not the document that was expected."""

from dataclasses import dataclass

from crawler.errors import ParseError
from crawler.model.reasons import UNCLEAR_LISTING


@dataclass(frozen=True, slots=True)
class Appearance:
    """What a document turned out to be."""

    description: str
    fingerprint: str
    is_login: bool
    front_end: str | None
    """The tool that made it, if that is a known stand-in for Doxygen's own HTML."""


class CutShortError(ParseError):
    """The right kind of document, without its end."""


class WrongDocumentError(ParseError):
    """Another kind of document."""

    def __init__(self, expected: str, found: Appearance) -> None:
        super().__init__(f"expected {expected} but got {found.description}")
        self.found = found


class UnclearListingError(ParseError):
    """A sound listing, from which the file's code cannot be told for sure."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{UNCLEAR_LISTING} at line {line}: {cause}")
        self.line = line
