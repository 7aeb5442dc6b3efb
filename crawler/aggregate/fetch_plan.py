"""Which pages and SVGs must be read before the maps' answer can be called exact."""

from collections.abc import Iterator

from crawler.aggregate.resolver import IncludeResolver
from crawler.doxygen.maps import MapDialect
from crawler.model.paths import is_source_file

_SPOT_CHECK_ATTEMPTS = 3
_MAX_NAMESAKE_CHECKS = 200


def pages_to_read(resolver: IncludeResolver) -> set[int]:
    paged = _paged(resolver)
    if _pages_refute_maps(resolver, paged):
        return paged
    doubtful = {file for file in paged if _is_in_doubt(resolver, file, paged)}
    return doubtful | _spot_checks(resolver, doubtful) | _namesake_checks(resolver)


def left_unchecked(resolver: IncludeResolver) -> set[int]:
    """The files whose maps needed a cross-check for which no page could be had."""
    evidence, paged = resolver.evidence, _paged(resolver)
    lacking = set(filter(evidence.lacks_page, paged))
    if not lacking or _pages_refute_maps(resolver, paged):
        return lacking
    unchecked = {file for file in lacking if _needs_confirming(resolver, file, paged)}
    for group in _groups(resolver):
        if not any(map(evidence.page, group)):
            unchecked.update(group)
    return unchecked


def svgs_to_read(resolver: IncludeResolver) -> Iterator[tuple[tuple[int, bool], str]]:
    """((file, reverse), name) of each SVG that says more than the maps and pages have."""
    evidence = resolver.evidence
    if not evidence.shows_figures():
        return
    by_file = {file: resolver.without_listing(file) for file in sorted(evidence.pages)}
    unsettled = {file for file, verdict in by_file.items() if verdict.status != "known"}
    # The includes of a file without a graph show only in the reverse graphs of others.
    graphless = [f for f in unsettled if (page := evidence.page(f)) and page.forward is None]
    sought = {target for file in graphless for target in by_file[file].possible}
    for file in by_file:
        page = evidence.page(file)
        is_unseen = bool(graphless) and not resolver.shows_lists and file not in resolver.reverse
        for reverse, is_wanted, resolved in (
            (False, file in unsettled, resolver.forward.get(file)),
            (True, is_unseen or file in sought, resolver.reverse.get(file)),
        ):
            figure = page.figure(reverse=reverse) if page and is_wanted else None
            has_edges = resolved is not None and resolved.map.form is MapDialect.EDGES
            if figure and figure.image.endswith(".svg") and not has_edges:
                yield (file, reverse), figure.image


def _paged(resolver: IncludeResolver) -> set[int]:
    return {number for number, file in enumerate(resolver.evidence.file_list.files) if file.page}


def _is_in_doubt(resolver: IncludeResolver, file: int, paged: set[int]) -> bool:
    return resolver.from_maps(file).status != "known" or _needs_confirming(resolver, file, paged)


def _needs_confirming(resolver: IncludeResolver, file: int, paged: set[int]) -> bool:
    """Whether even what the maps prove of a file may be false, unless its page agrees."""
    own, proven = resolver.forward.get(file), resolver.solution.proven[file]
    if own is None or own.map.form is MapDialect.BOXES or not resolver.solution.sees_nameless_boxes:
        return True
    # Only the reverse map or the page exposes an include made through an unlisted file.
    if (proven & paged).difference(resolver.reverse):
        return True
    # An edge to a source file may be a module's import, which can be drawn to the wrong file.
    return own.map.form is MapDialect.EDGES and any(
        is_source_file(resolver.paths[t]) for t in proven
    )


def _pages_refute_maps(resolver: IncludeResolver, paged: set[int]) -> bool:
    return any(_page_refutes_maps(resolver, file, paged) for file in resolver.evidence.pages)


def _page_refutes_maps(resolver: IncludeResolver, file: int, paged: set[int]) -> bool:
    page = resolver.evidence.page(file)
    if page is None or not resolver.shows_lists:
        return False
    listed = (resolver.evidence.linked_files(page) & paged) - {file}
    verdict = resolver.from_maps(file)
    proven = verdict.proven & paged
    return not proven <= listed or (verdict.status == "known" and proven != listed)


def _spot_checks(resolver: IncludeResolver, doubtful: set[int]) -> set[int]:
    """One page for each group of maps that no other page checks, or the next if that one fails."""
    lacks_page = resolver.evidence.lacks_page
    checks: set[int] = set()
    for group in _groups(resolver):
        if all(lacks_page(file) for file in doubtful.intersection(group)):
            untried = (file for file in group[:_SPOT_CHECK_ATTEMPTS] if not lacks_page(file))
            checks.add(next(untried, group[0]))
    # One page of a file with includes also tells whether the site lists includes at all.
    return checks or set(sorted(resolver.forward)[:1])


def _groups(resolver: IncludeResolver) -> Iterator[list[int]]:
    """The sets of files whose maps vouch only for each other.

    A stale map contradicts every fresh one that shares an edge with it. Maps that agree are
    thus all fresh or all stale, group by group, and one page of the group tells which.
    """
    proven = resolver.solution.proven
    includers: dict[int, list[int]] = {}
    for source in resolver.forward:
        for target in proven[source]:
            includers.setdefault(target, []).append(source)
    unseen = set(resolver.forward)
    for first in sorted(resolver.forward):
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


def _namesake_checks(resolver: IncludeResolver) -> set[int]:
    """A map draws an ambiguous include as a nameless box, just as it draws `<vector>`.

    So where headers share a name, the files that may have such a box get their pages read.
    If they are many, they are left with `unread_externals`, which answers report.
    """
    named = resolver.evidence.files_named.items()
    if not any(len(files) > 1 and not is_source_file(name) for name, files in named):
        return set()
    suspects = {file for file, own in resolver.forward.items() if own.may_hide_includes}
    return suspects if len(suspects) <= _MAX_NAMESAKE_CHECKS else set()
