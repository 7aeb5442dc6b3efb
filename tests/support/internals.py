"""What tests of whole commands need from behind the public API.

They import these names from here, so that a move in the source changes this file alone. Before
adding one, try a real fault instead: a server, a file, a signal or a wrapper around a compiler.
"""

from crawler.demo import app_files, site_files
from crawler.fetch.http.client import proxy_for
from crawler.model.site import DEFAULT_BASE_URL
from crawler.release import VERSION
from crawler.store import cache
from crawler.store.database import sqlite_uri
from crawler.tracker.builds import TrackedBuilds, strip_private_details
from crawler.upgrading import processes
from crawler.upgrading.commands import read_database

__all__ = [
    "DEFAULT_BASE_URL",
    "VERSION",
    "app_files",
    "limit_compiler_time",
    "proxy_for",
    "read_database",
    "record_comparisons",
    "site_files",
    "sqlite_uri",
    "strip_private_details",
    "write_cache_as_release",
]


def limit_compiler_time(monkeypatch, seconds):
    monkeypatch.setattr(processes, "MAX_SECONDS", seconds)


def write_cache_as_release(monkeypatch, release):
    """Make crawls mark their graphs as the work of another release of doxycrawl."""
    monkeypatch.setattr(cache, "VERSION", release)


def record_comparisons(monkeypatch):
    """Return a list that gains each pair of versions that `publish` compares."""
    pairs, diff = [], TrackedBuilds.diff

    def recording(builds, old, new):
        pairs.append((old, new))
        return diff(builds, old, new)

    monkeypatch.setattr(TrackedBuilds, "diff", recording)
    return pairs
