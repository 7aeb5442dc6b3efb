"""The names of the published files, and links into the explorer."""

import re
from hashlib import sha256
from urllib.parse import urlencode

from crawler.errors import UsageError
from crawler.model.site import Site

INDEX = "index.html"
FEED = "feed.xml"
EXPLORER = "explorer.html"

_LONGEST_NAME = 48


def served_at(url: str | None) -> str | None:
    """Check the published folder's URL, and return it in normal form, without credentials."""
    if url and not url.lower().startswith(("http://", "https://")):
        raise UsageError("The published folder's URL must start with http:// or https://.")
    return Site.parse(url).url if url else None


def folder_name(title: str) -> str:
    """Return a name for `title` that is safe on every file system and needs no URL quoting."""
    return "-".join(re.findall("[a-z0-9]+", title.lower()))[:_LONGEST_NAME] or "library"


def version_slug(version: str) -> str:
    """Return a safe name that differs for each version, even if the file system ignores case."""
    if re.fullmatch(r"[a-z0-9][a-z0-9._-]*", version) and len(version) <= _LONGEST_NAME:
        return version
    return f"{folder_name(version)}-{sha256(version.encode()).hexdigest()[:8]}"


def changes_page(version: str) -> str:
    return f"changes-{version_slug(version)}.html"


def move_page(move_id: str) -> str:
    return f"move-{move_id[:13]}.html"


def explorer_link(view: str, route: dict[str, str]) -> str:
    """Link to a view of the explorer. `route` holds the view's parameters."""
    return f"{EXPLORER}#{urlencode({'view': view, **route}, safe='/')}"
