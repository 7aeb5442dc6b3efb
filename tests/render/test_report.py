"""What a report holds, as far as that can be told without a browser."""

import json
import re
from itertools import pairwise, permutations
from pathlib import Path

import crawler
from tests.support import model
from tests.support.answers import graph_of
from tests.support.doxygen import write_files


def compared_pairs(version_count, file_count, *, with_names):
    """The pairs that a report of so many versions lists in its table of contents."""
    versions = [str(n) for n in range(version_count)]
    files = {f"f{n}.cpp": [] for n in range(file_count)}
    names = dict.fromkeys(versions, crawler.Names({})) if with_names else None
    report = crawler.render_report([graph_of(files, name) for name in versions], names=names)
    contents = json.loads(re.search(r'id="part-contents">(.*?)</script>', report)[1])
    return [(int(old), int(new)) for old, new, _ in contents["pairs"]]


def test_a_small_report_compares_every_pair_in_advance():
    assert compared_pairs(1, 25, with_names=False) == []
    assert sorted(compared_pairs(5, 25, with_names=True)) == list(permutations(range(5), 2))


def test_a_large_report_compares_neighbours_both_ends_and_few_other_pairs():
    always = [*pairwise(range(4)), (0, 3)]
    assert compared_pairs(4, 1300, with_names=True) == always
    found = compared_pairs(4, 2700, with_names=False)
    assert found == [*always, (1, 3), (0, 2)]


def test_a_published_explorer_holds_no_local_path_or_credential(crawl, serve, tmp_path):
    def published_explorer(address, folder):
        crawl.graph(address, version="1.0")
        crawl.ok("publish", "--base-url", address, "--output", folder)
        (explorer,) = Path(folder).glob("*/explorer.html")
        return explorer.read_text()

    site = model.write_site({"a.cpp": ["a.h"], "a.h": []}, prefix="1.0/")
    assert "secret" not in published_explorer(write_files(tmp_path / "secret/lib", site), "local")
    server = serve(site)
    explorer = published_explorer(server.url.replace("//", "//me:secret@"), "served")
    assert "secret" not in explorer and server.url in explorer
