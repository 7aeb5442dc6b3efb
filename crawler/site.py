"""Where a site is, and how its versions are named and ordered."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from crawler.errors import UsageError

DEFAULT_BASE_URL = "https://arm-software.github.io/armnn/"
DEMO_PATH = "/tidepool-demo/"
ROOT_VERSION = "."
"""The version name of a site whose base URL is itself one Doxygen build."""
USUAL_VERSION_NAMES = ("latest", "stable", "main", "master", "develop", "dev")

# A page's name, with the folders that CREATE_SUBDIRS or the search index put above it.
_PAGE = re.compile(r"(/d[0-9a-f]/d[0-9a-f]{2}|/search)?/[^/]*\.(x?html?|php|map|svg|png)$", re.I)
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\\\ud800-\udfff]")
_NUMBERED = re.compile(r"(?:[a-z]+[-_/]?)?(\d{1,20}(?:[._]\d{1,20})*)(.*)", re.I)
_PRERELEASE = re.compile(r"[-._]?(a|b|alpha|beta|rc|pre|dev|snapshot)(?![a-z])", re.I)


class Site(NamedTuple):
    """A base URL in normal form: no credentials, query or page, and a trailing slash."""

    url: str

    @classmethod
    def parse(cls, address: str | Path) -> "Site":
        """Read a URL as pasted from a browser, or the path of a local folder."""
        text = str(address).strip()
        if text.lower().startswith("file://"):
            from urllib.request import url2pathname

            return cls._of_folder(url2pathname(urlsplit(text).path))
        if "://" in text:
            return cls._of_url(text)
        if not text:
            raise UsageError("The base URL is empty. Give an http(s) URL or a folder.")
        return cls._of_folder(text)

    @classmethod
    def _of_folder(cls, text: str) -> "Site":
        url = Path(text).expanduser().absolute().resolve().as_uri()
        return cls(_PAGE.sub("", url).removesuffix("/") + "/")

    @classmethod
    def _of_url(cls, text: str) -> "Site":
        try:
            parts = urlsplit(text)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError as error:
            raise UsageError("The base URL's host or port is not valid. Check it.") from error
        if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host):
            raise UsageError("The base URL must be http://HOST/..., https://HOST/... or a folder.")
        authority = f"[{host}]" if ":" in host else host
        if port not in (None, {"http": 80, "https": 443}[parts.scheme]):
            authority += f":{port}"
        path = quote(
            _PAGE.sub("", parts.path).rstrip("/"), safe="/%:@!$&'()*+,;=", errors="replace"
        )
        return cls(f"{parts.scheme}://{authority}{path}/")

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file:")

    @property
    def folder(self) -> Path:
        from urllib.request import url2pathname

        return Path(url2pathname(urlsplit(self.url).path))

    @property
    def address(self) -> str:
        """What a user would pass as --base-url."""
        return str(self.folder) if self.is_local else self.url

    def url_of(self, name: str) -> str:
        return self.url + quote(name, safe="/+@,")

    def readings(self, versions: Sequence[str]) -> list["Site"]:
        """What the user may mean: this site, or the one above a version pasted with the URL."""
        path = unquote(urlsplit(self.url).path)
        pasted = re.search(r"/([^/]+)(/html)?/$", path)
        tails = [f"/{version}{below}/" for version in versions for below in ("", "/html")]
        if pasted and _looks_like_version(pasted[1]) and ROOT_VERSION not in versions:
            tails.append(pasted[0])
        tail = next(filter(path.endswith, tails), None)
        return [self, Site(self.url.rsplit("/", tail.count("/"))[0] + "/")] if tail else [self]


def _looks_like_version(name: str) -> bool:
    return name in USUAL_VERSION_NAMES or bool(re.fullmatch(r"v?\d+(\.\d+)+([-.]\w+)?", name))


def is_source_file(path: str) -> bool:
    """Whether a file is compiled on its own, rather than included."""
    return path.lower().endswith((".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".m", ".mm", ".ino"))


def is_safe_name(name: str) -> bool:
    """Whether a relative name stays below its folder on every system, and prints harmlessly."""
    segments = name.split("/")
    return (
        not _UNSAFE.search(name)
        and ":" not in name
        and len(name) <= 1024
        and all(segment.strip(". ") for segment in segments)
    )


def version_name(typed: str) -> str:
    name = typed.strip().strip("/") or ROOT_VERSION
    if name != ROOT_VERSION and not is_safe_name(name):
        raise UsageError(
            f"{typed!r} is not a version. Give a folder below the base URL, such as 24.02."
        )
    return name


def version_names(typed: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(version_name, [typed] if isinstance(typed, str) else typed)))


def version_folder(version: str) -> str:
    return "" if version == ROOT_VERSION else f"{version}/"


def is_numbered(version: str) -> bool:
    return bool(_NUMBERED.fullmatch(version))


def version_order(name: str, project_number: str | None = None) -> tuple[object, ...]:
    """Sort key, oldest first: branches, then releases in natural order.

    A moving name such as `latest` stands just before the release that it says it is.
    """
    own = _NUMBERED.fullmatch(name)
    numbered = own or _NUMBERED.fullmatch(project_number or "")
    if numbered is None:
        return (2 if name.startswith("latest") else 0, name)
    numbers = tuple(map(int, re.split(r"[._]", numbered[1])))
    rest = re.sub(r"\d+", lambda digits: digits[0].zfill(20), numbered[2])
    return (1, numbers, not _PRERELEASE.match(rest), rest, own is not None, name)


def is_demo_site(url: str) -> bool:
    return bool(re.fullmatch(rf"http://127\.0\.0\.1:\d+{DEMO_PATH}", url))
