"""Reaches into the test's cache, as damage or another release would."""

import sqlite3
from contextlib import closing


def execute(statement):
    with closing(sqlite3.connect("cache/cache.sqlite")) as sql, sql:
        sql.execute("PRAGMA ignore_check_constraints = ON")
        return sql.execute(statement).fetchall()
