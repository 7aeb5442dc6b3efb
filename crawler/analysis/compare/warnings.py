"""The sentences of `Diff.warnings`."""

from collections.abc import Iterator

from crawler.analysis.compare.result import Diff
from crawler.text import counted


def warnings_of(changes: Diff, unsettled: tuple[int, int]) -> Iterator[str]:
    """`unsettled` counts each version's unsettled files."""
    yield from build_warnings(changes)
    for count, title in zip(unsettled, changes.titles or (changes.old, changes.new), strict=True):
        if count:
            files = counted(count, "file")
            yield f"{title} leaves {files} unsettled; changes there may be missed."
    if unlisted := [f"<{name}>" for name in changes.unlisted]:
        named = " and ".join(unlisted) if len(unlisted) <= 2 else f"{len(unlisted):,} headers"
        yield f"What comes in through {named}, not on the site, is undetermined."


def build_warnings(changes: Diff) -> Iterator[str]:
    """What differs for a whole version: its inline namespace, or how its site was built."""
    for name in changes.inline_namespaces_gone:
        yield (
            f"The inline namespace {name} is gone. Code that spells it out, as a forward "
            "declaration must, breaks: include the library's header instead."
        )
    if changes.generators:
        was, now = (generator or "unknown" for generator in changes.generators)
        yield f"The generators differ ({was}, then {now}), so some changes may be Doxygen's own."
    for pair in changes.prefixes:
        was, now = (prefix or "(none)" for prefix in pair)
        yield f"The path prefix changed from {was} to {now}; paths are shown with the new one."
