"""The URLs that a crawl may visit: the base URL's host and path, and nothing else."""

import posixpath
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

from crawler.model.paths import is_safe_name

_DEFAULT_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)


def absolute(base: str, link: str) -> str | None:
    """`link` as seen from `base`, without credentials or fragment; None if it is no URL."""
    try:
        parts = urlsplit(urljoin(base, link))
        _ = parts.port
    except ValueError:
        return None
    return SplitResult(parts.scheme, parts.netloc.rpartition("@")[2], *parts[2:4], "").geturl()


def is_same_host(base: str, url: str) -> bool:
    """Whether `url` has the origin of `base`, or upgrades it from http to https."""
    ours, theirs = origin_of(base), origin_of(url)
    return ours == theirs or (ours[:2] == ("http", theirs[1]) and theirs[0] == "https")


def may_see_credentials(base: str, url: str) -> bool:
    ours, theirs = origin_of(base), origin_of(url)
    return ours == theirs or (is_same_host(base, url) and (ours[2], theirs[2]) == (80, 443))


def name_below(base: str, url: str) -> str | None:
    """The name of `url` below `base`, or None if it lies outside."""
    root, path = unquote(urlsplit(base).path), unquote(urlsplit(url).path) or "/"
    if not is_same_host(base, url):
        return None
    normal = "/" + posixpath.normpath(path).strip("/")
    if normal.removesuffix("/") + "/" == root:
        return ""
    name = normal.removeprefix(root)
    if not normal.startswith(root) or not is_safe_name(name):
        return None
    return name + "/" if path.endswith("/") else name
