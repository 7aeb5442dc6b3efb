"""Which names are releases, and how versions are ordered."""

import pytest

import crawler
from tests.support import model
from tests.support.answers import graph_of
from tests.support.doxygen import write_files

RELEASES = """24.02 1 v3 2.x 1.2.x v1.0.0 en/v1.0 1.0/html armnn-24.02 release-1_2 releases/5
r2019-3 r2019-3/html 1.0rc1 1.0.0-beta.2 1.0-preview2 1.1.1w 1.0.post1 2.0+build5 1.2-lts
2024-01-15 20240115 boost_1_84_0 tags/v2.1 log4cxx-1.2 jasper-1.2 v1_2 qt5.15"""
OTHERS = """pr-123 PR123 pr/123 pull/12 mr-7 preview-2 previews/123 pr-preview/pr-5 issue-42
build-1234 feature/1.2 feature/add-2.0 fix-1.2 123-fix-crash 2.0-pr-123 1a2b3c4 1234567 abc123
nightly-2024.01.15 user-42 ticket1234 dev2 x86_64-linux main latest html"""


def oldest_first(project_numbers):
    """Sort versions, given as a dict of their project numbers, as `history` does."""
    names = sorted(project_numbers)
    graphs = [graph_of({"a.h": []}, n, project_number=project_numbers[n]) for n in names]
    return [row.version for row in crawler.history(graphs, "a.h").rows]


def is_release(name):
    """Any other name may move, so a diff of it with itself is titled "before" and "now"."""
    graph = graph_of({}, name)
    return crawler.diff(graph, graph).titles == (name, name)


def crawl_versions(crawl, folder, names, project_number=""):
    site = model.listings_site({"a.h": '#include "b.h"', "b.h": ""})
    title = f'<body><div id="projectname">Lib<span id="projectnumber">{project_number}</span></div>'
    site["files.html"] = site["files.html"].replace(b"<body>", title.encode())
    for name in names:
        write_files(folder / name, site)
        crawl.graph(folder, version=name)


@pytest.mark.parametrize(("names", "verdict"), [(RELEASES, True), (OTHERS, False)])
def test_only_real_release_names_are_releases(names, verdict):
    assert [name for name in names.split() if is_release(name) != verdict] == []


def test_only_an_alias_sorts_by_its_project_number():
    numbers = {"pr-9": "3.0", "1.0": "1.0", "stable": "2.0", "2.0": "2.0", "latest": "2.1"}
    assert oldest_first(numbers) == list(numbers)


def test_prune_keeps_the_newest_release_whatever_else_is_cached(crawl, tmp_path):
    crawl_versions(crawl, tmp_path / "site", ["1.0", "1.5", "pr-123"], project_number="2.0")
    assert crawl.ok("top", "--json").json["version"] == "1.5"
    crawl_versions(crawl, tmp_path / "site", ["latest"], project_number="2.0")
    crawl.ok("cache", "prune", "--keep", 1)
    kept = crawl.ok("cache", "list", "--json").json["versions"]
    assert [version["name"] for version in kept] == ["1.5", "latest"]


@pytest.mark.parametrize("below", ["reference", "cpp/html", "c++"])
def test_a_build_in_a_subfolder_sorts_by_its_release(crawl, tmp_path, below):
    names = [f"{name}/{below}" for name in ("master", "2.4rc1", "2.4", "2.4.1", "2.10")]
    assert oldest_first(dict.fromkeys(names)) == names
    crawl_versions(crawl, tmp_path / "site", names)
    in_range = crawl.ok("export", "--version", "2.4..2.4.1").json["versions"]
    assert [version["name"] for version in in_range] == names[2:4]


@pytest.mark.parametrize("prefix", ["", "v", "release-", "lib-v"])
def test_a_pre_release_stands_just_before_its_release(prefix):
    names = [prefix + name for name in ("1.9", "1.10", "1.11-rc1", "1.11", "2.0", "2.2beta", "2.2")]
    assert oldest_first(dict.fromkeys([*names, "."])) == [*names, "."]
