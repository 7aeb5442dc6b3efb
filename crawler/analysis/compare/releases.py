"""Dates each change by comparing the old version with each release on the way to the new."""

from collections.abc import Iterable, Iterator

from crawler.analysis.compare.result import Change, Diff, FirstRelease

_Key = tuple[Change, tuple[str, ...]]


def releases_of(
    whole: Diff, steps: Iterable[Diff]
) -> tuple[tuple[str, ...], tuple[FirstRelease, ...]]:
    """The versions of `steps`, and the first release of each change in `whole`.

    Each step compares the old version with one release between. A change is left undated if the
    step before its first could not tell whether it was there already.
    """
    first: dict[_Key, str | None] = {}
    versions: list[str] = []
    before: Diff | None = None
    for step in steps:
        first, before = _advanced(first, before, step), step
        versions.append(step.new)
    if before is None:
        return (), ()
    first = _advanced(first, before, whole)
    dated = ((change, first[_in_old_paths(change, whole)]) for change in _changes(whole))
    releases = dict.fromkeys(FirstRelease(*change, version) for change, version in dated if version)
    return tuple(versions), tuple(releases)


def _advanced(
    first: dict[_Key, str | None], before: Diff | None, step: Diff
) -> dict[_Key, str | None]:
    unseen = _unseen(before) if before else set()
    return {
        key: first.get(key, None if unseen.intersection((key[1], key[1][:1])) else step.new)
        for key in (_in_old_paths(change, step) for change in _changes(step))
    }


def _in_old_paths(key: _Key, changes: Diff) -> _Key:
    """The key with the old version's paths, so that it stays the same when a file moves later."""
    change, subject = key
    if change not in ("no_longer_brings_in", "newly_brings_in"):
        return key
    moved_from = {target: source for source, target in changes.files_moved}
    return change, tuple(moved_from.get(path, path) for path in subject)


def _changes(changes: Diff) -> Iterator[_Key]:
    names = (each.name for each in changes.breaks.names if each.verdict == "breaks")
    deprecated = (each.header for each in changes.breaks.headers if each.kind == "deprecated")
    subjects: dict[Change, Iterable[tuple[str, ...]]] = {
        "file_added": zip(changes.files_added),
        "file_removed": zip(changes.files_removed),
        "include_added": changes.includes_added,
        "include_removed": changes.includes_removed,
        "conditional_added": ((c.source, c.name) for c in changes.conditional_added),
        "conditional_removed": ((c.source, c.name) for c in changes.conditional_removed),
        "external_added": zip(changes.externals_added or ()),
        "external_removed": zip(changes.externals_removed or ()),
        "no_longer_brings_in": (effect.include for effect in changes.no_longer_brings_in),
        "newly_brings_in": (effect.include for effect in changes.newly_brings_in),
        "header_deprecated": zip(deprecated),
        "name_lost": zip(names),
        "declaration": ((each.name, each.old) for each in changes.breaks.declarations),
    }
    return ((change, subject) for change in subjects for subject in subjects[change])


def _unseen(changes: Diff) -> set[tuple[str, ...]]:
    """The includes, files, external headers and names that a comparison left undetermined."""
    names = (each.name for each in changes.breaks.names if each.verdict == "cannot_tell")
    singles = (*changes.undetermined_files, *changes.undetermined_externals, *names)
    return {*changes.undetermined, *zip(singles)}
