"""Which external headers one version uses and the other does not."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from crawler.analysis.compare.contrast import Contrast, Extra
from crawler.analysis.graph.walks import reachable


class ExtraExternals:
    """The external headers that `contrast.one` includes where `contrast.other` does not."""

    def __init__(self, contrast: Contrast, extras: Iterable[Extra]) -> None:
        """`extras` come from `contrast.includes`."""
        graph = contrast.other.graph
        self._extras = [each for each in extras if each.is_external]
        self._suspects = _behind_new_blind_spots(contrast)
        self._users: defaultdict[str, list[str]] = defaultdict(list)
        self._conditional_users: defaultdict[str, list[str]] = defaultdict(list)
        for external in graph.named_externals:
            self._users[external.name].append(external.source)
        for include in graph.conditional or ():
            self._conditional_users[include.name].append(include.source)

    def under(self, is_under: Callable[[str], bool]) -> tuple[list[str], list[str]]:
        """The spellings that some files surely lack in the other version, and perhaps lack."""
        includes: defaultdict[str, list[Extra]] = defaultdict(list)
        for extra in self._extras:
            if is_under(extra.source):
                includes[extra.target[1:-1]].append(extra)
        unused = {name for name in includes if not any(map(is_under, self._users[name]))}
        sure = {
            name
            for name in unused
            if not any(map(is_under, self._conditional_users[name]))
            and all(e.is_sure and e.source not in self._suspects for e in includes[name])
        }
        return sorted(sure), sorted(unused - sure)


def _behind_new_blind_spots(contrast: Contrast) -> set[str]:
    """Files whose includes may have gone into a header that the other site does not list."""
    one, other = contrast.one, contrast.other
    includers = {
        gap.doubt.file
        for gap in other.gaps
        if gap.is_open and gap.doubt.name and gap.doubt.name not in one.kinds
    }
    starts = (one.number[path] for path in includers if path in one.number)
    return set(one.names(reachable(starts, contrast.edges_to_absent_files)))
