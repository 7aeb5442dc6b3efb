"""Chooses the pages and SVGs that must be read before the maps' answer can be called exact.

This is what `--pages auto` reads. Without these checks, three things could pass for a proven
include: stale maps that agree with each other; an include through an unlisted file, on a site
without reverse maps; and a chain through an undocumented file, in maps that omit nameless boxes.
"""

from collections.abc import Iterator

from crawler.aggregate.evidence import ResolvedMap
from crawler.aggregate.resolver import IncludeResolver
from crawler.doxygen.maps import MapDialect
from crawler.doxygen.page import Figure
from crawler.model.paths import is_source_file

_SPOT_CHECK_ATTEMPTS = 3
"""How many pages of one group of maps are tried, if they turn out to be missing."""
_MAX_NAMESAKE_CHECKS = 200


def pages_to_read(resolver: IncludeResolver) -> set[int]:
    """Return the files whose pages are needed, including those that have been read already.

    They are the files that the maps leave unsettled or unconfirmed, one file of each group of
    maps, and the files that may have an ambiguous include. As soon as one page refutes the maps,
    they are all files.
    """
    with_page = _files_with_page(resolver)
    if _pages_refute_maps(resolver, with_page):
        return with_page
    doubtful = {
        file
        for file in with_page
        if resolver.from_maps(file).status != "known"
        or _needs_confirming(resolver, file, with_page)
    }
    return doubtful | _spot_checks(resolver, doubtful) | _namesake_checks(resolver)


def unchecked_files(resolver: IncludeResolver) -> set[int]:
    """Return the files whose maps needed a check for which no page could be had."""
    evidence, with_page = resolver.evidence, _files_with_page(resolver)
    lacking = set(filter(evidence.lacks_page, with_page))
    if not lacking or _pages_refute_maps(resolver, with_page):
        return lacking
    unchecked = {file for file in lacking if _needs_confirming(resolver, file, with_page)}
    for group in _map_groups(resolver):
        if not any(map(evidence.page, group)):
            unchecked.update(group)
    return unchecked


def svgs_to_read(resolver: IncludeResolver) -> Iterator[tuple[tuple[int, bool], str]]:
    """Yield ((file, is reverse), name) for each SVG graph that may add to the maps and pages.

    An SVG is about 13 times the size of a map. So it is read only for the sake of a file that is
    still unsettled after its page.
    """
    evidence = resolver.evidence
    if not evidence.shows_figures():
        return
    by_file = {file: resolver.from_maps_and_page(file) for file in sorted(evidence.pages)}
    unsettled = {file for file, includes in by_file.items() if includes.status != "known"}
    # The includes of a file without a forward graph show only in the reverse graphs of others.
    graphless = [file for file in unsettled if (page := evidence.page(file)) and not page.forward]
    possible_targets = {target for file in graphless for target in by_file[file].possible}
    may_be_any_target = bool(graphless) and not resolver.has_include_lists
    for file in by_file:
        page = evidence.page(file)
        if page is None:
            continue
        if file in unsettled and (svg := _svg_to_read(page.forward, resolver.forward.get(file))):
            yield (file, False), svg
        reverse_map = resolver.reverse.get(file)
        may_be_target = file in possible_targets or (may_be_any_target and reverse_map is None)
        if may_be_target and (svg := _svg_to_read(page.reverse, reverse_map)):
            yield (file, True), svg


def _svg_to_read(figure: Figure | None, known_map: ResolvedMap | None) -> str | None:
    """Return the name of a graph's image if it is an SVG, unless the map has the edges already."""
    if known_map is not None and known_map.map.dialect is MapDialect.EDGES:
        return None
    return figure.image if figure and figure.image.endswith(".svg") else None


def _files_with_page(resolver: IncludeResolver) -> set[int]:
    """Return the files for which the file list links to a page."""
    return {number for number, file in enumerate(resolver.evidence.file_list.files) if file.page}


def _needs_confirming(resolver: IncludeResolver, file: int, with_page: set[int]) -> bool:
    """Whether even the includes that the maps prove for a file may be false."""
    own_map, proven = resolver.forward.get(file), resolver.solution.proven[file]
    if own_map is None:
        return True
    # Maps without usable numbers cannot show that a chain passes through a nameless box.
    if own_map.map.dialect is MapDialect.BOXES or not resolver.solution.sees_nameless_boxes:
        return True
    # Only the target's reverse map, or the page, exposes an include made through an unlisted file.
    if (proven & with_page).difference(resolver.reverse):
        return True
    # An edge to a source file may be a module's import, which can be drawn to the wrong file.
    return own_map.map.dialect is MapDialect.EDGES and any(
        is_source_file(resolver.paths[target]) for target in proven
    )


def _pages_refute_maps(resolver: IncludeResolver, with_page: set[int]) -> bool:
    """Whether any page lacks an include that the maps prove, or adds to a file that they settle."""
    if not resolver.has_include_lists:
        return False
    evidence = resolver.evidence
    for file in evidence.pages:
        page = evidence.page(file)
        if page is None:
            continue
        by_maps = resolver.from_maps(file)
        proven = by_maps.proven & with_page
        linked = (evidence.linked_files(page) & with_page) - {file}
        if not proven <= linked or (by_maps.status == "known" and proven != linked):
            return True
    return False


def _spot_checks(resolver: IncludeResolver, doubtful: set[int]) -> set[int]:
    """Return one file of each group of maps that the pages of `doubtful` files do not check."""
    lacks_page = resolver.evidence.lacks_page
    checks: set[int] = set()
    for group in _map_groups(resolver):
        if all(lacks_page(file) for file in doubtful.intersection(group)):
            available = (file for file in group[:_SPOT_CHECK_ATTEMPTS] if not lacks_page(file))
            checks.add(next(available, group[0]))
    if not checks and resolver.forward:
        # One page of a file with includes tells whether the site has include lists at all.
        checks.add(min(resolver.forward))
    return checks


def _map_groups(resolver: IncludeResolver) -> Iterator[list[int]]:
    """Yield the groups of files whose forward maps vouch only for each other.

    Two files are in one group if they include the same file. A stale map contradicts every fresh
    one that shares an edge with it. Maps that agree are thus all fresh or all stale, group by
    group, and one page of the group tells which.
    """
    proven = resolver.solution.proven
    includers: dict[int, list[int]] = {}
    for source in resolver.forward:
        for target in proven[source]:
            includers.setdefault(target, []).append(source)
    ungrouped = set(resolver.forward)
    for first in sorted(resolver.forward):
        if first not in ungrouped or not proven[first]:
            continue
        ungrouped.remove(first)
        group = [first]
        for source in group:  # The group grows during this loop.
            for target in proven[source]:
                new_members = ungrouped.intersection(includers.pop(target, ()))
                ungrouped -= new_members
                group += new_members
        yield [first, *sorted(group[1:])]


def _namesake_checks(resolver: IncludeResolver) -> set[int]:
    """Return the files whose maps may hide an ambiguous include, if any headers share a name.

    A map draws an ambiguous include as a nameless box, just as it draws `<vector>`. If too many
    files have such a box, none is returned. They keep `unread_externals`, which answers report.
    """
    by_name = resolver.evidence.files_by_name
    if not any(len(files) > 1 and not is_source_file(name) for name, files in by_name.items()):
        return set()
    suspects = {file for file, own_map in resolver.forward.items() if own_map.may_hide_includes}
    return suspects if len(suspects) <= _MAX_NAMESAKE_CHECKS else set()
