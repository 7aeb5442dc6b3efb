"""How the versions of a site are named and ordered."""

import re
from collections.abc import Sequence

from crawler.errors import UsageError
from crawler.model.paths import is_safe_name

ROOT_VERSION = "."
"""The version name of a site whose base URL is itself one Doxygen build."""
USUAL_VERSION_NAMES = ("latest", "stable", "main", "master", "develop", "dev")

_NUMBERED = re.compile(r"(?:[a-z]+[-_/]?)?(\d{1,20}(?:[._]\d{1,20})*)(.*)", re.I)
_PRERELEASE = re.compile(r"[-._]?(a|b|alpha|beta|rc|pre|dev|snapshot)(?![a-z])", re.I)


def looks_like_version(name: str) -> bool:
    return name in USUAL_VERSION_NAMES or bool(re.fullmatch(r"v?\d+(\.\d+)+([-.]\w+)?", name))


def version_name(typed: str) -> str:
    name = typed.strip().strip("/") or ROOT_VERSION
    if name != ROOT_VERSION and not is_safe_name(name):
        raise UsageError(
            f"{typed!r} is not a version. Give a folder below the base URL, such as 24.02."
        )
    return name


def version_names(typed: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(version_name, [typed] if isinstance(typed, str) else typed)))


def version_folder(version: str) -> str:
    return "" if version == ROOT_VERSION else f"{version}/"


def is_numbered(version: str) -> bool:
    return bool(_NUMBERED.fullmatch(version))


def version_order(name: str, project_number: str | None = None) -> tuple[object, ...]:
    """Sort key, oldest first: branches, then releases in natural order.

    A moving name such as `latest` stands just before the release that it says it is.
    """
    own = _NUMBERED.fullmatch(name)
    numbered = own or _NUMBERED.fullmatch(project_number or "")
    if numbered is None:
        return (2 if name.startswith("latest") else 0, name)
    numbers = tuple(map(int, re.split(r"[._]", numbered[1])))
    rest = re.sub(r"\d+", lambda digits: digits[0].zfill(20), numbered[2])
    return (1, numbers, not _PRERELEASE.match(rest), rest, own is not None, name)
