"""Which external headers one version uses and the other does not."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from crawler.analysis.compare.contrast import Contrast, Extra


def externals_only_in(
    contrast: Contrast, extras: Iterable[Extra], is_under: Callable[[str], bool]
) -> tuple[list[str], list[str]]:
    """Spellings that the other version lacks, and those that it may only not show.

    `extras` are the contrast's includes, of the files that pass `is_under`.
    """
    one, other = contrast.one, contrast.other
    used = {e.name for e in other.graph.named_externals if is_under(e.source)}
    guarded = {c.name for c in other.graph.conditional or () if is_under(c.source)}
    # A header that has dropped off the site may have taken any include with it.
    has_new_blind_spot = any(
        is_under(gap.doubt.file) and gap.doubt.name not in one.kinds
        for gap in other.gaps
        if gap.is_open and gap.doubt.name
    )
    includes: defaultdict[str, list[Extra]] = defaultdict(list)
    for extra in extras:
        if extra.is_external and extra.target[1:-1] not in used:
            includes[extra.target[1:-1]].append(extra)
    sure = {
        name
        for name, each in includes.items()
        if not has_new_blind_spot and name not in guarded and all(e.is_sure for e in each)
    }
    return sorted(sure), sorted(includes.keys() - sure)
