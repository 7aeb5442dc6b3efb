"""From a link to the resource that it names, on hosts that rewrite links too."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from crawler.model.paths import is_safe_name

_ORIGIN = re.compile(r"(?:https?:)?//[^/]*", re.I)
# A build is flat, but for the two levels that CREATE_SUBDIRS adds.
_BELOW_ROOT = re.compile(r"(?:(?<=/)d[0-9a-f]/d[0-9a-f]{2}/)?[^/]+/?$")


class Links(NamedTuple):
    """How a build's links are written. Doxygen's are relative; "pretty" ones start at the root."""

    root: str | None = None
    """What links to the build's own pages start with, if they are not relative."""
    is_lower_case: bool = False

    def resolve(self, href: str, document: str = "", *, is_own: bool = False) -> str | None:
        """The resource that a link in `document` names, or None if it leaves the build.

        `is_own` says that Doxygen's markup tells the link from one to another project.
        """
        path = _path_of(href)
        if _starts_at_root(path):
            root = (_root_of(path) if is_own else self.root) or ""
            if not _ORIGIN.match(path):
                root = _ORIGIN.sub("", root, 1)
            if not root or _root_of(path).lower() != root.lower():
                return None
            path, document = path[len(root) :], ""
        if not path:
            return None
        name = posixpath.normpath(posixpath.join(posixpath.dirname(document), unquote(path)))
        name = name.lower() if self.is_lower_case else name
        return name if is_safe_name(name) else None


PLAIN_LINKS = Links()
resolve_link = PLAIN_LINKS.resolve


def usual_root(hrefs: Iterable[str]) -> str | None:
    """What most of these links start with; None if they are relative."""
    roots = Counter(_root_of(p) if _starts_at_root(p) else None for p in map(_path_of, hrefs))
    return roots.most_common(1)[0][0] if roots else None


def _path_of(href: str) -> str:
    return href.partition("#")[0].partition("?")[0].strip()


def _starts_at_root(path: str) -> bool:
    return path.startswith(("/", "http://", "https://"))


def _root_of(path: str) -> str:
    return _BELOW_ROOT.sub("", path, 1)
