"""A site's base URL: normalising what the user typed, and finding the root that it may mean."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from crawler.errors import UsageError
from crawler.model.versions import ROOT_VERSION, looks_like_version

DEFAULT_BASE_URL = "https://arm-software.github.io/armnn/"
DEMO_PATH = "/tidepool-demo/"
"""The path at which `crawl demo` serves the bundled site on a loopback port."""
DEFAULT_PORTS = {"http": 80, "https": 443}

# The folders that CREATE_SUBDIRS or the search index put between a build's root and a page.
_PAGE_FOLDERS = r"(/d[0-9a-f]/d[0-9a-f]{2}|/search)?"
_PAGE_EXTENSION = r"\.([a-z]?html?|xht|php\d?|aspx?|jsp)"
_PAGE = re.compile(rf"{_PAGE_FOLDERS}/[^/]*({_PAGE_EXTENSION}|\.(map|svg|png))$", re.I)
# One of Doxygen's page names with no extension or an unknown one. It could also be a folder's name.
_POSSIBLE_PAGE = re.compile(
    rf"{_PAGE_FOLDERS}/((index|files|annotated|classes|hierarchy|inherits|modules|topics|pages"
    r"|examples|todo|deprecated|a\d{5}(_source)?)(\.\w+)?|[^/]*_(8[^/]*|source)"
    r"|(class|struct|union|namespace|interface|concept|group_|dir_|md_|functions|globals)[^/]*)/$"
)


class Site(NamedTuple):
    """A base URL in normal form: no credentials, query or page, and a trailing slash."""

    url: str

    @classmethod
    def parse(cls, address: str | Path) -> "Site":
        """Read a URL as pasted from a browser, or the path of a local folder."""
        text = str(address).strip()
        if text.lower().startswith("file://"):
            return cls._from_folder(str(cls(text).folder))
        if "://" in text:
            return cls._from_url(text)
        if not text:
            raise UsageError("The base URL is empty. Give an http(s) URL or a folder.")
        return cls._from_folder(text)

    @classmethod
    def _from_folder(cls, text: str) -> "Site":
        url = Path(text).expanduser().absolute().resolve().as_uri()
        return cls(_PAGE.sub("", url).removesuffix("/") + "/")

    @classmethod
    def _from_url(cls, text: str) -> "Site":
        try:
            parts = urlsplit(text)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError as error:
            raise UsageError("The base URL's host or port is not valid. Check it.") from error
        if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host):
            raise UsageError("The base URL must be http://HOST/..., https://HOST/... or a folder.")
        authority = f"[{host}]" if ":" in host else host
        if port not in (None, DEFAULT_PORTS[parts.scheme]):
            authority += f":{port}"
        path = quote(
            _PAGE.sub("", parts.path).rstrip("/"), safe="/%:@!$&'()*+,;=", errors="replace"
        )
        return cls(f"{parts.scheme}://{authority}{path}/")

    @property
    def is_local(self) -> bool:
        """Whether the site is a folder on this machine."""
        return self.url.startswith("file:")

    @property
    def folder(self) -> Path:
        """The folder of a local site."""
        from urllib.request import url2pathname

        parts = urlsplit(self.url)
        share = f"//{parts.netloc}" if parts.netloc.lower() not in ("", "localhost") else ""
        return Path(url2pathname(share + parts.path))

    @property
    def address(self) -> str:
        """The URL or the folder, as a user would pass it to `--base-url`."""
        return str(self.folder) if self.is_local else self.url

    def url_of(self, name: str) -> str:
        """Return the URL of a resource, given its unescaped name below the site."""
        return self.url + quote(name, safe="/+@,")

    def as_page(self) -> tuple["Site", str] | None:
        """If the URL may be that of a Doxygen page, return the page's site and its name there."""
        page = _POSSIBLE_PAGE.search(urlsplit(self.url).path)
        if page is None:
            return None
        return Site(self.url.removesuffix(page[0]) + "/"), unquote(page[0][1:-1])

    def candidate_roots(self, versions: Sequence[str]) -> list["Site"]:
        """Return every site that the URL may stand for, the likeliest first."""
        roots = self.with_parent(versions)
        if page := self.as_page():
            site_of_page, _ = page
            roots += site_of_page.with_parent(versions)
        return roots

    def with_parent(self, versions: Sequence[str]) -> list["Site"]:
        """Return this site, followed by the site above it if the URL ends in a version's folder.

        `versions` are the versions that the user asked for. A Git checkout is a site of its own,
        even if its folder is called `main`.
        """
        if self.is_local and os.path.exists(self.folder / ".git"):  # noqa: PTH110
            return [self]
        path = unquote(urlsplit(self.url).path)
        last_folder = re.search(r"/([^/]+)(/html)?/$", path)
        tails = [f"/{version}{below}/" for version in versions for below in ("", "/html")]
        if last_folder and looks_like_version(last_folder[1]) and ROOT_VERSION not in versions:
            tails.append(last_folder[0])
        tail = next(filter(path.endswith, tails), None)
        if tail is None:
            return [self]
        return [self, Site(self.url.rsplit("/", tail.count("/"))[0] + "/")]


def folder_of_link(link: str) -> str:
    """Return the folder that a link leads into, with a trailing slash, or "" for the current one.

    A link to a folder often lacks the slash, so only a last part that looks like a page is dropped.
    """
    folder = re.sub(rf"(^|/)([^/]*{_PAGE_EXTENSION}|index(\.\w+)?)$", "", link, flags=re.I)
    return f"{folder.rstrip('/')}/" if folder.strip("/") else ""


def is_demo_site(url: str) -> bool:
    """Whether a base URL is that of `crawl demo`, on whichever port it was served."""
    return bool(re.fullmatch(rf"http://127\.0\.0\.1:\d+{DEMO_PATH}", url))
