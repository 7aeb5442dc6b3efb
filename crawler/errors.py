"""The project's errors. Each message names the cause and the next step."""

from collections.abc import Iterable


class CrawlError(Exception):
    """Base of every error that doxycrawl raises on purpose."""


class UsageError(CrawlError):
    """An argument, a configuration or a file name is wrong."""


class SiteError(CrawlError):
    """The site cannot be reached, or holds no include data."""


class HostError(SiteError):
    """The whole host is down or wants to be left alone, so nothing more is asked of it."""


class CacheError(CrawlError):
    """The cache cannot be read or written."""


class NotCachedError(CacheError):
    """The cache lacks what was asked for."""


class ParseError(CrawlError):
    """Bytes are cut short, or are not the kind of document expected."""


class LimitError(ParseError):
    """A document is over a limit, so that fetching it again cannot help."""


class StaleGraphWarning(UserWarning):
    """The cached graph that was read may no longer be the site's."""


def unencodable_name(error: UnicodeEncodeError) -> str:
    """The message for a file name that the system's locale cannot spell."""
    return (
        f"Cannot use the name {error.object}, since this system's locale spells file names in "
        f"{error.encoding}. Set LC_ALL=C.UTF-8 or PYTHONUTF8=1."
    )


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, naming the nearest known word if one is near."""
    from difflib import get_close_matches

    by_folded = {word.casefold(): word for word in known}
    nearest = get_close_matches(typed.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""
