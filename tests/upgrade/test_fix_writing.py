"""`--fix` loses nothing of a file, whatever happens while it runs."""

import errno
import os
import signal
from pathlib import Path

import pytest

from tests.support.commands import finish, start
from tests.support.doxygen import write_files
from tests.support.needs import program
from tests.upgrade.test_fix import AFTER, BEFORE

NAMES = "a.cpp", "b.cpp", "c.cpp"
SAVED = f"#include <mutex>\n{BEFORE}"


@pytest.fixture
def texts():
    """Writes three files that need a fix, and gives a way to read all that is in their folder."""
    write_files(Path("app"), dict.fromkeys(NAMES, BEFORE))
    return lambda: [path.read_text() for path in sorted(Path("app").iterdir())]


def before_each_fsync(monkeypatch, pattern, action):
    """Call `action` with each file of `app` that matches `pattern`, once it has been written."""
    fsync = os.fsync

    def call(descriptor):
        for path in Path("app").glob(pattern):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                action(path)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", call)


def test_no_file_is_written_if_any_was_saved_during_the_check(texts, upgrade, monkeypatch):
    """The file that is saved would be written last, so the others must wait for its check."""
    script = f"""#!/bin/sh
case "$*" in *-fsyntax-only*) cp '{Path.cwd()}/saved' '{Path.cwd()}/app/c.cpp';; esac
exec {program("g++")} "$@"
"""
    write_files(Path(), {"saving++": script, "saved": SAVED})
    Path("saving++").chmod(0o755)
    monkeypatch.setenv("CXX", str(Path("saving++").absolute()))
    ran = upgrade("app", "--fix", "--compile")
    assert texts() == [BEFORE, BEFORE, SAVED]
    ran.failed_with(1, "app/c.cpp", "saved meanwhile", "No file was changed")


def test_a_file_that_is_saved_during_its_backup_is_not_overwritten(texts, upgrade, monkeypatch):
    before_each_fsync(monkeypatch, "*.orig", lambda _: Path("app/a.cpp").write_text(SAVED))
    upgrade("app", "--fix").failed_with(1, "app/a.cpp", "saved meanwhile", "No file was changed")
    assert texts() == [SAVED, BEFORE, BEFORE]


def test_the_owner_and_hard_links_are_kept(texts, upgrade):
    owner = os.getuid() or 1234  # Only root can give a file away.
    os.chown("app/a.cpp", owner, -1)
    Path("twin.cpp").hardlink_to("app/b.cpp")
    Path("app/d.cpp").hardlink_to("app/c.cpp")
    inodes = [Path("app", name).stat().st_ino for name in NAMES]
    assert upgrade("app", "--fix").code == 0
    assert [*texts(), Path("twin.cpp").read_text()] == [AFTER] * 5
    assert Path("app/a.cpp").stat().st_uid == owner
    # Access lists and extended attributes belong to the inode.
    assert [Path("app", name).stat().st_ino for name in NAMES] == inodes


def test_a_read_only_file_is_left_alone_but_is_in_a_patch(texts, upgrade):
    Path("app/b.cpp").chmod(0o444)
    ran = upgrade("app", "--fix")
    assert texts() == [AFTER, BEFORE, AFTER]
    assert ran.code == 4 and "app/b.cpp (the file is read-only)" in ran.out
    assert "+++ b/app/b.cpp" in upgrade("app", "--patch").out


def test_a_write_that_stops_halfway_is_undone_and_the_changed_files_are_named(texts, reef):
    resource = pytest.importorskip("resource")
    limit = 1 << 20  # The backup fits, and the longer text does not.
    moved = "#include <reef/csv.h>\n"
    large = moved + " " * (limit - len(moved))
    Path("app/a.cpp").write_text(moved)
    Path("app/b.cpp").write_text(large)
    process = start(
        *("upgrade", "1.0", "2.0", "app", "--fix", "--no-compile", *reef.flags),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    finish(process).failed_with(1, "Cannot write app/b.cpp", "Changed so far: app/a.cpp.")
    assert texts() == ["#include <reef/io/csv.h>\n", large, BEFORE]


def test_a_file_that_cannot_be_restored_keeps_its_backup(texts, upgrade, monkeypatch):
    def fail(path):
        path.write_text("")
        raise OSError(errno.EIO, "Input/output error")

    before_each_fsync(monkeypatch, "a.cpp", fail)
    ran = upgrade("app", "--fix")
    [backup] = Path("app").glob("*.orig")
    ran.failed_with(1, backup.name)
    assert backup.read_text() == BEFORE


def test_an_interrupt_stops_between_two_files_and_names_those_changed(texts, upgrade, monkeypatch):
    # The timer would end this whole process.
    monkeypatch.setattr("threading.Timer.start", lambda _: None)
    before_each_fsync(monkeypatch, "*.orig", lambda _: signal.raise_signal(signal.SIGINT))
    ran = upgrade("app", "--fix")
    assert texts() == [AFTER, BEFORE, BEFORE]
    assert ran.code == 130 and "Changed so far: app/a.cpp." in ran.err
