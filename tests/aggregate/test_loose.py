import json

from crawler.demo import site_files
from crawler.doxygen.stems import decode_stem
from tests.support.answers import DEMO, edges, statuses
from tests.support.doxygen import write_files
from tests.support.needs import shared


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
    write_files(tmp_path, site_files())
    graph = crawl.ok("parse", "2.0", "--output", "-").json
    assert len(edges(graph)) > 35
    assert edges(graph) <= set(map(tuple, DEMO["2.0"]["includes"]))


def test_a_title_line_above_the_map_changes_nothing(crawl, tmp_path):
    body = site_files()["2.0/store_8cpp__incl.map"]
    plain = crawl.ok("parse", write_files(tmp_path, {"store_8cpp__incl.map": body}), "--json")
    titled = write_files(tmp_path, {"store_8cpp__incl.map": b"Tidepool: store.cpp\n\n" + body})
    assert crawl.ok("parse", titled, "--json").out == plain.out


def test_a_map_whose_direction_cannot_be_told_is_refused(crawl, tmp_path):
    write_files(tmp_path, {"a00007.map": site_files()["2.0/page_8h__dep__incl.map"]})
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
