"""The folders of a GitHub Pages site, which serves no listings itself."""

import logging
import os
from urllib.parse import quote, unquote, urlsplit

import msgspec

from crawler.fetch.credentials import Credentials
from crawler.fetch.http.client import Client
from crawler.fetch.outcomes import Failed
from crawler.model.site import Site

log = logging.getLogger(__name__)


class _Item(msgspec.Struct):
    path: str
    mode: str = ""
    type: str = ""


class _Tree(msgspec.Struct):
    tree: list[_Item]


async def list_pages_folders(site: Site, client: Client, timeout: float) -> list[str]:
    """One API call. Empty if the site is elsewhere, or is not published from `gh-pages`."""
    parts = urlsplit(site.url)
    host = parts.hostname or ""
    if not host.endswith(".github.io"):
        return []
    repository, _, folder = unquote(parts.path).strip("/").partition("/")
    tree = quote(f"gh-pages:{folder}" if folder else "gh-pages", safe=":")
    api = os.environ.get("GITHUB_API_URL", "https://api.github.com").rstrip("/")
    url = f"{api}/repos/{host.split('.')[0]}/{quote(repository) or host}/git/trees/{tree}"
    headers = {"Accept": "application/vnd.github+json"}
    if token := os.environ.get("GITHUB_TOKEN"):
        headers["Authorization"] = Credentials.bearer(token).authorization

    reply = await client.get(url, headers, timeout)
    if isinstance(reply, Failed):
        problem = reply.cause
    elif reply.status in (403, 429):
        problem = "its rate limit is used up; setting GITHUB_TOKEN raises it"
    elif reply.status == 404:
        return []
    else:
        try:
            items = msgspec.json.decode(reply.body, type=_Tree).tree
            # Mode 120000 is a symbolic link, as `latest` often is.
            return [item.path for item in items if item.type == "tree" or item.mode == "120000"]
        except (msgspec.DecodeError, UnicodeError):
            problem = f"HTTP {reply.status} without a listing"
    log.warning("GitHub's API gave no list of versions (%s). Some may be missed.", problem)
    return []
