import json

import pytest

from crawler.doxygen.stems import decode_stem
from tests.support import model
from tests.support.answers import DEMO, demo_site, edges, statuses
from tests.support.doxygen import write_files
from tests.support.needs import shared


@pytest.mark.slow
def test_published_samples_claim_no_more_than_is_true(crawl, real_site):
    graph = crawl.ok("parse", *sorted(shared("samples").rglob("*.map")), "--json").json
    expected = json.loads((real_site("armnn") / "expected/24.02.json").read_text())

    def base_names(pairs):
        return {tuple(path.rpartition("/")[2] for path in pair) for pair in pairs}

    assert len(edges(graph)) > 20
    assert base_names(edges(graph)) <= base_names(expected["includes"])
    assert statuses(graph)["LayerCloneBase.hpp"] == "unknown"
    assert "src/armnn/layers/BatchNormalizationLayer.cpp" in statuses(graph)
    assert graph["reaches"] and graph["externals"] is None


def test_a_folder_of_all_maps_gives_true_includes_only(crawl, tmp_path):
    write_files(tmp_path, demo_site())
    graph = crawl.ok("parse", "2.0", "--output", "-").json
    assert len(edges(graph)) > 35
    assert edges(graph) <= set(map(tuple, DEMO["2.0"]["includes"]))


def test_a_title_line_above_the_map_changes_nothing(crawl, tmp_path):
    body = demo_site()["2.0/store_8cpp__incl.map"]
    plain = crawl.ok("parse", write_files(tmp_path, {"store_8cpp__incl.map": body}), "--json")
    titled = write_files(tmp_path, {"store_8cpp__incl.map": b"Tidepool: store.cpp\n\n" + body})
    assert crawl.ok("parse", titled, "--json").out == plain.out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("host", ["", "https://example.org/docs/"])
def test_a_title_line_gives_the_version_and_the_name(crawl, tmp_path, encoding, host):
    names = ["1.0/store_8h__incl.map", "2.0/store_8h__incl.map", "2.0/page_8h__dep__incl.map"]
    site = demo_site()
    write_files(tmp_path, {name: site[name] for name in names})
    pasted = {
        f"{number}/map.txt": f"{host}{name}\r\n\r\n{site[name].decode()}".encode(encoding)
        for number, name in enumerate(names)
    }
    write_files(tmp_path, pasted)
    assert crawl.ok("parse", *pasted, "--json").out == crawl.ok("parse", *names, "--json").out


@pytest.mark.parametrize("name", ["map.txt", "util_8h__incl.map"])
@pytest.mark.parametrize("titles", [("a/util.h", "b/util.h"), ("util.h", "util.h")])
def test_maps_of_two_files_are_not_merged_for_their_name(crawl, tmp_path, name, titles):
    paths = [f"{folder}/1.0/{name}" for folder in "ab"]
    for path, title, header in zip(paths, titles, ("x.h", "y.h"), strict=True):
        body = model.write_map(title, {title: [header, "map"]}, {header}, 50, "all-boxes")
        write_files(tmp_path, {path: body})
    graph = crawl.ok("parse", *paths, paths[0], "--json").json
    assert sorted(target for _, target in edges(graph)) == ["x.h", "y.h"]
    assert len({source for source, _ in edges(graph)}) == 2


def test_a_renamed_map_is_joined_to_the_file_that_others_link(crawl, tmp_path):
    site = demo_site()
    write_files(tmp_path, {"a.txt": site["2.0/log_8h__incl.map"]})
    write_files(tmp_path, {"b.txt": site["2.0/page_8h__incl.map"]})
    graph = crawl.ok("parse", "a.txt", "b.txt", "--json").json
    assert ("src/storage/log.h", "src/storage/page.h") in edges(graph)


def test_a_file_that_is_no_include_map_is_called_that(crawl, tmp_path):
    classes = model.write_map("Store", {"Store": ["classWriter", "T"]}, {"classWriter"}, 9, "edges")
    files = {"app.js.map": "{}", "a__incl.map": "", "classStore__coll__graph.map": classes}
    write_files(tmp_path, files | {"renamed.map": classes})
    crawl("parse", "app.js.map").failed_with(1, "app.js.map is not a map")
    crawl("parse", "a__incl.map").failed_with(1, "is not a map", "empty")
    crawl("parse", "classStore__coll__graph.map").failed_with(1, "no include map")
    crawl("parse", "renamed.map").failed_with(1, "no include map")


def test_a_map_whose_direction_cannot_be_told_is_refused(crawl, tmp_path):
    write_files(tmp_path, {"a00007.map": demo_site()["2.0/page_8h__dep__incl.map"]})
    crawl("parse", "a00007.map").failed_with(1, "which way it points", "__dep__incl.map")


def test_bad_files_are_named(crawl, tmp_path):
    write_files(tmp_path, {"a_8h__incl.map": '<map id="a.h"><area id="node1"'})
    crawl("parse", "a_8h__incl.map").failed_with(1, "a_8h__incl.map", "cut short")
    crawl("parse", "nowhere__incl.map").failed_with(2, "Cannot read nowhere__incl.map")


def test_stems_decode_to_readable_names():
    assert decode_stem("_tensor_utils_8hpp") == "TensorUtils.hpp"
    assert decode_stem("d1/da1/src_2my__file_01a_09_8h") == "src/my_file a+.h"
    assert decode_stem("caf_xC3_xA9_8h") == "café.h"
    assert decode_stem("_xml_8h") == "Xml.h"
