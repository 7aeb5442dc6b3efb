"""Reads and writes the baseline file of `crawl check`."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from crawler.analysis.rules.baseline import Accepted
from crawler.errors import UsageError
from crawler.files import read_file, write_atomically

_FORMAT = 1


class _Header(msgspec.Struct):
    format: int


class _Baseline(_Header):
    accepted: list[Accepted]


def read_baseline(path: str | Path) -> set[Accepted]:
    if not Path(path).exists():
        raise UsageError(f"There is no baseline {path}. Write it with check --update-baseline.")
    try:
        text = read_file(Path(path)).decode("utf-8-sig")
        if msgspec.json.decode(text, type=_Header).format > _FORMAT:
            raise UsageError(f"{path} was written by a newer release. Upgrade doxycrawl.")
        return set(msgspec.json.decode(text, type=_Baseline).accepted)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(
            f"{path} is not a baseline ({error}). Restore it, or delete it and write a new one "
            "with check --update-baseline."
        ) from error


def write_baseline(path: str | Path, accepted: Iterable[Accepted]) -> None:
    content = msgspec.json.encode(_Baseline(_FORMAT, sorted(accepted)))
    write_atomically(Path(path), msgspec.json.format(content) + b"\n")
