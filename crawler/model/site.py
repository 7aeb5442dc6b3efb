"""Where a site is, and whether it is the demo's."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from crawler.errors import UsageError
from crawler.model.versions import ROOT_VERSION, looks_like_version

DEFAULT_BASE_URL = "https://arm-software.github.io/armnn/"

# A page's name, with the folders that CREATE_SUBDIRS or the search index put above it.
_ABOVE_PAGE = r"(/d[0-9a-f]/d[0-9a-f]{2}|/search)?"
_PAGE_EXTENSION = r"\.([a-z]?html?|xht|php\d?|aspx?|jsp)"
_PAGE = re.compile(rf"{_ABOVE_PAGE}/[^/]*({_PAGE_EXTENSION}|\.(map|svg|png))$", re.I)
# Without its extension, or with an unknown one, the name of a page could be a folder's too.
_PRETTY_PAGE = re.compile(
    rf"{_ABOVE_PAGE}/((index|files|annotated|classes|hierarchy|inherits|modules|topics|pages"
    r"|examples|todo|deprecated|a\d{5}(_source)?)(\.\w+)?|[^/]*_(8[^/]*|source)"
    r"|(class|struct|union|namespace|interface|concept|group_|dir_|md_|functions|globals)[^/]*)/$"
)


def folder_of_link(link: str) -> str:
    """The folder that a link leads into. Links to folders often lack their trailing slash."""
    folder = re.sub(rf"(^|/)([^/]*{_PAGE_EXTENSION}|index(\.\w+)?)$", "", link, flags=re.I)
    return f"{folder.rstrip('/')}/" if folder.strip("/") else ""


class Site(NamedTuple):
    """A base URL in normal form: no credentials, query or page, and a trailing slash."""

    url: str

    @classmethod
    def parse(cls, address: str | Path) -> "Site":
        """Read a URL as pasted from a browser, or the path of a local folder."""
        text = str(address).strip()
        if text.lower().startswith("file://"):
            return cls._of_folder(str(cls(text).folder))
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

        parts = urlsplit(self.url)
        share = f"//{parts.netloc}" if parts.netloc.lower() not in ("", "localhost") else ""
        return Path(url2pathname(share + parts.path))

    @property
    def address(self) -> str:
        """What a user would pass as --base-url."""
        return str(self.folder) if self.is_local else self.url

    def url_of(self, name: str) -> str:
        return self.url + quote(name, safe="/+@,")

    def as_page(self) -> tuple["Site", str] | None:
        """The site above and a name in it, if the URL may be that of a page."""
        page = _PRETTY_PAGE.search(urlsplit(self.url).path)
        return (
            (Site(self.url.removesuffix(page[0]) + "/"), unquote(page[0][1:-1])) if page else None
        )

    def candidate_roots(self, versions: Sequence[str]) -> list["Site"]:
        """Every site that the URL may stand for, the likeliest first."""
        page = self.as_page()
        return self.with_parent(versions) + (page[0].with_parent(versions) if page else [])

    def with_parent(self, versions: Sequence[str]) -> list["Site"]:
        """This site, and the one above it if the URL ends in a version's folder.

        A Git checkout is a site of its own, even if it is called `main`.
        """
        if self.is_local and os.path.exists(self.folder / ".git"):  # noqa: PTH110
            return [self]
        path = unquote(urlsplit(self.url).path)
        pasted = re.search(r"/([^/]+)(/html)?/$", path)
        tails = [f"/{version}{below}/" for version in versions for below in ("", "/html")]
        if pasted and looks_like_version(pasted[1]) and ROOT_VERSION not in versions:
            tails.append(pasted[0])
        tail = next(filter(path.endswith, tails), None)
        return [self, Site(self.url.rsplit("/", tail.count("/"))[0] + "/")] if tail else [self]


DEMO_PATH = "/tidepool-demo/"


def is_demo_site(url: str) -> bool:
    return bool(re.fullmatch(rf"http://127\.0\.0\.1:\d+{DEMO_PATH}", url))
