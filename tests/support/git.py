"""Real Git repositories of made-up libraries."""

import shutil
import subprocess
from pathlib import Path

from tests.support.doxygen import write_files
from tests.support.needs import program

_SETTINGS = ("user.name=t", "user.email=t@example.org", "commit.gpgsign=false", "tag.gpgsign=false")


def git(folder, *words):
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = [program("git"), "-C", folder, *settings, "-c", "protocol.file.allow=always", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, tag=None):
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", tag or "More")
    if tag:
        git(folder, "tag", tag)


def repository(folder, releases):
    """A checkout with a tag for each of `releases`, which are `{path: text}` or folders."""
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch", "trunk")
    for tag, files in releases.items():
        git(folder, "rm", "-r", "--quiet", "--ignore-unmatch", ".")
        if isinstance(files, Path):
            shutil.copytree(files, folder, dirs_exist_ok=True)
        else:
            write_files(folder, files)
        commit(folder, tag)
    return folder


def state_of(folder):
    """Each file and folder below `folder`, with the time at which it last changed."""
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}
