"""Which pages and SVGs must be read before the maps' answer can be called exact."""

from collections.abc import Iterator

from crawler.aggregate.verdicts import Verdicts
from crawler.doxygen.maps import Form


def pages_to_read(verdicts: Verdicts) -> set[int]:
    files = verdicts.evidence.file_list.files
    paged = {number for number, file in enumerate(files) if file.page}
    if any(_page_refutes_maps(verdicts, file, paged) for file in verdicts.evidence.pages):
        return paged
    doubtful = {file for file in paged if _is_in_doubt(verdicts, file, paged)}
    return doubtful | _spot_checks(verdicts, doubtful)


def svgs_to_read(verdicts: Verdicts) -> Iterator[tuple[tuple[int, bool], str]]:
    """((file, reverse), name) of each SVG that says more than the maps and pages have."""
    evidence = verdicts.evidence
    by_file = {file: verdicts.verdict(file) for file in sorted(evidence.pages)}
    unsettled = {file for file, verdict in by_file.items() if verdict.status != "known"}
    # The includes of a file without a graph show only in the reverse graphs of others.
    graphless = [f for f in unsettled if (page := evidence.page(f)) and page.forward is None]
    sought = {target for file in graphless for target in by_file[file].possible}
    for file in by_file:
        page = evidence.page(file)
        is_unseen = bool(graphless) and not verdicts.shows_lists and file not in verdicts.reverse
        for reverse, is_wanted, resolved in (
            (False, file in unsettled, verdicts.forward.get(file)),
            (True, is_unseen or file in sought, verdicts.reverse.get(file)),
        ):
            figure = page.figure(reverse=reverse) if page and is_wanted else None
            has_edges = resolved is not None and resolved.map.form is Form.EDGES
            if figure and figure.image.endswith(".svg") and not has_edges:
                yield (file, reverse), figure.image


def _is_in_doubt(verdicts: Verdicts, file: int, paged: set[int]) -> bool:
    if verdicts.from_maps(file).status != "known" or file not in verdicts.forward:
        return True
    # Only the reverse map or the page exposes an include made through an unlisted file.
    unconfirmed = (verdicts.solution.proven[file] & paged).difference(verdicts.reverse)
    is_blind = (
        verdicts.forward[file].map.form is Form.BOXES or not verdicts.solution.sees_nameless_boxes
    )
    return bool(unconfirmed) or is_blind


def _page_refutes_maps(verdicts: Verdicts, file: int, paged: set[int]) -> bool:
    page = verdicts.evidence.page(file)
    if page is None or not verdicts.shows_lists:
        return False
    listed = (verdicts.evidence.linked_files(page) & paged) - {file}
    verdict = verdicts.from_maps(file)
    proven = verdict.proven & paged
    return not proven <= listed or (verdict.status == "known" and proven != listed)


def _spot_checks(verdicts: Verdicts, doubtful: set[int]) -> set[int]:
    """One file of each group whose maps vouch only for each other.

    A stale map contradicts every fresh one that shares an edge with it. Maps that agree are
    thus all fresh or all stale, group by group, and one page of the group tells which.
    """
    proven = verdicts.solution.proven
    includers: dict[int, list[int]] = {}
    for source in verdicts.forward:
        for target in proven[source]:
            includers.setdefault(target, []).append(source)
    checks: set[int] = set()
    unseen = set(verdicts.forward)
    for first in sorted(verdicts.forward):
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
    return checks or set(sorted(verdicts.forward)[:1])
