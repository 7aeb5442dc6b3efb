"""Says where an answer may be incomplete, and how to read what is missing."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from crawler.cli.common import Common
from crawler.cli.console import on_terminal, say, say_aside, show_in_quotes, verbosity
from crawler.errors import NotCachedError

if TYPE_CHECKING:
    from crawler.analysis.graph.doubts import Doubt
    from crawler.model.graph import Graph
    from crawler.workspace.cached import CachedSite


def say_doubts(doubts: Iterable["Doubt"], consequence: str, command: str = "") -> None:
    """One note for each kind of doubt. `command` is that of `reading_externals`."""
    from crawler.render.doubts import doubt_notes

    for note in doubt_notes(doubts, consequence, command=command, full=verbosity() > 0):
        say_note(note)


def say_note(note: str) -> None:
    """On a terminal, lines break between words. A command stays whole, so that it can be copied."""
    if not sys.stderr.isatty():
        say_aside(f"note: {note}")
        return
    words, run, command = note.partition(" Run: ")
    lines = folded(f"note: {words}", shutil.get_terminal_size().columns, hanging=6)
    say_aside(*lines, *([f"     {run}{command}"] if run else []))


def say_folded(*lines: str) -> None:
    """Part of an answer: on a terminal, no path is broken; a pipe gets the lines as they are."""
    if on_terminal():
        width = shutil.get_terminal_size().columns
        lines = tuple(piece for line in lines for piece in folded(line, width))
    say(*lines)


def say_title(text: str) -> None:
    """Only for a terminal."""
    if on_terminal():
        say_folded(text, "")


def reading_externals(site: "CachedSite", *versions: str) -> str:
    """The command that reads the external includes of some versions. Empty if none can."""
    unread = [
        version
        for version in versions
        if not (site.has_all_listings(version) and "all" in (d.pages for d in site.depths(version)))
    ]
    return _crawling(site, unread, "--pages", "all")


def reading_listings(site: "CachedSite", *versions: str) -> str:
    """The command that adds the listings that some versions lack. Empty if the site has none."""
    return _crawling(site, [each for each in versions if not site.has_all_listings(each)])


def _crawling(site: "CachedSite", versions: Sequence[str], *flags: str) -> str:
    """One command that crawls all of `versions`. Empty if there are none."""
    if not versions:
        return ""
    first, *others = dict.fromkeys(versions)
    return site.command(first, *(word for each in others for word in ("--version", each)), *flags)


def show_as_spelled(graph: "Graph") -> None:
    from crawler.analysis.graph.index import quoted_externals

    show_in_quotes(quoted_externals(graph))


@contextmanager
def asking(common: Common, versions: Sequence[str]) -> Iterator[tuple["Graph", str]]:
    """One version's graph, and the command that reads its external includes."""
    with common.cached_site(versions) as site:
        version = site.one()
        graph, command = site.graph(version), reading_externals(site, version)
    show_as_spelled(graph)
    with advising(command):
        yield graph, command


@contextmanager
def advising(command: str) -> Iterator[None]:
    """Names `command` in the error of a question that needs the external includes."""
    from crawler.analysis.graph.typed_paths import ExternalsNotReadError

    try:
        yield
    except ExternalsNotReadError as error:
        raise NotCachedError(error.cause + (f" Run: {command}" if command else "")) from error


def folded(line: str, width: int, *, hanging: int = 2) -> list[str]:
    """`line` in pieces of at most `width`, unless one word is longer. Its indent is kept."""
    indent = " " * (len(line) - len(line.lstrip(" ")) + hanging)
    pieces = textwrap.wrap(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    # A path that is too long for its indent gives that up rather than be broken by the terminal.
    return [p if len(p) <= width else p.lstrip(" ").rjust(width) for p in pieces] or [""]
