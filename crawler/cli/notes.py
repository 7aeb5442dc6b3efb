"""Says where an answer may be incomplete, and how to read what is missing."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from crawler.cli.common import CommonFlags
from crawler.cli.console import on_terminal, say, say_to_stderr, show_in_quotes, verbosity
from crawler.errors import NotCachedError

if TYPE_CHECKING:
    from crawler.analysis.graph.doubts import Doubt
    from crawler.model.graph import Graph
    from crawler.workspace.cached import CachedSite


def say_doubts(doubts: Iterable["Doubt"], consequence: str, command: str = "") -> None:
    """Print one note for each kind of doubt.

    `consequence` opens each note, as in "there may be more". `command` is the crawl that would
    read the external includes.
    """
    from crawler.render.doubts import doubt_notes

    for note in doubt_notes(doubts, consequence, command=command, full=verbosity() > 0):
        say_note(note)


def say_note(note: str) -> None:
    """Print a note. A terminal gets it wrapped, with any command kept whole for copying."""
    if not sys.stderr.isatty():
        say_to_stderr(f"note: {note}")
        return
    words, run, command = note.partition(" Run: ")
    lines = wrap_line(f"note: {words}", shutil.get_terminal_size().columns, hanging=6)
    if run:
        lines.append(f"     {run}{command}")
    say_to_stderr(*lines)


def say_wrapped(*lines: str) -> None:
    """Print part of an answer. A terminal gets it wrapped between words, and a pipe as it is."""
    if on_terminal():
        width = shutil.get_terminal_size().columns
        lines = tuple(piece for line in lines for piece in wrap_line(line, width))
    say(*lines)


def say_title(text: str) -> None:
    """Print an answer's title and a blank line, on a terminal only."""
    if on_terminal():
        say_wrapped(text, "")


def command_to_read_externals(site: "CachedSite", *versions: str) -> str:
    """The command that reads the external includes of some versions. Empty if none can."""
    unread = [
        version
        for version in versions
        if not (site.has_all_listings(version) and "all" in (d.pages for d in site.depths(version)))
    ]
    return _crawl_command(site, unread, "--pages", "all")


def command_to_read_listings(site: "CachedSite", *versions: str) -> str:
    """The command that adds the listings that some versions lack. Empty if the site has none."""
    return _crawl_command(site, [each for each in versions if not site.has_all_listings(each)])


def _crawl_command(site: "CachedSite", versions: Sequence[str], *flags: str) -> str:
    """One command that crawls all of `versions`. Empty if there are none."""
    if not versions:
        return ""
    first, *others = dict.fromkeys(versions)
    return site.command(first, *(word for each in others for word in ("--version", each)), *flags)


def show_as_spelled(graph: "Graph") -> None:
    """Print in quotes the unlisted headers that this graph's library includes in quotes."""
    from crawler.analysis.graph.index import quoted_externals

    show_in_quotes(quoted_externals(graph))


@contextmanager
def graph_for_question(
    common: CommonFlags, versions: Sequence[str]
) -> Iterator[tuple["Graph", str]]:
    """Give one version's graph, and the command that would read its external includes."""
    with common.cached_site(versions) as site:
        version = site.one()
        graph, command = site.graph(version), command_to_read_externals(site, version)
    show_as_spelled(graph)
    with suggesting_crawl(command):
        yield graph, command


@contextmanager
def suggesting_crawl(command: str) -> Iterator[None]:
    """Suggest `command` if the block fails because external includes were not read."""
    from crawler.analysis.graph.typed_paths import ExternalsNotReadError

    try:
        yield
    except ExternalsNotReadError as error:
        raise NotCachedError(error.cause + (f" Run: {command}" if command else "")) from error


def wrap_line(line: str, width: int, *, hanging: int = 2) -> list[str]:
    """Split a line into pieces of at most `width`, keeping its indent and breaking no word."""
    indent = " " * (len(line) - len(line.lstrip(" ")) + hanging)
    pieces = textwrap.wrap(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    # A long path loses its indent, so that the terminal need not break it.
    return [p if len(p) <= width else p.lstrip(" ").rjust(width) for p in pieces] or [""]
