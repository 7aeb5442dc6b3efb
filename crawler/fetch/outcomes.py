"""What can come of asking a source for one resource."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from inspect import isawaitable
from typing import Generic, NamedTuple, TypeVar, cast

from crawler.doxygen.markup import Appearance, CutShortError, WrongDocumentError
from crawler.errors import LimitError, ParseError

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Validators(NamedTuple):
    """HTTP validators, kept and echoed exactly as received."""

    etag: str | None = None
    last_modified: str | None = None


NO_VALIDATORS = Validators()


@dataclass(frozen=True, slots=True)
class Fetched(Generic[T_co]):
    """A whole body of the right kind. `name` is where it was found, after redirects."""

    name: str
    body: bytes
    value: T_co
    validators: Validators = NO_VALIDATORS
    date: str | None = None
    """The server's clock when it answered, as an HTTP date."""


@dataclass(frozen=True, slots=True)
class Unchanged:
    """The copy that the validators describe is still right."""


@dataclass(frozen=True, slots=True)
class Absent:
    """The source says that there is no such resource."""


class Expect(Enum):
    """How sure the caller is that a resource exists, which decides what a wrong answer means."""

    PRESENT = auto()
    LIKELY = auto()
    """The site's usual answer for a missing file counts as an absence, even if it is no 404."""
    OPTIONAL = auto()
    """As `LIKELY`. That robots.txt forbids the resource counts as an absence too."""
    GUESS = auto()
    """A body of the wrong kind is not retried."""


class Fault(Enum):
    """Why a resource could not be had."""

    NETWORK = auto()
    TIMEOUT = auto()
    SERVER = auto()
    BUSY = auto()
    UNTRUSTED = auto()
    DENIED = auto()
    ROBOTS = auto()
    WRONG_BODY = auto()
    CUT_SHORT = auto()
    LOGIN_PAGE = auto()
    LEFT_SITE = auto()
    LIMIT = auto()
    NOT_CACHED = auto()


WRONG_BODIES = (Fault.WRONG_BODY, Fault.CUT_SHORT, Fault.LOGIN_PAGE)
"""The faults of an answer that claims success."""


@dataclass(frozen=True, slots=True)
class Failed:
    """Nothing is known about the resource. Never cached, and never read as an absence."""

    fault: Fault
    cause: str
    answer: str | None = None
    """A fingerprint of a refusal, a redirect or a stand-in page: its kind, then its words."""
    status: int | None = None
    """The HTTP status of a refusal."""
    location: str | None = None
    """Where a redirect leaves the site for."""
    found: Appearance | None = None
    """The document that came instead."""

    @property
    def needs_login(self) -> bool:
        return self.status == 401 or self.fault is Fault.LOGIN_PAGE

    @classmethod
    def too_large(cls, limit_mb: float) -> "Failed":
        return cls(Fault.LIMIT, f"it is over {limit_mb:g} MB; raise --max-body-mb to read it")

    @classmethod
    def unparsable(cls, error: ParseError) -> "Failed":
        if isinstance(error, WrongDocumentError):
            fault = Fault.LOGIN_PAGE if error.found.is_login else Fault.WRONG_BODY
            return cls(fault, str(error), error.found.fingerprint, found=error.found)
        if isinstance(error, LimitError):
            return cls(Fault.LIMIT, str(error))
        is_cut = isinstance(error, CutShortError)
        return cls(Fault.CUT_SHORT if is_cut else Fault.WRONG_BODY, str(error))


class Folders(NamedTuple):
    """The subfolders of a folder, as far as its host tells."""

    names: tuple[str, ...] = ()
    doubt: str | None = None
    """Why there may be more."""


Outcome = Fetched[T] | Unchanged | Absent | Failed
Parser = Callable[[bytes], Awaitable[T]] | Callable[[bytes], T]
"""Makes a value of a body, or raises `ParseError`."""


async def checked(
    name: str,
    body: bytes,
    parse: Parser[T],
    validators: Validators = NO_VALIDATORS,
    date: str | None = None,
) -> Fetched[T] | Failed:
    """A body counts as fetched only if it parses."""
    try:
        parsed = parse(body)
        value = await parsed if isawaitable(parsed) else parsed
        return Fetched(name, body, cast(T, value), validators, date)
    except ParseError as error:
        return Failed.unparsable(error)


def http_date(value: str | None) -> datetime | None:
    try:
        date = parsedate_to_datetime(value or "")
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
