"""Answers go to standard output and all else to standard error, always as harmless text."""

import sys
from collections.abc import Iterable, Sequence
from enum import IntEnum
from pathlib import Path

from crawler.files import write_atomically
from crawler.text import counted, printable, some_of

_verbosity = 0


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    PARTIAL = 3
    NO = 4
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def set_verbosity(level: int) -> None:
    global _verbosity
    _verbosity = level


def verbosity() -> int:
    """Below 0 for -q, above 0 for -v."""
    return _verbosity


def on_terminal() -> bool:
    return sys.stdout.isatty()


def say(*lines: str) -> None:
    sys.stdout.write("".join(f"{printable(line)}\n" for line in lines))


def say_aside(*lines: str, always: bool = False) -> None:
    if always or _verbosity >= 0:
        sys.stdout.flush()
        sys.stderr.write("".join(f"{printable(line)}\n" for line in lines))


def say_error(message: str) -> None:
    sys.stderr.write(f"error: {printable(message)}\n")


def say_heading(text: str) -> None:
    """Only for a terminal: a pipe gets plain lines."""
    if on_terminal():
        say(text)


def say_unsettled(files: Sequence[str], consequence: str) -> None:
    if files:
        names = some_of(files, len(files) if _verbosity > 0 else 3)
        count = counted(len(files), "file")
        say_aside(f"note: {consequence}: the includes of {count} are unsettled ({names}).")


def say_json(value: object) -> None:
    import msgspec

    write_output("-", msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def say_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """A table on a terminal; in a pipe, one line of tab-separated fields a row."""
    rows = list(rows)
    if not on_terminal():
        say(*("\t".join(map(str, row)) for row in rows))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(columns):
        is_number = bool(rows) and isinstance(rows[0][position], int)
        table.add_column(name, justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{c:,}" if isinstance(c, int) else printable(str(c))) for c in row))
    console = Console()
    if title:
        console.print(Text(printable(title), style="bold"))
    console.print(table)


def write_output(target: str, content: bytes) -> None:
    """Write to a file, or for `-` to standard output."""
    if target == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    else:
        write_atomically(Path(target).expanduser(), content)
