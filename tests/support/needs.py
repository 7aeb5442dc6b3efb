"""Things that a test needs from outside the project. It is skipped where they are missing."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs third-party data that is not part of the project: ../shared/{name}")
    return path


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if path is None:
        pytest.skip(f"needs the program {name}")
    return path
