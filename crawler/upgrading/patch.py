"""Edits as a unified diff that `git apply` takes."""

import difflib
import io
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from crawler.errors import UsageError


def patch_root(paths: list[Path]) -> Path:
    """Where to apply a patch: here, else in the files' repository, else in their common folder."""
    here = Path.cwd()
    try:
        common = Path(os.path.commonpath([path.parent for path in paths] or [here]))
    except ValueError:
        raise UsageError("One patch cannot hold files on several drives. Use --fix.") from None
    if common.is_relative_to(here):
        return here
    return next((top for top in (common, *common.parents) if (top / ".git").exists()), common)


def unified_diff(changes: Mapping[Path, tuple[bytes, bytes]], root: Path) -> bytes:
    return b"".join(
        line
        for path, (before, after) in sorted(changes.items())
        for line in _lines(os.fsencode(path.relative_to(root).as_posix()), before, after)
    )


def _lines(name: bytes, before: bytes, after: bytes) -> Iterator[bytes]:
    name += b"\t" if b" " in name else b""
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
