"""Credentials for private docs, from the environment, the base URL or a netrc file.

They are kept in memory only, and are never logged, cached or written to a graph.
"""

import base64
import os
from dataclasses import dataclass, field
from netrc import NetrcParseError, netrc
from pathlib import Path
from urllib.parse import unquote, urlsplit

from crawler.errors import UsageError


@dataclass(frozen=True)
class Credentials:
    """The value of an `Authorization` header. Make one with `bearer` or `basic`."""

    authorization: str = field(repr=False)

    @classmethod
    def bearer(cls, token: str) -> "Credentials":
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            raise UsageError("The token holds a character that HTTP cannot carry. Check its value.")
        return cls(f"Bearer {token}")

    @classmethod
    def basic(cls, username: str, password: str) -> "Credentials":
        pair = f"{username}:{password}".encode(errors="surrogateescape")
        return cls(f"Basic {base64.b64encode(pair).decode()}")


def from_environment(
    token: str | None = "CRAWL_TOKEN",
    username: str | None = "CRAWL_USERNAME",
    password: str | None = "CRAWL_PASSWORD",
) -> Credentials | None:
    """Return a bearer token, or else a user name and password, from environment variables.

    Each argument is the name of a variable, or None to skip it.
    """
    if value := os.environ.get(token or "", "").strip():
        return Credentials.bearer(value)
    if value := os.environ.get(username or "", ""):
        return Credentials.basic(value, os.environ.get(password or "", ""))
    return None


def for_url(url: str) -> Credentials | None:
    """Return the credentials written in a URL, or else the netrc file's for the URL's host."""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https"):
        return None
    if parts.username:
        return Credentials.basic(unquote(parts.username), unquote(parts.password or ""))
    try:
        logins = _netrc_logins()
    except _UnreadableNetrcError:  # Most sites need no login, so this stops no crawl.
        return None
    login = logins.get(parts.hostname or "")
    return Credentials.basic(*login) if login else None


def netrc_problem() -> str | None:
    """Return why the user's netrc file cannot be read, or None if it is fine or absent.

    Python's parser is strict. It refuses the words `port` and `protocol`, and in some versions a
    comment after a blank line.
    """
    try:
        _netrc_logins()
    except _UnreadableNetrcError as error:
        return str(error)
    return None


class _UnreadableNetrcError(Exception):
    """The netrc file exists, and cannot be read. The message never quotes its text."""


def _netrc_logins() -> dict[str, tuple[str, str]]:
    """Return the user name and password for each host in the user's netrc file.

    The `default` entry is ignored, since it would be sent to every site.
    """
    named = os.environ.get("NETRC")
    names = [named] if named else ["~/.netrc", "~/_netrc"]
    # Unlike `Path.expanduser`, this does not raise where there is no home folder.
    paths = [Path(os.path.expanduser(name)) for name in names]  # noqa: PTH111
    path = next((path for path in paths if os.access(path, os.F_OK)), None)
    if path is None:
        return {}
    try:
        hosts = netrc(path).hosts
    except NetrcParseError as error:
        cause = f"Python cannot parse it near line {error.lineno}"
    except UnicodeError:
        cause = "it is not UTF-8"
    except OSError as error:
        cause = error.strerror or "it cannot be read"
    else:
        hosts.pop("default", None)
        return {host.lower(): (user, password or "") for host, (user, _, password) in hosts.items()}
    raise _UnreadableNetrcError(f"{path} gave no credentials: {cause}")
