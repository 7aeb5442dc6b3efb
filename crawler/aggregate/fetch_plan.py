"""Which pages, SVGs and listings must be read before the maps' answer can be called exact."""

from collections.abc import Iterator

from crawler.aggregate.from_page import is_partition
from crawler.aggregate.resolver import Verdicts
from crawler.doxygen.maps import Form
from crawler.model.languages import language_with_hidden_imports
from crawler.model.paths import is_source_file

_SPOT_CHECK_ATTEMPTS = 3
_MAX_NAMESAKE_CHECKS = 200


def pages_to_read(verdicts: Verdicts) -> set[int]:
    paged = _paged(verdicts)
    if _pages_refute_maps(verdicts, paged):
        return paged
    doubtful = {file for file in paged if _is_in_doubt(verdicts, file, paged)}
    return doubtful | _spot_checks(verdicts, doubtful) | _namesake_checks(verdicts)


def left_unchecked(verdicts: Verdicts) -> set[int]:
    """The files whose maps needed a cross-check for which no page could be had."""
    evidence, paged = verdicts.evidence, _paged(verdicts)
    lacking = set(filter(evidence.lacks_page, paged))
    if not lacking or _pages_refute_maps(verdicts, paged):
        return lacking
    unchecked = {file for file in lacking if _needs_confirming(verdicts, file, paged)}
    for group in _groups(verdicts):
        if not any(map(evidence.page, group)):
            unchecked.update(group)
    return unchecked


def listings_to_read(verdicts: Verdicts) -> set[int]:
    """Those of the files that maps and pages leave unsettled, and of the modules they import."""
    evidence, paths = verdicts.evidence, verdicts.paths
    by_file = {
        file: verdicts.without_listing(file)
        for file, path in enumerate(paths)
        if not language_with_hidden_imports(path)
    }
    wanted = {file for file, verdict in by_file.items() if verdict.status != "known"}
    pages = filter(None, map(evidence.page, evidence.pages))
    has_partitions = any(is_partition(line) for page in pages for line in page.lines)
    if has_partitions and not verdicts.module_units:  # Then any source file may be one.
        return wanted | {file for file in by_file if is_source_file(paths[file])}
    return wanted


def svgs_to_read(verdicts: Verdicts) -> Iterator[tuple[tuple[int, bool], str]]:
    """((file, reverse), name) of each SVG that says more than the maps and pages have."""
    evidence = verdicts.evidence
    if not evidence.shows_figures():
        return
    by_file = {file: verdicts.without_listing(file) for file in sorted(evidence.pages)}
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


def _paged(verdicts: Verdicts) -> set[int]:
    return {number for number, file in enumerate(verdicts.evidence.file_list.files) if file.page}


def _is_in_doubt(verdicts: Verdicts, file: int, paged: set[int]) -> bool:
    return verdicts.from_maps(file).status != "known" or _needs_confirming(verdicts, file, paged)


def _needs_confirming(verdicts: Verdicts, file: int, paged: set[int]) -> bool:
    """Whether even what the maps prove of a file may be false, unless its page agrees."""
    own, proven = verdicts.forward.get(file), verdicts.solution.proven[file]
    if own is None or own.map.form is Form.BOXES or not verdicts.solution.sees_nameless_boxes:
        return True
    # Only the reverse map or the page exposes an include made through an unlisted file.
    if (proven & paged).difference(verdicts.reverse):
        return True
    # An edge to a source file may be a module's import, which can be drawn to the wrong file.
    return own.map.form is Form.EDGES and any(is_source_file(verdicts.paths[t]) for t in proven)


def _pages_refute_maps(verdicts: Verdicts, paged: set[int]) -> bool:
    return any(_page_refutes_maps(verdicts, file, paged) for file in verdicts.evidence.pages)


def _page_refutes_maps(verdicts: Verdicts, file: int, paged: set[int]) -> bool:
    page = verdicts.evidence.page(file)
    if page is None or not verdicts.shows_lists:
        return False
    listed = (verdicts.evidence.linked_files(page) & paged) - {file}
    verdict = verdicts.from_maps(file)
    proven = verdict.proven & paged
    return not proven <= listed or (verdict.status == "known" and proven != listed)


def _spot_checks(verdicts: Verdicts, doubtful: set[int]) -> set[int]:
    """One page for each group of maps that no other page checks, or the next if that one fails."""
    lacks_page = verdicts.evidence.lacks_page
    checks: set[int] = set()
    for group in _groups(verdicts):
        if all(lacks_page(file) for file in doubtful.intersection(group)):
            untried = (file for file in group[:_SPOT_CHECK_ATTEMPTS] if not lacks_page(file))
            checks.add(next(untried, group[0]))
    # One page of a file with includes also tells whether the site lists includes at all.
    return checks or set(sorted(verdicts.forward)[:1])


def _groups(verdicts: Verdicts) -> Iterator[list[int]]:
    """The sets of files whose maps vouch only for each other.

    A stale map contradicts every fresh one that shares an edge with it. Maps that agree are
    thus all fresh or all stale, group by group, and one page of the group tells which.
    """
    proven = verdicts.solution.proven
    includers: dict[int, list[int]] = {}
    for source in verdicts.forward:
        for target in proven[source]:
            includers.setdefault(target, []).append(source)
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
        yield [first, *sorted(group[1:])]


def _namesake_checks(verdicts: Verdicts) -> set[int]:
    """A map draws an ambiguous include as a nameless box, just as it draws `<vector>`.

    So where headers share a name, the files that may have such a box get their pages read.
    If they are many, they are left with `unread_externals`, which answers report.
    """
    named = verdicts.evidence.files_named.items()
    if not any(len(files) > 1 and not is_source_file(name) for name, files in named):
        return set()
    suspects = {file for file, own in verdicts.forward.items() if own.may_hide_includes}
    return suspects if len(suspects) <= _MAX_NAMESAKE_CHECKS else set()
