"""Things that a test needs from outside the project. It is skipped where they are missing."""

import os
import platform
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


SHARED = ROOT.parent / "shared"
NO_SHARED = "needs third-party data that is not part of the project, in ../shared"
NEWEST_GCC = f"{platform.machine()}-conda-linux-gnu-g++"
"""From conda-forge's package `gxx_linux-64`, or its like for another processor."""


def shared(name):
    if not SHARED.exists():
        pytest.skip(NO_SHARED)
    if not (SHARED / name).exists():
        pytest.skip(f"needs ../shared/{name}")
    return SHARED / name


def library(name, version):
    """The include folder of a library in tests/libraries.txt."""
    home = os.environ.get("TEST_LIBRARIES")
    if not (home and (folder := Path(home, f"{name}-{version}/include")).exists()):
        pytest.skip(f"needs conda-forge's {name} {version} in $TEST_LIBRARIES/{name}-{version}")
    return folder


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if path is None:
        pytest.skip(f"needs the program {name}")
    return path
