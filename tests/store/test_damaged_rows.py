"""Damage to any row is named by `verify`, never gives a wrong answer, and a crawl repairs it."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest

from tests.support.internals import sqlite_uri
from tests.support.rows import execute

pytestmark = pytest.mark.slow

MAP = "WHERE name = 'store_8cpp__incl.map'"
DAMAGE = [
    *(f"UPDATE manifest SET {column} = x'ff'" for column in ("site", "version", "checked_at")),
    "UPDATE manifest SET version = '3.0'",
    "UPDATE manifest SET state = 'bomplete'",
    "UPDATE manifest SET file_list = '2.0/filer.html'",
    "UPDATE manifest SET stamp = 'x' || stamp",
    "UPDATE manifest SET generator = CAST(x'ff' AS TEXT)",
    "UPDATE manifest SET succeeded_at = 'soon'",
    f"UPDATE entry SET body = NULL {MAP}",
    f"UPDATE entry SET body = body + 1 {MAP}",
    f"UPDATE entry SET name = 'store_8cpq__incl.map' {MAP}",
    f"UPDATE entry SET etag = x'ff0a' {MAP}",
    f"DELETE FROM entry {MAP}",
    "UPDATE graph SET details = 'z' || details",
    "UPDATE graph SET details = replace(details, '51', '50')",
    "UPDATE graph SET pages = 'autn'",
    "UPDATE graph SET body = body - 1",
    "DELETE FROM graph",
    "UPDATE seal SET content = replace(content, '2.0', '3.0')",
    "UPDATE seal SET crc32 = 'x'",
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_row(crawl, site, damage):
    good = crawl.fetch(site).out
    execute(damage)
    verified = crawl("cache", "verify")
    assert verified.code == 3 and "damaged: 2.0: its" in verified.out
    for ran in (crawl("export"), crawl.fetch(site, "--offline")):
        assert ran.out == good if ran.code == 0 else "crawl --version 2.0" in ran.err
    crawl.ok("cache", "list")
    assert crawl.fetch(site).out == good
    crawl.ok("cache", "verify")
    assert crawl.ok("export").out == good


def test_a_record_that_nothing_can_restore_is_dropped_by_a_crawl(crawl, site):
    good = crawl.fetch(site).out
    execute("DELETE FROM seal"), execute("UPDATE manifest SET checked_at = 'x'")
    assert "damaged: 2.0: its record" in crawl("cache", "verify").out
    assert crawl.fetch(site).out == good
    crawl.ok("cache", "verify")


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a b\c"), "file:////server/share/a%20b/c"),
        (PureWindowsPath(r"C:\cache\c"), "file:///C:/cache/c"),
        (PurePosixPath("/a?b#c%/c"), "file:///a%3Fb%23c%25/c"),
    ],
)
def test_sqlite_is_never_given_an_authority(path, uri):
    assert sqlite_uri(path) == uri


def test_sqlite_opens_a_path_in_the_form_of_a_share(crawl, site, tmp_path):
    share = f"/{tmp_path}/my cache?"
    crawl.graph(site, "--cache-dir", share)
    assert "all are sound" in crawl.ok("cache", "verify", "--cache-dir", share).err
