"""Which file an include in a listing resolves to, or else which kind of external header it is."""

import json

import pytest

import crawler
from crawler.cpp.spellings import Spellings
from tests.support import model
from tests.support.answers import graph_of
from tests.support.builds import graph_of_site

LIBRARY = {
    "include/pond/api.h": "#include <pond/core.h>\n#include <pond/png.h>\n#include <pond/time.h>",
    "include/pond/core.h": "",
    "include/pond/png.h": "",
    "include/pond/time.h": "",
    "include/pond/fmt/glue.h": "",
    "src/net/log.h": "",
    "src/disk/log.h": "",
    "src/disk/only.h": "",
}


def outcome(texts, includer, operand):
    """What becomes of one more include in `includer`."""
    graph = graph_of_site(model.listings_site(texts | {includer: f"#include {operand}"}))
    found = [(i.certainty, i.target) for i in graph.includes if i.source == includer]
    found += [(e.kind, *e.candidates) for e in graph.externals if e.source == includer]
    (only,) = found
    return " ".join(only)


@pytest.mark.parametrize(
    ("operand", "expected"),
    [
        ('"log.h"', "proven src/net/log.h"),
        ('"../disk/log.h"', "proven src/disk/log.h"),
        ('"..\\disk\\log.h"', "proven src/disk/log.h"),
        ("<disk/log.h>", "proven src/disk/log.h"),
        ('"only.h"', "proven src/disk/only.h"),
        ("<pond/core.h>", "proven include/pond/core.h"),
        ("<log.h>", "ambiguous src/disk/log.h src/net/log.h"),
        ('"../only.h"', "possible src/disk/only.h"),
        ("<png.h>", "possible include/pond/png.h"),
        ("<time.h>", "standard"),
        ("<vector>", "standard"),
        ("<sys/time.h>", "foreign"),
        ("<unistd.h>", "foreign"),
        ('"windows.h"', "foreign"),
        ("<Eigen/Core>", "foreign"),
        ("<fmt/format.h>", "foreign"),
        ("<other/core.h>", "foreign"),
        ("<fftw3.h>", "foreign"),
        ('"gtest/gtest.h"', "foreign"),
        ('"zlib.h"', "foreign"),
        ("<pond/logging/state.hpp>", "unlisted"),
        ("<pond_export.h>", "unlisted"),
        ("<disk/block.hpp>", "unlisted"),
        ('"config.h"', "unlisted"),
        ('"codec/zigzag.tcc"', "unlisted"),
        ('"../gone.h"', "unlisted"),
    ],
)
def test_a_spelling_is_resolved_as_a_compiler_would_or_classified(operand, expected):
    assert outcome(LIBRARY, "src/net/socket.h", operand) == expected


def test_a_header_that_names_itself_means_another():
    assert outcome(LIBRARY, "include/pond/png.h", "<png.h>") == "foreign"


def test_a_header_that_includes_itself_hides_nothing():
    texts = LIBRARY | {"include/pond/core.h": "#include <pond/core.h>\n#include <pond/png.h>"}
    graph = graph_of_site(model.listings_site(texts))
    assert graph.externals == () and crawler.deps(graph, "core.h", transitive=True).exact


def test_a_library_that_brackets_bare_names_may_mean_its_own():
    flat = {"inc/a.h": "#include <b.h>", "inc/b.h": "", "inc/errno.h": ""}
    assert outcome(flat, "inc/c.h", "<hidden.h>") == "unlisted"
    assert outcome(flat, "inc/c.h", "<errno.h>") == "possible inc/errno.h"
    assert outcome(flat, "inc/c.h", "<zlib.h>") == "foreign"


@pytest.mark.parametrize(
    ("test", "kind"),
    [("ifdef _MSC_VER", "foreign"), ("ifndef _WIN32", "unlisted"), ("ifdef WITH_X", "unlisted")],
)
def test_a_bare_name_that_only_one_platform_includes_is_foreign(test, kind):
    flat = {"a.h": f"#include <b.h>\n#{test}\n#include <other.h>\n#endif", "b.h": ""}
    assert [each.kind for each in graph_of_site(model.listings_site(flat)).conditional] == [kind]


def test_a_file_list_may_start_below_the_folder_that_includes_name():
    cut = {"api.h": "#include <pond/core.h>\n#include <pond/time.h>", "core.h": "", "time.h": ""}
    assert outcome(cut, "b.h", "<pond/api.h>") == "proven api.h"
    assert outcome(cut, "b.h", "<pond/hidden.h>") == "unlisted"
    assert outcome(cut, "b.h", "<sys/time.h>") == "foreign"
    assert outcome(cut, "b.h", "<other/core.h>") == "possible core.h"


@pytest.mark.parametrize(
    ("path", "spelled"),
    [
        ("lib/include/pond/io/csv.h", "pond/io/csv.h"),
        ("src/disk/log.h", "disk/log.h"),
        ("pond/core.h", "pond/core.h"),
    ],
)
def test_how_a_user_spells_a_path(path, spelled):
    assert Spellings.spelling_of(path) == spelled


@pytest.mark.parametrize("has_externals", [True, False])
def test_a_graph_of_release_0_1_is_migrated_when_it_is_read(has_externals):
    names = ["Eigen/Core", "log.h", "pond/hidden.hpp", "vector"]
    graph = graph_of(dict.fromkeys(LIBRARY, ()), unknown=["src/disk/only.h"])
    released = json.loads(graph.to_json())
    del released["externals_so_far"], released["conditional"]
    records = [{"from": "include/pond/api.h", "name": name, "versions": ["1"]} for name in names]
    released["externals"] = records if has_externals else None
    read = crawler.Graph.from_json(json.dumps(released))
    unread = [file.path for file in read.files if file.unread_externals]
    assert unread == (["src/disk/only.h"] if has_externals else sorted(LIBRARY))
    kinds = [external.kind for external in read.named_externals]
    assert kinds == ["foreign", "ambiguous", "unlisted", "standard"] * has_externals
    assert crawler.Graph.from_json(read.to_json()) == read
