"""How the versions of a site are named and ordered."""

import re
from collections.abc import Collection, Mapping, Sequence

from crawler.errors import UsageError
from crawler.model.paths import is_safe_name

ROOT_VERSION = "."
"""The version name of a site whose base URL is itself one Doxygen build."""
USUAL_VERSION_NAMES = ("latest", "stable", "main", "master", "develop", "dev")

_NOT_A_RELEASE = re.compile(
    r"""(?:^|(?<=[-_./])) (?<!\d[-.](?=preview))  # But 1.0-preview2 is a release.
    (?:pr|pulls?|mr|issues?|builds?|ci|nightly|feat|feature|bug|bugfix|fix|hotfix|tests?|tmp|wip
      |draft|previews?|staging|deploy|review|commit) (?:[-_]?v?\d|/)""",
    re.I | re.X,
)
_RELEASE_PREFIX = r"(?:r|rel|releases?|tags?|ver|versions?)[-_/]?v?|v"
_PROJECT_PREFIX = r"[a-z][a-z\d+_-]*?[-_]v?|[a-z]+(?=\d+(?:\.|_\d+_))"  # lib-1.2, lib1.2
_RELEASE = re.compile(
    rf"""(?:
        (?:.*/)? (?:{_RELEASE_PREFIX}) (?P<plain>\d{{1,8}}) (?![._]?\d)  # v3
      | (?P<bare>\d{{1,4}}|\d{{8}}) (?![._]?\d)  # 3, 20240115
      | (?:.*/)? (?:{_RELEASE_PREFIX}|{_PROJECT_PREFIX})?
    """
    r"""(?P<dotted>\d{1,9}(?:[._]\d{1,9})+)
    ) (?P<rest>
        (?:[-._]\d{1,9})*
        (?: (?: (?P<early>[-._]?(?:a|b|alpha|beta|rc|pre|preview|dev|snapshot|m))
              | (?(dotted)[-._]?[a-z]+|\.x) ) \d{0,9} (?:[-._]\d{1,9})* )?
        (?:\+[\w.]+)?
    ) (?:/[a-z_][\w+-]*)*  # The build may lie in a subfolder, as in 2.4/reference.
    """,
    re.I | re.X,
)
_RELEASE_FIELDS = 4
"""How much of `version_order` says which release it is, whatever its folder is called."""
_MOVING = re.compile(r"(?:.*/)?(?:latest|stable|current)(?:[-_/].*)?|\.", re.I)


def looks_like_version(name: str) -> bool:
    return name in USUAL_VERSION_NAMES or bool(re.fullmatch(r"v?\d+(\.\d+)+([-.]\w+)?", name))


def is_path(typed: str) -> bool:
    """Whether a word that may name a version or a folder is written as only a folder can be."""
    return typed in (".", "..") or bool(re.match(r"\.{0,2}[/\\]|~/|[A-Za-z]:[/\\]", typed))


def version_name(typed: str) -> str:
    name = typed.strip().strip("/") or ROOT_VERSION
    if name != ROOT_VERSION and not is_safe_name(name):
        raise UsageError(
            f"{typed!r} is not a version. Give a folder below the base URL, such as 24.02."
        )
    return name


def version_names(typed: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(version_name, [typed] if isinstance(typed, str) else typed)))


def version_title(version: str) -> str:
    """What a sentence calls it."""
    return "this site" if version == ROOT_VERSION else f"version {version}"


def version_folder(version: str) -> str:
    return "" if version == ROOT_VERSION else f"{version}/"


def _release(name: str) -> re.Match[str] | None:
    """`pr-123`, `feature/1.2` and a commit's hash hold numbers too, but are no releases."""
    match = _RELEASE.fullmatch(name) if len(name) < 200 else None
    return match if match and not _NOT_A_RELEASE.search(name) else None


def is_numbered(version: str) -> bool:
    """Whether this is the name of a release."""
    return _release(version) is not None


def version_order(name: str, project_number: str | None = None) -> tuple[object, ...]:
    """Sort key, oldest first: branches and previews, then releases in natural order.

    `latest` or `stable` stands just before the release that it says it is.
    """
    own = _release(name)
    release = own or (_release(project_number or "") if _MOVING.fullmatch(name) else None)
    if release is None:
        return (2 if name.startswith("latest") or name == ROOT_VERSION else 0, name)
    number = release["dotted"] or release["plain"] or release["bare"]
    rest = re.sub(r"\d+", lambda digits: digits[0].zfill(20), release["rest"])
    numbers = tuple(map(int, re.split(r"[._]", number)))
    return (1, numbers, not release["early"], rest, own is not None, name)


def only_folder_of(typed: str, names: Collection[str]) -> str:
    """The one of `names` that is the release `typed`, as `v5.0.0` is for `5.0.0`. Else `typed`.

    A path such as `../lib/5.0.0` names one place, and never stands for another.
    """
    if typed in names or "/" in typed or not is_numbered(typed):
        return typed
    release = version_order(typed)[:_RELEASE_FIELDS]
    fitting = [name for name in names if version_order(name)[:_RELEASE_FIELDS] == release]
    return fitting[0] if len(fitting) == 1 else typed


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

    def bound(end: str) -> tuple[object, ...]:
        """An end that is no folder's name stands for its release, as 2.4 for 2.4/reference."""
        return order(end) if end in names else order(end)[:_RELEASE_FIELDS]

    return [
        name
        for name in names
        if (is_numbered(name) or name in (first, last))
        and (not first or bound(first) <= order(name))
        and (not last or order(name)[: len(bound(last))] <= bound(last))
    ]
