"""Wording helpers for messages and reports."""

import re
from collections.abc import Sequence

# Control characters, bidirectional overrides, and code points that XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Replace the characters that could control a terminal or corrupt a report with U+FFFD."""
    return _UNPRINTABLE.sub("\ufffd", text)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 file" or "1,204 files"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(items: Sequence[str], limit: int = 3) -> str:
    """List the first `limit` items and count the rest, as in "a, b, c and 4 more"."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest


def byte_size(count: int) -> str:
    """Return a number of bytes for display, as in "1.5 MB" or "320 kB"."""
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"
