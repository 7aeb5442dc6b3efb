"""Fits lines to a terminal without breaking a path."""

import textwrap


def folded(line: str, width: int, *, hanging: int = 2) -> list[str]:
    """`line` in pieces of at most `width`, unless one word is longer. Its indent is kept."""
    indent = " " * (len(line) - len(line.lstrip(" ")) + hanging)
    pieces = textwrap.wrap(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    # A path that is too long for its indent gives that up rather than be broken by the terminal.
    return [p if len(p) <= width else p.lstrip(" ").rjust(width) for p in pieces] or [""]
