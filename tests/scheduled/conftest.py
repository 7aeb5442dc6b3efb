import json

import pytest

from tests.support.doxygen import write_files

TOP = 'cache_dir = "store"\nmetrics_file = "sync.prom"\nretry_wait = 0.005\n'


@pytest.fixture
def configure(tmp_path):
    """Writes job/sync.toml, and gives the arguments that run it."""

    def write(*sites, top=""):
        tables = (
            "[[site]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in site.items())
            for site in sites
        )
        write_files(tmp_path, {"job/sync.toml": TOP + top + "".join(tables)})
        return "sync", "--config", "job/sync.toml"

    return write


@pytest.fixture
def sync(crawl, configure):
    return lambda *sites, flags=(), top="": crawl(*configure(*sites, top=top), *flags)
