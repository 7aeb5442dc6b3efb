"""Files and folders as people type them."""

from collections.abc import Callable, Sequence

from crawler.errors import UsageError, suggestion

_MAX_CANDIDATES = 30


def _normal(typed: str) -> str:
    return "/".join(
        part for part in typed.strip().replace("\\", "/").split("/") if part not in ("", ".")
    )


def resolve_name(typed: str, paths: Sequence[str], place: str) -> str:
    """The one path that `typed` is, or ends in. Exact case and whole paths win."""
    if typed in paths:
        return typed
    tail = "/" + _normal(typed)
    folded = tail.casefold()
    candidates = [path for path in paths if f"/{path}".casefold().endswith(folded)]
    preferences: tuple[Callable[[str], bool], ...] = (
        lambda path: f"/{path}" == tail,
        lambda path: f"/{path}".endswith(tail),
        lambda path: f"/{path}".casefold() == folded,
    )
    for is_preferred in preferences:
        candidates = list(filter(is_preferred, candidates)) or candidates
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        shown = "".join(f"\n  {path}" for path in candidates[:_MAX_CANDIDATES])
        more = "\n  ..." if len(candidates) > _MAX_CANDIDATES else ""
        raise UsageError(
            f"{typed} is ambiguous: {len(candidates)} files match. "
            f"Give more of the path:{shown}{more}"
        )
    depth = tail.count("/")
    tails = {"/".join(path.split("/")[-depth:]) for path in paths}
    same_name = [p for p in paths if f"/{p}".casefold().endswith(folded[folded.rfind("/") :])]
    hint = suggestion(tail[1:], sorted(tails)) or (same_name and f" Did you mean {same_name[0]}?")
    raise UsageError(f"There is no file {typed} in {place}.{hint or ' Check the spelling.'}")


def under_folder(typed: str | None, paths: Sequence[str]) -> Callable[[str], bool]:
    """A test for paths in the folder `typed`, which must hold some of `paths`."""
    prefix = f"{_normal(typed or '')}/".casefold().lstrip("/")

    def is_under(path: str) -> bool:
        return f"{path}/".lstrip("/").casefold().startswith(prefix)

    if prefix and not any(map(is_under, paths)):
        depth = prefix.count("/")
        folders = sorted({folder_of(path, depth) for path in paths})
        raise UsageError(f"No file lies under {typed}.{suggestion(prefix[:-1], folders)}")
    return is_under


def folder_of(path: str, depth: int | None = None) -> str:
    """The folder of `path`, cut to `depth` levels; `.` for the top one."""
    root = "/" if path.startswith("/") else ""
    return root + "/".join(path.removeprefix(root).split("/")[:-1][:depth]) or "."
