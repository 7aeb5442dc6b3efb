"""All printing. Answers go to standard output, and everything else to standard error.

Control characters are replaced, so that text from a site cannot steer the terminal.
"""

import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from enum import IntEnum
from pathlib import Path

import click

from crawler.files import write_atomically
from crawler.text import byte_size, printable

_BRACKETED = re.compile(r"<([^<>\s]+)>")
_verbosity = 0
_quoted: set[str] = set()


class Exit(IntEnum):
    """The exit codes."""

    OK = 0
    FAILED = 1
    USAGE = 2
    PARTIAL = 3
    """Something could not be fetched, or the answer cannot be told."""
    FINDINGS = 4
    """Violations, breaks or changes were found."""
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def set_verbosity(level: int) -> None:
    """Reset the console for a new command, with the level that `verbosity` then gives."""
    global _verbosity
    _verbosity = level
    _quoted.clear()


def show_in_quotes(externals: Iterable[str]) -> None:
    """Print each of these external headers as `"name"`, where an answer has `<name>`."""
    _quoted.update(externals)


def _output_line(line: str) -> str:
    if _quoted:
        line = _BRACKETED.sub(lambda each: f'"{each[1]}"' if each[0] in _quoted else each[0], line)
    return f"{printable(line)}\n"


def verbosity() -> int:
    """The level of detail: below 0 for -q, above 0 for -v."""
    return _verbosity


def on_terminal() -> bool:
    return sys.stdout.isatty()


def can_draw_lines() -> bool:
    """Whether standard output is a terminal that has box-drawing characters. cp1252 has none."""
    return on_terminal() and bool("└".encode(sys.stdout.encoding or "ascii", "ignore"))


def say(*lines: str) -> None:
    sys.stdout.write("".join(map(_output_line, lines)))


def say_to_stderr(*lines: str, always: bool = False) -> None:
    """Print notes. `-q` hides them, unless `always` is set."""
    if always or _verbosity >= 0:
        sys.stdout.flush()
        sys.stderr.write("".join(map(_output_line, lines)))


def say_error(message: str) -> None:
    sys.stderr.write(f"error: {printable(message)}\n")


def say_heading(text: str) -> None:
    """Print a heading on a terminal. A pipe gets only the answer's plain lines."""
    if on_terminal():
        say(text)


def say_json(value: object) -> None:
    import msgspec

    write_output("-", msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def say_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a table on a terminal, and in a pipe one line of tab-separated fields a row."""
    rows = list(rows)
    if not on_terminal():
        say(*("\t".join(map(str, row)) for row in rows))
        return
    # Not a table widget: at 80 columns it would break paths, which people need to copy whole.
    cells = [[f"{c:,}" if isinstance(c, int) else printable(str(c)) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(columns, *cells, strict=True)]
    is_number = [any(isinstance(row[n], int) for row in rows) for n in range(len(columns))]
    room = shutil.get_terminal_size().columns
    is_too_wide = sum(widths) + 2 * (len(widths) - 1) > room

    def lines(row: Sequence[str]) -> list[str]:
        padded = []
        for cell, width, aligns_right in zip(row, widths, is_number, strict=True):
            if aligns_right:
                padded.append(cell.rjust(width))
            else:
                padded.append(cell if is_too_wide else cell.ljust(width))
        return _wrap_row(padded, room)

    for line in (title, *lines(columns)) if title else lines(columns):
        click.secho(printable(line), bold=True)
    say(*(line for row in cells for line in lines(row)))


def _wrap_row(cells: Sequence[str], room: int) -> list[str]:
    """Lay a row out in lines of `room` columns. A cell that does not fit moves down whole."""
    lines = [cells[0]]
    for cell in cells[1:]:
        if len(lines[-1]) + 2 + len(cell.rstrip()) <= room:
            lines[-1] += f"  {cell}"
        else:
            lines.append(cell.rjust(min(room, len(cell) + 8)))
    return [line.rstrip() for line in lines]


def write_output(target: str, content: bytes) -> None:
    """Write to a file, or for `-` to standard output."""
    if target == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    else:
        write_atomically(Path(target).expanduser(), content)


def write_product(content: bytes, output: str, *, json: bool) -> int:
    """Write the file that a command makes, say where it went, and return the exit code."""
    write_output(output, content)
    if output != "-" and json:
        say_json({"output": output, "bytes": len(content)})
    elif output != "-":
        say_to_stderr(f"Wrote {output} ({byte_size(len(content))}).")
    return Exit.OK
