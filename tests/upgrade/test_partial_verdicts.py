"""A check that fetches only what it needs finds what it would after a full crawl."""

import asyncio
from pathlib import Path

import pytest

import crawler
from tests.support.doxygen import run_doxygen, write_files
from tests.upgrade.evolving import Evolving

STYLES = {
    "pages": {"HAVE_DOT": "NO"},
    "listings alone": {"HAVE_DOT": "NO", "EXTRACT_ALL": "NO"},
    "maps": {},
    "maps without lists": {"SHOW_INCLUDE_FILES": "NO"},
    "paths below the folder": {"HAVE_DOT": "NO", "STRIP_FROM_PATH": "include/lib src"},
}


def compare(seed, style, programs):
    """Returns the findings of each program."""
    library = Evolving(seed)
    for release, version in (("old", "1.0"), ("new", "2.0")):
        source = write_files(Path(release).absolute(), library.texts(release))
        settings = {"GENERATE_XML": "NO", "PROJECT_NAME": '"My Project"', **STYLES[style]}
        run_doxygen(source, Path("site", version).absolute(), **settings)
    options = crawler.Options(listings="headers")
    asyncio.run(crawler.crawl(["1.0", "2.0"], base_url="site", cache_dir="whole", options=options))

    def findings(cache, **flags):
        check = crawler.upgrade("1.0", "2.0", "app.cpp", base_url="site", cache_dir=cache, **flags)
        result = asyncio.run(check)
        return result.findings, result.complete

    found = []
    for number in range(programs):
        Path("app.cpp").write_text(program := library.program())
        expected = findings("whole")
        assert findings(f"part{number}") == expected, program
        assert findings(f"part{number}", offline=True) == expected, program
        found.append(expected[0])
    return found


def test_findings_equal_those_after_a_full_crawl():
    assert any(compare(0, "pages", 3))


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_on_more_libraries_and_kinds_of_site(style):
    assert any(compare(style, style, 15))
