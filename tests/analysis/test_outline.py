"""What a diff says: one entry a cause, the worst first, each with its remedy."""

import random

from msgspec.structs import replace

import crawler
from crawler.analysis.compare.diff import Comparison
from crawler.analysis.compare.matching import find_moves
from crawler.cpp.library import read_names
from crawler.model.reasons import Reason
from crawler.render.outline import outline, outlines_by_folder
from tests.support import named
from tests.support.answers import graph_of


def including(*names):
    return "".join(f'#include "{name}"\n' for name in names)


def compared(old, new):
    graphs = named.graph_of(old), named.graph_of(new, "2")
    return Comparison(*graphs, names=(read_names(old), read_names(new)))


def breaking(old, new):
    """Each entry as its lines."""
    sections = outline(compared(old, new).under()).sections
    entries = (e for section in sections if section.group == "breaks" for e in section.entries)
    return [[e.line.filled(), *(line.filled() for line in e.details), *e.fix] for e in entries]


def test_one_edit_is_one_entry_and_a_deletion_comes_first():
    rest = {"aid.h": including("low.h") + "struct Aid {};", "low.h": "struct Low {};"}
    old = rest | {"core.h": including("aid.h") + "void zapAll(); void zapOne();"}
    said = outline(compared(old, rest | {"core.h": ""}).under())
    assert said.headline == "2 declarations removed, 1 include dropped from public headers"
    assert [(s.count, len(s.entries)) for s in said.sections[:2]] == [(2, 2), (1, 1)]
    assert said.sections[1].entries[0].fix == ("#include <aid.h>",)


def test_a_header_that_perhaps_loses_a_name_is_named_too():
    old = {"event.h": "struct Event {};", "motion.h": including("event.h")}
    old["all.h"] = including("motion.h", "help.inl")
    (entry,) = breaking(old, old | {"motion.h": ""})
    assert "Event: no longer provided by motion.h, and perhaps by all.h" in entry


def test_a_lost_forward_declaration_is_no_lost_class():
    old = {"a.h": "class Thing;", "thing.h": "class Thing {};"}
    assert breaking(old, old | {"a.h": ""}) == [
        ["Thing: no longer forward-declared by a.h; now in thing.h", "#include <thing.h>"]
    ]


def test_an_include_whose_target_still_arrives_is_not_blamed():
    old = graph_of({"a.h": ["b.h", "c.h"], "b.h": ["c.h"], "c.h": ["d.h"]})
    new = graph_of({"a.h": ["b.h"], "b.h": ["c.h"], "d.h": []}, "2")
    assert [each.include for each in crawler.diff(old, new).no_longer_brings_in] == [("c.h", "d.h")]


def test_a_module_unit_is_never_offered_as_an_include():
    (entry,) = breaking({"a.h": "struct Thing {};"}, {"a.h": "", "m.cppm": "struct Thing {};"})
    assert not any("cppm" in line for line in entry)


def test_a_removed_header_names_its_successor_and_an_alias_its_target():
    stays = {"new.h": "struct Fresh {};"}
    old = stays | {"old.h": '#warning "old.h is deprecated, use new.h"\n'}
    assert breaking(old, stays)[0][1:] == [
        "its last release said: old.h is deprecated, use new.h",
        "#include <new.h>",
    ]
    renamed = {"a.h": "struct Fresh {};", "compat.h": including("a.h") + "using Stale = Fresh;"}
    _, entry = breaking({"a.h": "struct Stale {};"}, renamed)
    assert entry == [
        "Stale: no longer provided by a.h; now in compat.h",
        "either apply the fix, or write Fresh in place of Stale",
        "#include <compat.h>",
    ]


def test_public_headers_are_counted_apart_from_examples():
    old = {"include/a.h": "", "src/a.cpp": ""}
    new = old | {"include/b.h": ""} | {f"examples/e{n}.cpp": "" for n in range(9)}
    headline = outline(compared(old, new).under()).headline
    assert headline == "1 public header added, 9 other files added"


def test_a_header_that_left_with_its_whole_folder_is_no_certain_removal():
    old = {"include/a.h": "", "include/b.h": "", "include/net/tcp.h": "", "include/net/udp.h": ""}
    changes = compared(old, {"include/a.h": ""}).under()
    assert changes.files_removed == ("include/b.h",)
    assert changes.undetermined_files == ("include/net/tcp.h", "include/net/udp.h")
    moved = compared(old, {"include/a.h": "", "include/b.h": "", "include/io/tcp.h": ""}).under()
    assert "include/net/udp.h" in moved.files_removed
    assert len(compared({"include/a.h": ""}, old).under().files_added) == 3


def test_a_name_of_a_folder_that_left_is_not_called_gone():
    old = {"a.h": including("net/tcp.h"), "net/tcp.h": "struct Socket {};"}
    (entry,) = breaking(old, {"a.h": ""})
    assert entry[0].startswith("a.h no longer includes net/tcp.h") and "Socket" in entry[1]


def test_a_file_of_a_flat_list_is_given_no_folder():
    paths = ["hub/include/a.h", "hub/include/b.h", "net/include/c.h"]
    old = graph_of({name: [] for name in ("a.h", "b.h", "c.h", "legacy.h")})
    changes = crawler.diff(old, graph_of({path: [] for path in paths}, "2"))
    assert (changes.files_removed, changes.files_added) == (("legacy.h",), ())


def test_an_include_of_a_file_without_a_page_of_its_own_is_not_called_removed():
    files = {"a.h": [], "A.h": []}
    new = graph_of(files | {"n.cpp": []}, "2", unread=["n.cpp"], unknown=list(files))
    shared = (
        replace(f, reason_code=Reason.NO_OWN_PAGE) if f.path in files else f for f in new.files
    )
    changes = crawler.diff(graph_of(files | {"n.cpp": ["A.h"]}), replace(new, files=tuple(shared)))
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
    assert find_moves(graph_of(old), graph_of(new, "2")) == ()
    new["all.h"] = [*family, "RefResize2dWorkload.h"]
    assert [move.old for move in find_moves(graph_of(old), graph_of(new, "2"))] == [
        "RefResizeWorkload.h"
    ]


def test_each_folder_s_outline_is_that_of_diff_under():
    rng = random.Random(3)
    paths = [
        f"{folder}/h{n}.h" for n, folder in enumerate(["include", "include/io", "src", "x"] * 3)
    ]

    def version():
        kept = [path for path in paths if rng.random() < 0.9]
        spelled = [*(path.rpartition("/")[2] for path in kept), "hidden.inl"]
        declared = (f"struct S{rng.randrange(14)} {{}};" for _ in kept)
        return {p: including(*rng.sample(spelled, rng.randrange(2))) + next(declared) for p in kept}

    for _ in range(8):
        old = version()
        comparison = compared(old, old | dict(rng.sample(sorted(version().items()), 2)))
        for folder, said in outlines_by_folder(comparison).items():
            assert said == outline(comparison.under(folder))
