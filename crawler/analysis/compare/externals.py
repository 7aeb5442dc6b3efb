"""Which external headers one version uses and the other does not."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from crawler.analysis.compare.contrast import Contrast, Extra
from crawler.analysis.graph.walks import reachable


def externals_only_in(
    contrast: Contrast, extras: Iterable[Extra], is_under: Callable[[str], bool]
) -> tuple[list[str], list[str]]:
    """Spellings that the other version lacks, and those that it may only not show.

    `extras` are the contrast's includes, of the files that pass `is_under`.
    """
    other = contrast.other
    used = {e.name for e in other.graph.named_externals if is_under(e.source)}
    guarded = {c.name for c in other.graph.conditional or () if is_under(c.source)}
    suspects = _behind_new_blind_spots(contrast)
    includes: defaultdict[str, list[Extra]] = defaultdict(list)
    for extra in extras:
        if extra.is_external and extra.target[1:-1] not in used:
            includes[extra.target[1:-1]].append(extra)
    sure = {
        name
        for name, each in includes.items()
        if name not in guarded and all(e.is_sure and e.source not in suspects for e in each)
    }
    return sorted(sure), sorted(includes.keys() - sure)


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
