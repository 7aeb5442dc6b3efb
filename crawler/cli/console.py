"""Answers go to standard output and all else to standard error, always as harmless text."""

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
    OK = 0
    FAILED = 1
    USAGE = 2
    PARTIAL = 3
    NO = 4
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def set_verbosity(level: int) -> None:
    """Each command starts with this."""
    global _verbosity
    _verbosity = level
    _quoted.clear()


def show_in_quotes(externals: Iterable[str]) -> None:
    """Answers name each external header as `<name>`. In text, these get their quotes back."""
    _quoted.update(externals)


def _shown(line: str) -> str:
    if _quoted:
        line = _BRACKETED.sub(lambda each: f'"{each[1]}"' if each[0] in _quoted else each[0], line)
    return f"{printable(line)}\n"


def verbosity() -> int:
    """Below 0 for -q, above 0 for -v."""
    return _verbosity


def on_terminal() -> bool:
    return sys.stdout.isatty()


def draws_lines() -> bool:
    """Whether standard output is a terminal that has box-drawing characters. cp1252 has none."""
    return on_terminal() and bool("└".encode(sys.stdout.encoding or "ascii", "ignore"))


def say(*lines: str) -> None:
    sys.stdout.write("".join(map(_shown, lines)))


def say_aside(*lines: str, always: bool = False) -> None:
    if always or _verbosity >= 0:
        sys.stdout.flush()
        sys.stderr.write("".join(map(_shown, lines)))


def say_error(message: str) -> None:
    sys.stderr.write(f"error: {printable(message)}\n")


def say_heading(text: str) -> None:
    """Only for a terminal: a pipe gets plain lines."""
    if on_terminal():
        say(text)


def say_json(value: object) -> None:
    import msgspec

    write_output("-", msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def say_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """A table on a terminal; in a pipe, one line of tab-separated fields a row."""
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
        padded = [
            cell.rjust(width) if number else cell if is_too_wide else cell.ljust(width)
            for cell, width, number in zip(row, widths, is_number, strict=True)
        ]
        return _wrapped(padded, room)

    for line in (title, *lines(columns)) if title else lines(columns):
        click.secho(printable(line), bold=True)
    say(*(line for row in cells for line in lines(row)))


def _wrapped(cells: Sequence[str], room: int) -> list[str]:
    """A cell that does not fit goes whole onto the next line."""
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


def deliver(content: bytes, output: str, *, json: bool) -> int:
    """Write a command's one product, and say where it went."""
    write_output(output, content)
    if output != "-" and json:
        say_json({"output": output, "bytes": len(content)})
    elif output != "-":
        say_aside(f"Wrote {output} ({byte_size(len(content))}).")
    return Exit.OK
