"""Path arithmetic that also holds on Windows, where files may lie on different drives."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import TypeVar

P = TypeVar("P", bound=PurePath)


def absolute(path: Path) -> Path:
    """The path without `..`. Links stay, so that it reads as the user knows it."""
    return Path(os.path.normpath(path.absolute()))


def common_folders(folders: Iterable[P]) -> list[P]:
    """For each drive, the deepest folder that holds all of its `folders`."""
    common: list[P] = []
    for folder in dict.fromkeys(folders):
        for at, known in enumerate(common):
            if shared := _common_folder(known, folder):
                common[at] = shared
                break
        else:
            common.append(folder)
    return common


def relative_if_possible(path: PurePath, start: PurePath) -> str:
    """The way from `start` to `path`. From another drive there is none, and it stays whole."""
    shared = _common_folder(start, path)
    if shared is None:
        return str(path)
    up = [".."] * (len(start.parts) - len(shared.parts))
    return str(type(path)(*up, path.relative_to(shared)))


def _common_folder(one: P, other: PurePath) -> P | None:
    return next((each for each in (one, *one.parents) if other.is_relative_to(each)), None)
