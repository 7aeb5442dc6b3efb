"""The names of a site's versions: which are releases, how they sort, and what a range selects.

A version is a folder below the base URL, or a Git revision. A release is a version whose name has a
release number, such as `1.2`, `v3`, `2.0-rc1`, `lib-1.2` or `2.4/reference`.
"""

import re
from collections.abc import Collection, Mapping, Sequence

from crawler.errors import UsageError
from crawler.model.paths import is_safe_name

ROOT_VERSION = "."
"""The version name of a site whose base URL is itself one Doxygen build."""
USUAL_VERSION_NAMES = ("latest", "stable", "main", "master", "develop", "dev")

# The names of previews and work branches, such as pr-123 and feature/1.2.
_NOT_A_RELEASE = re.compile(
    r"""(?:^|(?<=[-_./])) (?<!\d[-.](?=preview))  # But 1.0-preview2 is a release.
    (?:pr|pulls?|mr|issues?|builds?|ci|nightly|feat|feature|bug|bugfix|fix|hotfix|tests?|tmp|wip
      |draft|previews?|staging|deploy|review|commit) (?:[-_]?v?\d|/)""",
    re.I | re.X,
)
_RELEASE_PREFIX = r"(?:r|rel|releases?|tags?|ver|versions?)[-_/]?v?|v"
_PROJECT_PREFIX = r"[a-z][a-z\d+_-]*?[-_]v?|[a-z]+(?=\d+(?:\.|_\d+_))"  # lib-1.2, lib1.2
# A release's name. The number is in the group `plain`, `bare` or `dotted`; any suffix is in `rest`.
_RELEASE = re.compile(
    rf"""(?:
        (?:.*/)? (?:{_RELEASE_PREFIX}) (?P<plain>\d{{1,8}}) (?![._]?\d)  # v3
      | (?P<bare>\d{{1,4}}|\d{{8}}) (?![._]?\d)  # 3, 20240115
      | (?:.*/)? (?:{_RELEASE_PREFIX}|{_PROJECT_PREFIX})?
    """
    r"""(?P<dotted>\d{1,9}(?:[._]\d{1,9})+)
    ) (?P<rest>
        (?:[-._]\d{1,9})*
        (?: (?: (?P<prerelease>[-._]?(?:a|b|alpha|beta|rc|pre|preview|dev|snapshot|m))
              | (?(dotted)[-._]?[a-z]+|\.x) ) \d{0,9} (?:[-._]\d{1,9})* )?
        (?:\+[\w.]+)?
    ) (?:/[a-z_][\w+-]*)*  # The build may lie in a subfolder, as in 2.4/reference.
    """,
    re.I | re.X,
)
_RELEASE_FIELDS = 4
"""How many fields of a `version_order` key identify the release, whatever its folder's name."""
_ALIAS = re.compile(r"(?:.*/)?(?:latest|stable|current)(?:[-_/].*)?|\.", re.I)
"""Matches the versions, such as `latest`, that stand for the release in their project number."""


def looks_like_version(name: str) -> bool:
    """Whether the last folder of a URL is likely a version's, such as `1.2` or `latest`."""
    return name in USUAL_VERSION_NAMES or bool(re.fullmatch(r"v?\d+(\.\d+)+([-.]\w+)?", name))


def is_path(typed: str) -> bool:
    """Whether an argument that may be a version or a folder is written as a path, like `./2.0`."""
    return typed in (".", "..") or bool(re.match(r"\.{0,2}[/\\]|~/|[A-Za-z]:[/\\]", typed))


def version_name(typed: str) -> str:
    """Normalise a version as the user typed it. Raises `UsageError` if it is not a safe name."""
    name = typed.strip().strip("/") or ROOT_VERSION
    if name != ROOT_VERSION and not is_safe_name(name):
        raise UsageError(
            f"{typed!r} is not a version. Give a folder below the base URL, such as 24.02."
        )
    return name


def version_names(typed: str | Sequence[str]) -> list[str]:
    """Normalise one or several versions as the user typed them, and drop duplicates."""
    names = [typed] if isinstance(typed, str) else typed
    return list(dict.fromkeys(map(version_name, names)))


