"""A site's paths, looked up by how they end."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

INCLUDE_FOLDERS = ("include", "includes", "inc", "public")
SOURCE_FOLDERS = ("src", "source", "sources")


def normal_spelling(spelled: str) -> str:
    """With forward slashes, and without `.` and `..`."""
    return posixpath.normpath("/" + spelled.replace("\\", "/").lstrip("/"))[1:]


class ListedPaths:
    """The paths of a file list."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = dict.fromkeys(paths)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in self._paths:
            self._by_name[path.rpartition("/")[2]].append(path)
        self._endings: dict[str, tuple[str, ...]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def ending_in(self, spelled: str) -> tuple[str, ...]:
        """The paths that end in a spelling, folder for folder."""
        if spelled not in self._endings:
            tail = "/" + normal_spelling(spelled)
            namesakes = self._by_name.get(tail.rpartition("/")[2], ())
            self._endings[spelled] = tuple(p for p in namesakes if f"/{p}".endswith(tail))
        return self._endings[spelled]
