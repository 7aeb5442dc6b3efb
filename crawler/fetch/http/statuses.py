"""What each status means for a GET (RFC 9110, section 15)."""

from typing import TypeVar

from crawler.doxygen.markup import fingerprint_of
from crawler.fetch.http.client import Reply
from crawler.fetch.outcomes import (
    Absent,
    Failed,
    Fault,
    Outcome,
    Parser,
    Unchanged,
    Validators,
    checked,
)

T = TypeVar("T")

PROXY_WANTS_LOGIN = 407
NETWORK_WANTS_LOGIN = 511


def redirect_of(reply: Reply) -> str | None:
    """An unknown 3xx counts as 300, whose Location is the server's choice. 305 names a proxy."""
    is_redirect = 300 <= reply.status < 400 and reply.status not in (304, 305)
    return reply.headers.get("location") if is_redirect else None


def has_whole_body(reply: Reply) -> bool:
    """A proxy that changes a page answers 203, and an unknown 2xx counts as 200."""
    if reply.status == 206:
        size = len(reply.body)
        return reply.headers.get("content-range", "").lower() == f"bytes 0-{size - 1}/{size}"
    return 200 <= reply.status < 300 and reply.status not in (204, 205)


def is_passing_fault(status: int) -> bool:
    """Request Timeout, Misdirected Request and Too Early invite another attempt too."""
    return status >= 500 or status in (408, 421, 425)


async def outcome_of(reply: Reply, name: str, parse: Parser[T], sent: Validators) -> Outcome[T]:
    """Read an answer that is neither a redirect nor a passing fault."""
    status, headers = reply.status, reply.headers
    if has_whole_body(reply):
        validators = Validators(headers.get("etag"), headers.get("last-modified"))
        return await checked(name, reply.body, parse, validators, headers.get("date"))
    if status == 304 and any(sent):
        return Unchanged()
    if status in (404, 410):
        return Absent()
    if status < 400 and status != 300:  # Apache answers 300 for a missing file with near names.
        return Failed(Fault.SERVER, f"HTTP {status} without the resource")
    return Failed(Fault.DENIED, f"HTTP {status}", f"{status}:{fingerprint_of(reply.body)}", status)
