"""Listing the folders of a GitHub Pages site through GitHub's API, since Pages has no indexes."""

import os
from collections.abc import AsyncIterator
from typing import TypeVar
from urllib.parse import quote, unquote, urlsplit

import msgspec

from crawler.fetch import scope
from crawler.fetch.credentials import Credentials
from crawler.fetch.git import LINK_MODE
from crawler.fetch.http.client import Client, Reply, redirect_location
from crawler.fetch.outcomes import Failed, Folders
from crawler.model.site import Site

T = TypeVar("T")

_MAX_REDIRECTS = 3


# The parts of the API's responses that are read.
class _Item(msgspec.Struct):
    path: str
    mode: str = ""
    type: str = ""


class _Tree(msgspec.Struct):
    tree: list[_Item]
    truncated: bool = False


class _Source(msgspec.Struct):
    branch: str
    path: str = "/"


class _Pages(msgspec.Struct):
    source: _Source | None = None
    build_type: str | None = None


class _Repository(msgspec.Struct):
    default_branch: str


class _ApiError(Exception):
    """The API gave no answer, for the reason in the message."""


async def list_pages_folders(site: Site, client: Client, timeout: float) -> Folders:
    """Return the top folders of a `*.github.io` site. For any other host, return none.

    This takes one API call for a site on the `gh-pages` branch, and a few more for any other.
    """
    parts = urlsplit(site.url)
    host = parts.hostname or ""
    if not host.endswith(".github.io"):
        return Folders()
    api = _Api(client, timeout)
    try:
        async for path, doubt in _candidate_trees(api, host, unquote(parts.path).strip("/")):
            if tree := await api.get(path, _Tree):
                # A version such as `latest` is often a symbolic link to a folder.
                folders = tuple(
                    item.path for item in tree.tree if item.type == "tree" or item.mode == LINK_MODE
                )
                if tree.truncated:
                    return Folders(folders, "GitHub's API cut its list of folders short")
                return Folders(folders, doubt)
    except _ApiError as error:
        return Folders((), f"GitHub's API gave no list of folders ({error})")
    return Folders((), "no branch on GitHub holds this site, as when Actions publish it")


async def _candidate_trees(
    api: "_Api", host: str, path: str
) -> AsyncIterator[tuple[str, str | None]]:
    """Yield the API path of each Git tree that may be the site's, with any doubt that it is."""
    owner = host.split(".")[0]
    first, _, rest = path.partition("/")
    # The first folder is a project's repository, or else a folder of the owner's own site.
    places = [(first, rest), (host, path)] if first else [(host, path)]
    for name, folder in places:
        repository = f"{owner}/{name}"
        yield _tree_path(repository, "gh-pages", folder), None
        pages = await api.get(f"{repository}/pages", _Pages)
        if pages and pages.build_type == "workflow":  # No branch holds what Actions publish.
            return
        if pages and pages.source:
            yield _tree_path(repository, pages.source.branch, f"{pages.source.path}/{folder}"), None
            return
        if found := await api.get(repository, _Repository):
            branch = found.default_branch
            doubt = f"GitHub's API does not say which branch is published, so {branch} was read"
            for below in (f"docs/{folder}", folder):
                yield _tree_path(repository, branch, below), doubt


def _tree_path(repository: str, branch: str, folder: str) -> str:
    below = "/".join(filter(None, folder.split("/")))
    tree = f"{branch}:{below}" if below else branch
    return f"{repository}/git/trees/{tree}"


class _Api:
    """GitHub's REST API, or the one at GITHUB_API_URL. GITHUB_TOKEN is sent to no other host."""

    def __init__(self, client: Client, timeout: float) -> None:
        self._client = client
        self._timeout = timeout
        self._root = os.environ.get("GITHUB_API_URL", "https://api.github.com").rstrip("/")
        self._headers = {"Accept": "application/vnd.github+json"}
        if token := os.environ.get("GITHUB_TOKEN"):
            self._headers["Authorization"] = Credentials.bearer(token).authorization

    async def get(self, path: str, kind: type[T]) -> T | None:
        """Return the resource at `path` below `/repos/` as a `kind`, or None if there is none."""
        url: str | None = f"{self._root}/repos/{quote(path, safe='/:')}"
        for _ in range(_MAX_REDIRECTS):  # A renamed repository answers 301.
            if url is None or not scope.may_see_credentials(self._root, url):
                break
            reply = await self._client.get(url, self._headers, self._timeout)
            if isinstance(reply, Failed):
                raise _ApiError(reply.cause)
            if (location := redirect_location(reply)) is None:
                return _decode(reply, kind)
            url = scope.absolute(url, location)
        raise _ApiError("it redirects elsewhere")


def _decode(reply: Reply, kind: type[T]) -> T | None:
    status, headers = reply.status, reply.headers
    is_rate_limited = headers.get("x-ratelimit-remaining") == "0" or "retry-after" in headers
    if status == 429 or (status == 403 and is_rate_limited):
        raise _ApiError("its rate limit is used up; GITHUB_TOKEN raises it")
    if status in (404, 409, 422):  # Also an empty repository, and a path that is no folder.
        return None
    if status == 401:
        raise _ApiError("HTTP 401; check GITHUB_TOKEN")
    try:
        return msgspec.json.decode(reply.body, type=kind)
    except (msgspec.DecodeError, UnicodeError):
        raise _ApiError(f"HTTP {status}") from None
