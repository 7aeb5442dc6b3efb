"""The outcomes of fetching one resource: `Fetched`, `Unchanged`, `Absent` or `Failed`.

The module also has the other values of the `Fetcher` interface: what a request carries, and a list
of folders.
"""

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


class Expect(Enum):
    """How sure the caller is that a resource exists, which decides what a wrong answer means."""

    PRESENT = auto()
    """Only a plain "not found" counts as an absence, and a wrong body is retried."""
    LIKELY = auto()
    """The site's usual answer for a missing file counts as an absence, even if it is no 404."""
    OPTIONAL = auto()
    """Like `LIKELY`, and a resource that robots.txt forbids counts as absent too."""
    GUESS = auto()
    """The name is a guess, so a body of the wrong kind is not retried."""


@dataclass(frozen=True, slots=True)
class Fetched(Generic[T_co]):
    """A complete body that parsed as `value`. `name` is where it was found, after redirects."""

    name: str
    body: bytes
    value: T_co
    validators: Validators = NO_VALIDATORS
    date: str | None = None
    """The server's clock when it answered, as an HTTP date."""


@dataclass(frozen=True, slots=True)
class Unchanged:
    """The cached copy that the request's validators describe is still current."""


@dataclass(frozen=True, slots=True)
class Absent:
    """The site says that there is no such resource."""


class Fault(Enum):
    """Why a resource could not be fetched."""

    NETWORK = auto()
    TIMEOUT = auto()
    SERVER = auto()
    """A 5xx or similar status, a success without a body, or too many redirects."""
    BUSY = auto()
    """The server asks for a pause, with 429 or `Retry-After`."""
    UNTRUSTED = auto()
    """The server's certificate does not verify."""
    DENIED = auto()
    """A refusal such as 401 or 403, or a local file that cannot be read."""
    ROBOTS = auto()
    WRONG_BODY = auto()
    CUT_SHORT = auto()
    LOGIN_PAGE = auto()
    LEFT_SITE = auto()
    """A redirect leads outside the base URL."""
    LIMIT = auto()
    """The resource exceeds a limit, so that a retry cannot help."""
    NOT_CACHED = auto()
    """An offline run needs a resource that the cache lacks."""


WRONG_BODIES = (Fault.WRONG_BODY, Fault.CUT_SHORT, Fault.LOGIN_PAGE)
"""The faults of a response whose status claims success."""


@dataclass(frozen=True, slots=True)
class Failed:
    """The fetch failed, and nothing is known. This is never cached, or taken for an absence."""

    fault: Fault
    cause: str
    """The failure in words, to follow the resource's name in a message."""
    fingerprint: str | None = None
    """Identifies a refusal, a redirect or an unexpected page, to compare it with others.

    Its first word stands for the kind of response, and the rest are the words that the page shows.
    """
    status: int | None = None
    """The HTTP status of a refusal."""
    location: str | None = None
    """The target of a redirect that leaves the site."""
    found: Appearance | None = None
    """A description of the document that came in place of the expected one."""

    @property
    def needs_login(self) -> bool:
        return self.status == 401 or self.fault is Fault.LOGIN_PAGE

    @classmethod
    def too_large(cls, limit_mb: float) -> "Failed":
        return cls(Fault.LIMIT, f"it is over {limit_mb:g} MB; raise --max-body-mb to read it")

    @classmethod
    def unparsable(cls, error: ParseError) -> "Failed":
        """Return the failure for a body that a parser rejected with `error`."""
        if isinstance(error, WrongDocumentError):
            fault = Fault.LOGIN_PAGE if error.found.is_login else Fault.WRONG_BODY
            return cls(fault, str(error), error.found.fingerprint, found=error.found)
        if isinstance(error, LimitError):
            return cls(Fault.LIMIT, str(error))
        is_cut = isinstance(error, CutShortError)
        return cls(Fault.CUT_SHORT if is_cut else Fault.WRONG_BODY, str(error))


Outcome = Fetched[T] | Unchanged | Absent | Failed
Parser = Callable[[bytes], Awaitable[T]] | Callable[[bytes], T]
"""Parses a body, or raises `ParseError`. It may be a coroutine function."""


class Folders(NamedTuple):
    """The subfolders of a folder, as far as its host lists them."""

    names: tuple[str, ...] = ()
    doubt: str | None = None
    """Why there may be more subfolders, if there may be."""


async def parse_body(
    name: str,
    body: bytes,
    parse: Parser[T],
    validators: Validators = NO_VALIDATORS,
    date: str | None = None,
) -> Fetched[T] | Failed:
    """Parse a body, and return it as `Fetched`, or `Failed` if it does not parse."""
    try:
        parsed = parse(body)
        value = await parsed if isawaitable(parsed) else parsed
        return Fetched(name, body, cast(T, value), validators, date)
    except ParseError as error:
        return Failed.unparsable(error)


def http_date(value: str | None) -> datetime | None:
    """Parse an HTTP date header. Return None if it is missing or malformed."""
    try:
        date = parsedate_to_datetime(value or "")
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
