"""What a release offered, every later one offers. `fixtures/released/` holds a file for each.

To pin a new release, run this with PIN_RELEASE=1.
"""

import os
from pathlib import Path

import pytest

from crawler.release import VERSION
from tests.support import surface
from tests.support.commands import every_command

RELEASED = Path(__file__).parents[1] / "fixtures/released"


@pytest.fixture
def today(crawl, site):
    return {
        *surface.api_lines(),
        *surface.command_lines(crawl, every_command()),
        *surface.configuration_lines(crawl, site),
        *surface.json_lines(crawl, site),
    }


def test_nothing_that_was_released_is_gone(today):
    if os.environ.get("PIN_RELEASE"):
        (RELEASED / f"{VERSION}.txt").write_text("".join(f"{line}\n" for line in sorted(today)))
    released = {line for path in RELEASED.iterdir() for line in path.read_text().splitlines()}
    assert len(released) > 1000
    assert sorted(released - today) == []
