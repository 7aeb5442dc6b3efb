"""Which pages and SVGs must be read before the maps' answer can be called exact."""

from collections.abc import Iterator

from crawler.aggregate.verdicts import Judge
from crawler.doxygen.maps import Form


def pages_to_read(judge: Judge) -> set[int]:
    files = judge.evidence.file_list.files
    paged = {number for number, file in enumerate(files) if file.page}
    if any(_page_refutes_maps(judge, file, paged) for file in judge.evidence.pages):
        return paged
    doubtful = {file for file in paged if _is_in_doubt(judge, file, paged)}
    return doubtful | _spot_checks(judge, doubtful)


def svgs_to_read(judge: Judge) -> Iterator[tuple[tuple[int, bool], str]]:
    """((file, reverse), name) of each SVG that says more than the maps and pages have."""
    evidence = judge.evidence
    verdicts = {file: judge.verdict(file) for file in sorted(evidence.pages)}
    unsettled = {file for file, verdict in verdicts.items() if verdict.status != "known"}
    # The includes of a file without a graph show only in the reverse graphs of others.
    graphless = [f for f in unsettled if (page := evidence.page(f)) and page.forward is None]
    sought = {target for file in graphless for target in verdicts[file].possible}
    for file in verdicts:
        page = evidence.page(file)
        is_unseen = bool(graphless) and not judge.shows_lists and file not in judge.reverse
        for reverse, is_wanted, drawing in (
            (False, file in unsettled, judge.forward.get(file)),
            (True, is_unseen or file in sought, judge.reverse.get(file)),
        ):
            figure = page.figure(reverse=reverse) if page and is_wanted else None
            has_edges = drawing is not None and drawing.map.form is Form.EDGES
            if figure and figure.image.endswith(".svg") and not has_edges:
                yield (file, reverse), figure.image


def _is_in_doubt(judge: Judge, file: int, paged: set[int]) -> bool:
    if judge.from_maps(file).status != "known" or file not in judge.forward:
        return True
    # Only the reverse map or the page exposes an include made through an unlisted file.
    unconfirmed = (judge.solution.proven[file] & paged).difference(judge.reverse)
    is_blind = judge.forward[file].map.form is Form.BOXES or not judge.solution.sees_nameless_boxes
    return bool(unconfirmed) or is_blind


def _page_refutes_maps(judge: Judge, file: int, paged: set[int]) -> bool:
    page = judge.evidence.page(file)
    if page is None or not judge.shows_lists:
        return False
    listed = (judge.evidence.linked_files(page) & paged) - {file}
    verdict = judge.from_maps(file)
    proven = verdict.proven & paged
    return not proven <= listed or (verdict.status == "known" and proven != listed)


def _spot_checks(judge: Judge, doubtful: set[int]) -> set[int]:
    """One file of each group whose maps vouch only for each other.

    A stale map contradicts every fresh one that shares an edge with it. Maps that agree are
    thus all fresh or all stale, group by group, and one page of the group tells which.
    """
    proven = judge.solution.proven
    includers: dict[int, list[int]] = {}
    for source in judge.forward:
        for target in proven[source]:
            includers.setdefault(target, []).append(source)
    checks: set[int] = set()
    unseen = set(judge.forward)
    for first in sorted(judge.forward):
        if first not in unseen or not proven[first]:
            continue
        unseen.remove(first)
        group = [first]
        for source in group:
            for target in proven[source]:
                fellows = unseen.intersection(includers.pop(target, ()))
                unseen -= fellows
                group += fellows
        if doubtful.isdisjoint(group):
            checks.add(first)
    # One page of a file with includes also tells whether the site lists includes at all.
    return checks or set(sorted(judge.forward)[:1])