def version_title(version: str) -> str:
    """Return the words for a version in a sentence: "version 1.2", or "this site"."""
    return "this site" if version == ROOT_VERSION else f"version {version}"


def version_folder(version: str) -> str:
    """Return the prefix of a version's resources below the base URL."""
    return "" if version == ROOT_VERSION else f"{version}/"


def is_release_name(version: str) -> bool:
    """Whether a version is a release, rather than a branch, a preview or an alias like `latest`."""
    return _match_release(version) is not None


def version_order(name: str, project_number: str | None = None) -> tuple[object, ...]:
    """Return a sort key for versions, oldest first.

    Branches and previews come first, and then the releases in natural order. `latest` or `stable`
    stands just before the release that its `project_number` names. If that names no release,
    `latest` and the root version come last.
    """
    release = _match_release(name)
    is_numbered_itself = release is not None
    if release is None and _ALIAS.fullmatch(name):
        release = _match_release(project_number or "")
    if release is None:
        is_newest = name.startswith("latest") or name == ROOT_VERSION
        return (2 if is_newest else 0, name)
    number = release["dotted"] or release["plain"] or release["bare"]
    numbers = tuple(map(int, re.split(r"[._]", number)))
    is_final = not release["prerelease"]
    # Padded, so that rc10 sorts after rc9.
    suffix = re.sub(r"\d+", lambda digits: digits[0].zfill(20), release["rest"])
    return (1, numbers, is_final, suffix, is_numbered_itself, name)


def version_of_same_release(typed: str, names: Collection[str]) -> str:
    """Return the one version in `names` that is the release `typed`, as `v5.0.0` is for `5.0.0`.

    If there is none or more than one, return `typed`. A path such as `../lib/5.0.0` names one
    place, and never stands for another.
    """
    if typed in names or "/" in typed or not is_release_name(typed):
        return typed
    release = version_order(typed)[:_RELEASE_FIELDS]
    fitting = [name for name in names if version_order(name)[:_RELEASE_FIELDS] == release]
    return fitting[0] if len(fitting) == 1 else typed


def is_selector(typed: str) -> bool:
    """Whether an argument is `all` or a range `A..B`, rather than one version's name."""
    return typed == "all" or ".." in typed


def select_versions(selector: str, project_numbers: Mapping[str, str | None]) -> list[str]:
    """Return the versions that a selector stands for, oldest first.

    `project_numbers` maps each available version to its project number. A range holds the releases
    between its ends, and the ends themselves even if they are not releases. Either end may be left
    out. Raises `UsageError` for a malformed range.
    """

    def order(name: str) -> tuple[object, ...]:
        return version_order(name, project_numbers.get(name))

    names = sorted(project_numbers, key=order)
    if selector == "all":
        return names
    first, _, last = selector.partition("..")
    for end in filter(None, (first, last)):
        if end not in names and not is_release_name(end):
            raise UsageError(f"{selector} is no range of versions: {end} is not one. Write A..B.")
    if first and last and order(first) > order(last):
        raise UsageError(f"The range {selector} runs backwards. Write {last}..{first}.")

    def bound(end: str) -> tuple[object, ...]:
        """Return an end's key. If no version has its name, 2.4 also stands for 2.4/reference."""
        return order(end) if end in names else order(end)[:_RELEASE_FIELDS]

    def is_in_range(name: str) -> bool:
        if not (is_release_name(name) or name in (first, last)):
            return False
        if first and order(name) < bound(first):
            return False
        return not last or order(name)[: len(bound(last))] <= bound(last)

    return list(filter(is_in_range, names))


def _match_release(name: str) -> re.Match[str] | None:
    """Match the parts of a release's name, or return None if `name` is not a release.

    `pr-123`, `feature/1.2` and a commit's hash hold numbers too, but are not releases.
    """
    match = _RELEASE.fullmatch(name) if len(name) < 200 else None
    return match if match and not _NOT_A_RELEASE.search(name) else None
