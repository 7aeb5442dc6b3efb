"""doxycrawl's exceptions, and helpers for their messages.

Each message is meant for the user: it names the cause and the next step.
"""

from collections.abc import Iterable


class CrawlError(Exception):
    """Base of every error that doxycrawl raises on purpose."""


class UsageError(CrawlError):
    """An argument, a configuration or a file name is wrong."""


class SiteError(CrawlError):
    """The site cannot be reached, or holds no include data."""


class HostError(SiteError):
    """The whole host is down or is refusing requests, so no other version is tried either."""


class CacheError(CrawlError):
    """The cache cannot be read or written."""


class NotCachedError(CacheError):
    """The cache lacks the requested site, version or resource."""


class ParseError(CrawlError):
    """A document is truncated, malformed, or not of the expected kind."""


class LimitError(ParseError):
    """A document exceeds a configured limit, so fetching it again cannot help."""


class StaleGraphWarning(UserWarning):
    """A graph that was read from the cache may no longer match the site."""


def unencodable_name_message(error: UnicodeEncodeError) -> str:
    """Return the error message for a file name that the system's locale cannot encode."""
    return (
        f"Cannot use the name {error.object}, since this system's locale spells file names in "
        f"{error.encoding}. Set LC_ALL=C.UTF-8 or PYTHONUTF8=1."
    )


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Return " Did you mean X?" for the `known` word closest to `typed`, or "" if none is close."""
    from difflib import get_close_matches

    by_folded = {word.casefold(): word for word in known}
    nearest = get_close_matches(typed.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""
