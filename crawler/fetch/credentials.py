"""Credentials for private docs. They live in memory only, as one header's value."""

import base64
import os
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from crawler.errors import UsageError
from crawler.fetch.netrc import netrc_login


@dataclass(frozen=True)
class Credentials:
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
    """Read credentials from the variables so named."""
    if value := os.environ.get(token or "", "").strip():
        return Credentials.bearer(value)
    if value := os.environ.get(username or "", ""):
        return Credentials.basic(value, os.environ.get(password or "", ""))
    return None


def for_url(url: str) -> Credentials | None:
    """Credentials written into the URL, or else netrc's for its host."""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https"):
        return None
    if parts.username:
        return Credentials.basic(unquote(parts.username), unquote(parts.password or ""))
    login = netrc_login(parts.hostname or "")
    return Credentials.basic(*login) if login else None
