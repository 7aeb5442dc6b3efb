"""Reads and changes the tables of the test's cache, as damage or another release would."""

import sqlite3
from contextlib import closing

import zstandard

DATABASE = "cache/cache.sqlite"


def execute(statement):
    with closing(sqlite3.connect(DATABASE)) as sql, sql:
        sql.execute("PRAGMA ignore_check_constraints = ON")
        return sql.execute(statement).fetchall()


def cached_resources():
    """Each cached resource, as its name below the site and its body. An absent one has None."""
    rows = execute(
        "SELECT file_list, name, zstd FROM entry JOIN manifest ON manifest.id = entry.manifest "
        "LEFT JOIN body ON body.id = entry.body"
    )
    resources = []
    for file_list, name, packed in rows:
        folder = file_list[: file_list.rfind("/") + 1]
        resources.append((folder + name, zstandard.decompress(packed) if packed else None))
    return resources
