"""The URLs that a crawl may visit, and those to which it may send credentials.

A crawl stays below the base URL's host and path, but may follow an upgrade from http to https.
"""

import posixpath
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

from crawler.model.paths import is_safe_name
from crawler.model.site import DEFAULT_PORTS


class Origin(NamedTuple):
    """The scheme, host and port of a URL, with the default port filled in."""

    scheme: str
    host: str | None
    port: int | None


def absolute(base: str, link: str) -> str | None:
    """Resolve `link` against `base`, dropping credentials and fragment. None if it is invalid."""
    try:
        parts = urlsplit(urljoin(base, link))
        _ = parts.port  # Raises if the port is invalid.
    except ValueError:
        return None
    host_and_port = parts.netloc.rpartition("@")[2]
    return SplitResult(parts.scheme, host_and_port, parts.path, parts.query, "").geturl()


def name_below(base: str, url: str) -> str | None:
    """Return the name of `url` below `base`, or None if it lies outside or is not a safe name."""
    root, path = unquote(urlsplit(base).path), unquote(urlsplit(url).path) or "/"
    if not _is_same_origin_or_upgrade(base, url):
        return None
    normal = "/" + posixpath.normpath(path).strip("/")
    if normal.removesuffix("/") + "/" == root:
        return ""
    name = normal.removeprefix(root)
    if not normal.startswith(root) or not is_safe_name(name):
        return None
    return name + "/" if path.endswith("/") else name


def may_see_credentials(base: str, url: str) -> bool:
    """Whether `url` has the origin of `base`, or upgrades it from port 80 to https on port 443.

    Any other port may belong to another service.
    """
    base_origin, origin = origin_of(base), origin_of(url)
    if origin == base_origin:
        return True
    return _is_upgrade(base_origin, origin) and base_origin.port == 80 and origin.port == 443


def origin_of(url: str) -> Origin:
    parts = urlsplit(url)
    return Origin(parts.scheme, parts.hostname, parts.port or DEFAULT_PORTS.get(parts.scheme))


def _is_same_origin_or_upgrade(base: str, url: str) -> bool:
    base_origin, origin = origin_of(base), origin_of(url)
    return origin == base_origin or _is_upgrade(base_origin, origin)


def _is_upgrade(old: Origin, new: Origin) -> bool:
    """Whether `new` is the same host as `old`, with https in place of http."""
    return old.host == new.host and old.scheme == "http" and new.scheme == "https"
