"""The names, flags and keys that the docs show stay, unless the changelog says otherwise.

After adding one, or breaking one on purpose, run this with PIN_SURFACE=1.
"""

import os
from collections import defaultdict
from pathlib import Path

from tests.support import surface
from tests.support.commands import every_command
from tests.support.needs import program

PIN = Path(__file__).parents[1] / "fixtures/surface.txt"


def read_pin():
    rows = (line.split(": ", 1) for line in PIN.read_text("utf-8").splitlines())
    return {(owner, item) for owner, items in rows for item in items.split()}


def write_pin(pairs):
    items = defaultdict(list)
    for owner, item in sorted(pairs):
        items[owner].append(item)
    PIN.write_text("".join(f"{owner}: {' '.join(each)}\n" for owner, each in items.items()))


def test_the_pin_is_what_the_docs_show(crawl, site):
    program("g++")
    today = {
        *surface.of_api(),
        *surface.of_commands(crawl, every_command()),
        *surface.of_configuration(crawl, site),
        *surface.of_json(crawl, site),
    }
    documented = surface.documented(today)
    if os.environ.get("PIN_SURFACE"):
        write_pin(documented)
    pinned = read_pin()
    assert sorted(pinned - today) == [], "These are gone."
    assert sorted(documented - pinned) == [], "These are not pinned yet."
