"""What a diff says: one entry a cause, the worst first, each with its remedy."""

from itertools import count
from pathlib import Path

import pytest

import crawler
from tests.support.answers import graph_of
from tests.support.doxygen import write_files
from tests.support.model import listings_site
from tests.support.named import diff_of, sections_of


def including(*names):
    return "".join(f'#include "{name}"\n' for name in names)


@pytest.fixture
def printed(crawl):
    """What `diff -v` prints for the sites of two versions."""
    numbers = count()

    def run(old, new):
        home = Path(f"sites-{next(numbers)}")
        write_files(home / "old", listings_site(old))
        write_files(home / "new", listings_site(new))
        return crawl.ok("diff", home / "old", home / "new", "-v").out

    return run


def headline(text):
    return text.splitlines()[0].removeprefix("old -> new: ")


def breaking(text):
    """The entries of the sections about what may break users, each as its lines."""
    headings = (
        "Declarations",
        "Public headers removed",
        "Public names to",
        "Includes dropped from p",
    )
    sections = sections_of(text).items()
    return [entry for title, entries in sections if title.startswith(headings) for entry in entries]


def test_one_edit_is_one_entry_and_a_deletion_comes_first(printed):
    rest = {"aid.h": including("low.h") + "struct Aid {};", "low.h": "struct Low {};"}
    old = rest | {"core.h": including("aid.h") + "void zapAll(); void zapOne();"}
    said = printed(old, rest | {"core.h": ""})
    assert headline(said) == "2 declarations removed, 1 include dropped from public headers"
    first, second, *_ = sections_of(said).items()
    assert (first[0], len(first[1])) == ("Declarations removed (2)", 2)
    heading, (entry,) = second
    assert heading == "Includes dropped from public headers (1)"
    assert [line for line in entry if line.startswith("Fix")] == ["Fix: #include <aid.h>"]


def test_a_header_that_perhaps_loses_a_name_is_named_too(printed):
    old = {"event.h": "struct Event {};", "motion.h": including("event.h")}
    old["all.h"] = including("motion.h", "help.inl")
    (entry,) = breaking(printed(old, old | {"motion.h": ""}))
    assert "Event: no longer provided by motion.h, and perhaps by all.h" in entry


def test_what_only_a_private_header_loses_is_no_break(printed):
    old = {"include/a.h": "", "src/aid.h": "struct Aid {};", "src/impl.h": including("aid.h")}
    said = printed(old, old | {"src/impl.h": ""})
    (entry,) = sections_of(said)["Includes dropped from other headers (1)"]
    assert entry[0].startswith("src/impl.h no longer includes src/aid.h") and not breaking(said)


def test_a_lost_forward_declaration_is_no_lost_class(printed):
    old = {"a.h": "class Thing;", "thing.h": "class Thing {};"}
    assert breaking(printed(old, old | {"a.h": ""})) == [
        ["Thing: no longer forward-declared by a.h; now in thing.h", "Fix: #include <thing.h>"]
    ]


def test_an_include_whose_target_still_arrives_is_not_blamed():
    old = graph_of({"a.h": ["b.h", "c.h"], "b.h": ["c.h"], "c.h": ["d.h"]})
    new = graph_of({"a.h": ["b.h"], "b.h": ["c.h"], "d.h": []}, "2")
    assert [each.include for each in crawler.diff(old, new).no_longer_brings_in] == [("c.h", "d.h")]


def test_a_module_unit_is_never_offered_as_an_include(printed):
    (entry,) = breaking(
        printed({"a.h": "struct Thing {};"}, {"a.h": "", "m.cppm": "struct Thing {};"})
    )
    assert not any("cppm" in line for line in entry)


def test_a_removed_header_names_its_successor_and_an_alias_its_target(printed):
    stays = {"new.h": "struct Fresh {};"}
    old = stays | {"old.h": '#warning "old.h is deprecated, use new.h"\n'}
    assert breaking(printed(old, stays))[0][1:] == [
        "its last release said: old.h is deprecated, use new.h",
        "Fix: #include <new.h>",
    ]
    renamed = {"a.h": "struct Fresh {};", "compat.h": including("a.h") + "using Stale = Fresh;"}
    _, entry = breaking(printed({"a.h": "struct Stale {};"}, renamed))
    assert entry == [
        "Stale: no longer provided by a.h; now in compat.h",
        "either apply the fix, or write Fresh in place of Stale",
        "Fix: #include <compat.h>",
    ]


def test_public_headers_are_counted_apart_from_examples(printed):
    old = {"include/a.h": "", "src/a.cpp": ""}
    new = old | {"include/b.h": ""} | {f"examples/e{n}.cpp": "" for n in range(9)}
    assert headline(printed(old, new)) == "1 public header added, 9 other files added"


def test_a_header_that_left_with_its_whole_folder_is_no_certain_removal():
    old = {"include/a.h": "", "include/b.h": "", "include/net/tcp.h": "", "include/net/udp.h": ""}
    changes = diff_of(old, {"include/a.h": ""})
    assert changes.files_removed == ("include/b.h",)
    assert changes.undetermined_files == ("include/net/tcp.h", "include/net/udp.h")
    moved = diff_of(old, {"include/a.h": "", "include/b.h": "", "include/io/tcp.h": ""})
    assert "include/net/udp.h" in moved.files_removed
    assert len(diff_of({"include/a.h": ""}, old).files_added) == 3


def test_a_name_of_a_folder_that_left_is_not_called_gone(printed):
    old = {"a.h": including("net/tcp.h"), "net/tcp.h": "struct Socket {};"}
    (entry,) = breaking(printed(old, {"a.h": ""}))
    assert entry[0].startswith("a.h no longer includes net/tcp.h") and "Socket" in entry[1]


def test_a_file_of_a_flat_list_is_given_no_folder():
    paths = ["hub/include/a.h", "hub/include/b.h", "net/include/c.h"]
    old = graph_of({name: [] for name in ("a.h", "b.h", "c.h", "legacy.h")})
    changes = crawler.diff(old, graph_of({path: [] for path in paths}, "2"))
    assert (changes.files_removed, changes.files_added) == (("legacy.h",), ())


def test_an_include_of_a_file_without_a_page_of_its_own_is_not_called_removed():
    files = {"a.h": [], "A.h": []}
    codes = dict.fromkeys(files, "no_own_page")
    new = graph_of(files | {"n.cpp": []}, "2", unread=["n.cpp"], unknown=files, reason_codes=codes)
    changes = crawler.diff(graph_of(files | {"n.cpp": ["A.h"]}), new)
    assert (changes.includes_removed, changes.undetermined) == ((), (("n.cpp", "A.h"),))


def test_unrelated_files_are_no_move():
    family = [f"Ref{name}Workload.h" for name in ("Add", "Mul", "Sub", "Div", "Neg")]
    old = {
        "all.h": [*family, "RefResizeWorkload.h"],
        "tf/Concat.cpp": ["tf.h", "all.h"],
        "onnx.h": [],
    }
    new = {
        "all.h": [*family, "RefPoolWorkload.h"],
        "onnx/Concat.cpp": ["onnx.h", "all.h"],
        "tf.h": [],
    }
    assert crawler.diff(graph_of(old), graph_of(new, "2")).files_moved == ()
    new["all.h"] = [*family, "RefResize2dWorkload.h"]
    assert crawler.diff(graph_of(old), graph_of(new, "2")).files_moved == (
        ("RefResizeWorkload.h", "RefResize2dWorkload.h"),
    )
