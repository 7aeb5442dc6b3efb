"""Published sites, against answers that were read from their pages without using any map."""

import json

import pytest

from tests.support.answers import assert_exact, assert_honest, edges
from tests.support.commands import finish, start
from tests.support.sweeps import slow

BUILDS = {
    "libfranka": ["0.13.5", "0.14.2", "0.15.0", "0.21.1", "latest"],
    "poirot": ["1.0.0", "3.1.2"],
    "task-tracker": ["develop", "feature/add-trim-functions"],
    "iutest": ["latest/html"],
    "llzk": ["main"],
    **{name: [None] for name in ("kalman", "sabcemm", "muster", "metakit")},
}
LARGE = {"llzk", "sabcemm"}


def answer(folder, version):
    return json.loads(
        (folder / f"expected/{(version or 'root').replace('/', '_')}.json").read_text()
    )


@pytest.mark.parametrize(
    ("name", "version"), [slow(n, v) if n in LARGE else (n, v) for n in BUILDS for v in BUILDS[n]]
)
def test_every_build_is_exact(crawl, serve, real_site, name, version):
    server, expected = serve(real_site(name) / "site"), answer(real_site(name), version)
    online = crawl.fetch(server, version=version)
    assert online.code == 0, online.err
    assert_exact(online.json, expected)
    assert online.json["reaches"] == []
    assert "publishes no maps" not in online.err
    listings = len(server.asked("[-_]source", 404))  # The copies link to listings, and have none.
    assert listings <= 20
    assert len(server.asked(status=404)) - listings < 50 + len(expected["files"]) * (name == "llzk")
    assert crawl.fetch(server, "--offline", version=version).out == online.out

    maps_alone = crawl.fetch(server, "--pages", "none", version=version)
    if name in ("iutest", "sabcemm"):
        maps_alone.failed_with(1, "no include data", "Leave out --pages none")
    else:
        assert_honest(maps_alone.json, expected)
        assert len(edges(maps_alone.json)) >= 0.95 * len(expected["includes"])


@pytest.mark.slow
@pytest.mark.parametrize("version", ["21.11", "23.08", "23.11", "latest"])
def test_armnns_other_builds_are_exact(crawl, real_site, version):
    """From the folder, which is several times quicker. 24.02 goes through HTTP."""
    folder, release = real_site("armnn"), "24.02" if version == "latest" else version
    expected, has_maps = answer(folder, release), version != "21.11"
    ran = crawl.fetch(folder / "site", version=version)
    assert ran.code == 0 and ("publishes no maps" in ran.err) != has_maps, ran.err
    assert_exact(ran.json, expected)
    assert ran.json["reaches"] == [] and ran.json["versions"][0]["project_number"] == release

    maps_alone = crawl.fetch(folder / "site", "--pages", "none", version=version)
    if not has_maps:
        maps_alone.failed_with(1, "no include data", "Leave out --pages none")
    else:
        assert_honest(maps_alone.json, expected)
        assert len(edges(maps_alone.json)) >= 0.95 * len(expected["includes"])


@pytest.mark.slow
def test_a_large_build_without_maps_costs_few_404s(crawl, serve, real_site):
    server = serve(real_site("armnn") / "site")
    assert_exact(crawl.graph(server, version="22.02"), answer(real_site("armnn"), "22.02"))
    assert len(server.asked(status=404)) < 60


def test_maps_that_contradict_each_other_prove_nothing_false(crawl, real_site):
    graph = crawl.ok("parse", real_site("iutest") / "site", "--json").json
    true = answer(real_site("iutest"), "latest/html")["includes"]
    names = [{(a.split("/")[-1], b.split("/")[-1]) for a, b in e} for e in (edges(graph), true)]
    assert names[0] <= names[1] and len(names[0]) > 100


@pytest.mark.slow
def test_armnn_24_02(crawl, serve, real_site, monkeypatch):
    server, expected = serve(real_site("armnn") / "site"), answer(real_site("armnn"), "24.02")
    online = crawl.fetch(server, version="24.02")
    assert_exact(online.json, expected)
    assert (len(online.json["files"]), len(online.json["includes"])) == (1142, 4075)
    assert len(set(server.asked(r"_incl\.map$", 200))) == 1744
    assert len(server.log) == 1847

    server.log.clear()
    assert crawl.fetch(server, version="24.02").out == online.out
    assert len(server.log) <= 3

    with monkeypatch.context() as patch:
        patch.setenv("TEST_FORBIDS_ALL_CONNECTIONS", "1")
        flags = ("--base-url", server.url, "--version", "24.02", "--output", "-")
        assert finish(start("--offline", *flags)).out == online.out

    maps_alone = crawl.graph(server, "--pages", "none", version="24.02")
    assert edges(maps_alone) == edges(online.json) and len(edges(maps_alone, "possible")) == 7

    everything = crawl.graph(server, "--pages", "all", version="24.02")
    assert sorted([e["from"], e["name"]] for e in everything["externals"]) == expected["externals"]
    assert len(everything["externals"]) == 1212
    assert [f["path"] for f in everything["files"] if "notes" in f] == expected["self_includes"]


@pytest.mark.slow
def test_armnn_answers(crawl, real_site, tmp_path):
    crawl.graph(real_site("armnn") / "site", "--version", "23.11", version="24.02")

    def count(*arguments):
        return len(crawl.ok(*arguments, "--json").json["files"])

    assert count("rdeps", "include/armnn/Types.hpp") == 67
    assert count("rdeps", "include/armnn/Types.hpp", "--transitive") == 1021
    assert count("deps", "BatchNormalizationLayer.cpp") == 5
    assert count("deps", "BatchNormalizationLayer.cpp", "--transitive") == 132
    crawl("deps", "Version.hpp").failed_with(2, "5 files match")

    changes = crawl.ok("diff", "23.11", "24.02", "--json").json
    sizes = [len(changes[key]) for key in ("files_added", "includes_added", "includes_removed")]
    assert sizes == [56, 155, 10]

    rule = '[[rule]]\nname = "p"\nkind = "forbidden"\nfrom = ["include/**"]\nto = ["src/**"]\n'
    (tmp_path / "rules.toml").write_text(rule)
    checked = crawl("check", "--rules", "rules.toml", "--json")
    assert (checked.code, len(checked.json["violations"])) == (4, 8)
    assert crawl.ok("report", "--json").json["bytes"] < 1_500_000


@pytest.mark.parametrize(
    ("name", "found"),
    [
        slow("armnn", ["21.11", "22.02", "23.08", "23.11", "latest", "24.02"]),
        ("poirot", ["3.1.2"]),
        ("libfranka", ["latest"]),
        ("task-tracker", ["develop", "feature/add-trim-functions"]),
        ("iutest", ["latest/html"]),
        slow("llzk", ["main"]),
        ("kalman", ["."]),
    ],
)
def test_versions_are_found_with_nothing_but_the_url(crawl, serve, real_site, name, found):
    url = serve(real_site(name) / "site").url
    versions = crawl.ok("versions", "--base-url", url, "--json").json["versions"]
    assert [version["name"] for version in versions] == found
