"""Which public headers a library's users are most likely to include."""

import re
from collections.abc import Iterable, Mapping

from crawler.tracker.html.records import Count

_FOR_TESTS = re.compile(r"Test|Mock|(?<![A-Za-z])(?:test|mock)")


def main_headers(
    pulled_in: Mapping[str, Count], users: Mapping[str, int], titles: Iterable[str | None]
) -> list[str]:
    """First a header named for the library or its folder, such as `armnn/ArmNN.hpp`.

    Then those that bring in much and that the library's own sources and examples include often.
    """
    names = {_plain(title) for title in titles if title}

    def rank(path: str) -> tuple[bool, bool, int, int, str]:
        *folders, file = path.split("/")
        is_namesake = _plain(file.partition(".")[0]) in {*names, *map(_plain, folders[-1:])}
        is_at_top = len(folders) < 2 or folders[-2] == "include"
        weight = (users.get(path, 0) + 1) * pulled_in[path].value
        is_main = is_namesake and (is_at_top or _plain(file.partition(".")[0]) in names)
        return bool(_FOR_TESTS.search(path)), not is_main, -weight, len(folders), path

    return sorted(pulled_in, key=rank)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()).removeprefix("lib")
