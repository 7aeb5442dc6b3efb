"""Reading the user's TOML files, with a `UsageError` that explains each mistake.

The parameter `place` says in a message where the table is, as in "rules.toml, rule 2".
"""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from crawler.errors import UsageError, suggestion
from crawler.files import read_file

T = TypeVar("T")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_file(path).decode("utf-8-sig"))
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Correct that line.") from error


def check_keys(table: Mapping[str, object], valid: Iterable[str], place: str) -> None:
    """Raise `UsageError` for the first key that is not `valid`, suggesting a similar one."""
    keys = sorted(valid)
    for key in table:
        if key not in keys:
            hint = suggestion(key, keys) or f" Valid keys: {', '.join(keys)}."
            raise UsageError(f"{place}: unknown key {key!r}.{hint}")


def tables(document: Mapping[str, Any], key: str, path: Path) -> list[dict[str, Any]]:
    """Return the tables of the array `[[key]]`, which must have at least one."""
    found = document.get(key)
    if not (found and isinstance(found, list) and all(isinstance(item, dict) for item in found)):
        raise UsageError(f"{path} needs at least one [[{key}]] table, in double brackets.")
    return found


def convert(table: Mapping[str, object], kind: type[T], place: str) -> T:
    """Convert a table to the type `kind`, and reword msgspec's errors for someone writing TOML."""
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        message = re.sub(r"(.*) - at `\$\.(.*)`", r"\2: \1", str(error)).replace(" | null", "")
        message = message.replace("Object missing required field", "add the key")
        hint = " Put it in quotes." if re.search("`str.*got `(float|int)", message) else ""
        raise UsageError(f"{place}: {message}.{hint}") from error
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from error
