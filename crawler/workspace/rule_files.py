"""The files of `crawl check`: its TOML rules, and its JSON baseline of accepted violations."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from crawler.analysis.rules.kinds import KINDS, Rule
from crawler.analysis.rules.outcome import Accepted
from crawler.errors import UsageError, suggestion
from crawler.files import read_file, write_atomically
from crawler.workspace.toml import check_keys, convert, read_toml, tables

_BASELINE_FORMAT = 1


class _BaselineHeader(msgspec.Struct):
    """The part of a baseline that every format has, so that a newer one can be recognised."""

    format: int


class _Baseline(_BaselineHeader):
    accepted: list[Accepted]


def read_rules(path: str | Path) -> list[Rule]:
    """Read the `[[rule]]` tables of a TOML file. Raises `UsageError`."""
    path = Path(path)
    document = read_toml(path)
    check_keys(document, ["rule"], str(path))
    rules: list[Rule] = []
    for position, table in enumerate(tables(document, "rule", path), 1):
        place = f"{path}, rule {position}"
        if "kind" not in table:  # The key may be misspelled, and then that is the error to give.
            keys = {key for kind in KINDS.values() for key in kind.__struct_encode_fields__}
            check_keys(table, ["kind", *keys], place)
        typed = str(table.pop("kind", ""))
        kind = KINDS.get(typed.replace("_", "-"))
        if kind is None:
            raise UsageError(
                f"{place}: kind must be one of {', '.join(KINDS)}.{suggestion(typed, KINDS)}"
            )
        check_keys(table, kind.__struct_encode_fields__, place)
        rule = convert(table, kind, place)
        if any(other.name == rule.name for other in rules):
            raise UsageError(f"{place}: the name {rule.name!r} is taken. Give each rule its own.")
        rules.append(rule)
    return rules


def read_baseline(path: str | Path) -> set[Accepted]:
    """Read the violations that a baseline file accepts. Raises `UsageError`."""
    if not Path(path).exists():
        raise UsageError(f"There is no baseline {path}. Write it with check --update-baseline.")
    try:
        text = read_file(Path(path)).decode("utf-8-sig")
        if msgspec.json.decode(text, type=_BaselineHeader).format > _BASELINE_FORMAT:
            raise UsageError(f"{path} was written by a newer release. Upgrade doxycrawl.")
        return set(msgspec.json.decode(text, type=_Baseline).accepted)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(
            f"{path} is not a baseline ({error}). Restore it, or delete it and write a new one "
            "with check --update-baseline."
        ) from error


def write_baseline(path: str | Path, accepted: Iterable[Accepted]) -> None:
    content = msgspec.json.encode(_Baseline(_BASELINE_FORMAT, sorted(accepted)))
    write_atomically(Path(path), msgspec.json.format(content) + b"\n")
