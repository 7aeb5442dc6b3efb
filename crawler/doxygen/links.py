"""Resolves a link on a page to the name of a resource, relative to the build's folder.

Doxygen writes relative links. Some hosts rewrite them to start at the server's root, or put them
in lower case, so each build's style of links is inferred from its file list.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from crawler.model.paths import is_safe_name

_ORIGIN = re.compile(r"(?:https?:)?//[^/]*", re.I)
_BELOW_ROOT = re.compile(r"(?:(?<=/)d[0-9a-f]/d[0-9a-f]{2}/)?[^/]+/?$")
"""The part of a link below the build's folder. A build is flat, except for the two levels of
folders that CREATE_SUBDIRS adds."""


class Links(NamedTuple):
    """The style in which a build's links are written."""

    root: str | None = None
    """The prefix of links to the build's own pages, or None if those links are relative."""
    is_lower_case: bool = False
    """Whether to put names in lower case, to match those that a host has rewritten."""

    def resolve(self, href: str, document: str = "", *, is_own: bool = False) -> str | None:
        """Return the name of the resource that `href` leads to, or None if it leaves the build.

        `document` is the name of the page that holds the link. Pass `is_own` if the markup shows
        that the link stays within the build: an absolute link is then accepted whatever its root.
        """
        path = _path_of(href)
        if _is_absolute(path):
            root = _root_of(path) if is_own else self.root or ""
            if not _ORIGIN.match(path):
                root = _ORIGIN.sub("", root, 1)
            if not root or _root_of(path).lower() != root.lower():
                return None
            path, document = path[len(root) :], ""
        if not path:
            return None
        name = posixpath.normpath(posixpath.join(posixpath.dirname(document), unquote(path)))
        if self.is_lower_case:
            name = name.lower()
        return name if is_safe_name(name) else None


PLAIN_LINKS = Links()
"""Links as Doxygen writes them."""
resolve_link = PLAIN_LINKS.resolve


def most_common_root(hrefs: Iterable[str]) -> str | None:
    """Return the root that most of the links start with, or None if most are relative."""
    paths = map(_path_of, hrefs)
    roots = Counter(_root_of(path) if _is_absolute(path) else None for path in paths)
    if not roots:
        return None
    root, _count = roots.most_common(1)[0]
    return root


def _path_of(href: str) -> str:
    """Return a link without its fragment and query."""
    return href.partition("#")[0].partition("?")[0].strip()


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "http://", "https://"))


def _root_of(path: str) -> str:
    """Return the part of an absolute link that names the build's folder."""
    return _BELOW_ROOT.sub("", path, 1)
