"""How the versions of a site are named and ordered."""

import re
from collections.abc import Mapping, Sequence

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


def is_selector(typed: str) -> bool:
    """Whether this is `all` or a range `A..B`, rather than one version's name."""
    return typed == "all" or ".." in typed


def selected(selector: str, project_numbers: Mapping[str, str | None]) -> list[str]:
    """What a selector stands for, oldest first. A range holds releases and its own ends."""

    def order(name: str) -> tuple[object, ...]:
        return version_order(name, project_numbers.get(name))

    names = sorted(project_numbers, key=order)
    if selector == "all":
        return names
    first, _, last = selector.partition("..")
    for end in filter(None, (first, last)):
        if end not in names and not is_numbered(end):
            raise UsageError(f"{selector} is no range of versions: {end} is not one. Write A..B.")
    if first and last and order(first) > order(last):
        raise UsageError(f"The range {selector} runs backwards. Write {last}..{first}.")
    return [
        name
        for name in names
        if (is_numbered(name) or name in (first, last))
        and (not first or order(first) <= order(name))
        and (not last or order(name) <= order(last))
    ]
