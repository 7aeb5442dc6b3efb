"""What an include supplies, and what cutting it takes, on libraries of a few lines."""

import random

import pytest

import crawler
from crawler.analysis.costs.additions import MustAdd
from crawler.analysis.costs.cut import Cutter, cut
from crawler.cpp.library import read_names
from tests.support import answers, named

CORE = {
    "point.h": "struct Point { int x; };",
    "big.h": '#include "point.h"\n#include <vector>\nclass Big { std::vector<Point> all; };',
}


def cut_of(texts, source="user.h", target="big.h"):
    graph = named.graph_of(texts)
    externals = [
        (e.source, e.name, None if e.kind == "foreign" else e.kind) for e in graph.externals
    ]
    includes = {p: [i.target for i in graph.includes if i.source == p] for p in texts}
    lines = {path: text.count("\n") + 1 for path, text in texts.items()}
    graph = answers.graph_of(includes, externals=externals, lines=lines)
    return cut(graph, source, target, names=read_names(texts))


def user_of(code, **more):
    return CORE | {"user.h": f'#include "big.h"\n{code}', "main.cpp": '#include "user.h"\n'} | more


@pytest.mark.parametrize(
    ("code", "uses", "forward"),
    [
        ("int f();", (), ()),
        ('// Big\nconst char* s = "Big";', (), ()),
        ("void f(Big* big);", ("Big",), ("Big",)),
        ("struct User { Big big; Point* at; };", ("Big", "Point"), ("Point",)),
        ("class Big;\nvoid f(Big& big);", (), ()),
        ("#define MAKE() new Big", ("Big",), ()),
    ],
)
def test_the_names_that_a_file_uses_from_an_include(code, uses, forward):
    found = cut_of(user_of(code))
    assert (found.uses, found.forward_declarable, found.unused) == (uses, forward, not uses)


def test_a_name_that_also_comes_another_way_is_not_supplied():
    assert cut_of(user_of('#include "point.h"\nPoint origin;')).unused


def test_a_definition_uses_its_declaration():
    texts = {"big.h": "int size();", "big.cpp": '#include "big.h"\nint size() { return 1; }'}
    assert cut_of(texts, "big.cpp").uses == ("size",)


@pytest.mark.parametrize(
    "big",
    [
        '#include "point.h"\nPoint operator+(Point a, Point b);',
        '#include "point.h"\ntemplate <> struct std::hash<Point> {};',
        "template <class T> T operator-(T a, T b);",
        "#include <zlib.h>",
        '#include "generated.h"',
    ],
)
def test_what_may_be_used_without_a_known_name_is_never_unused(big):
    assert not cut_of(user_of('#include "point.h"\nPoint origin;', **{"big.h": big})).unused


def test_a_class_that_is_reached_through_a_pointer_is_never_unused():
    factory = {"make.h": "class Big;\nBig* Make();"}
    assert not cut_of(user_of('#include "make.h"\nint n = Make()->size();', **factory)).unused
    assert cut_of(user_of('#include "make.h"\nint n;', **factory)).unused


def test_a_class_that_a_trait_hands_to_templates_is_never_unused():
    trait = "class Big;\ntemplate <int> struct Of;\ntemplate <> struct Of<1> { using Type = Big; };"
    assert not cut_of(user_of(trait)).unused


def test_a_header_is_mended_before_the_files_that_include_it():
    more = {
        "shape.h": '#include "user.h"\nstruct Shape { Point at; };',
        "main.cpp": '#include "shape.h"\nPoint p;\nstd::vector<int> v;',
        "other.cpp": '#include "user.h"\nint i;',
    }
    found = cut_of(user_of("", **more))
    assert found.must_add == (
        MustAdd("main.cpp", "<vector>", ("std::vector",)),
        MustAdd("shape.h", "point.h", ("Point",)),
    )
    assert found.sources == ("main.cpp", "other.cpp")
    assert (found.saves, found.lines, found.net_saves, found.net_lines) == (4, 8, 3, 7)


def test_a_header_that_relied_on_an_earlier_include_must_add_its_own():
    found = cut_of(user_of('#include "shape.h"', **{"shape.h": "struct Shape { Point at; };"}))
    assert found.unused and found.must_add == (MustAdd("shape.h", "point.h", ("Point",), False),)


def test_the_header_to_add_is_one_that_compiles_alone():
    more = {
        "big.h": '#include "point.h"\n#include "line.h"',
        "line.h": "struct Line { Point from; };",
        "main.cpp": '#include "user.h"\nLine line;',
    }
    (added,) = cut_of(user_of("", **more)).must_add
    assert (added.file, added.include) == ("main.cpp", "big.h")


def test_cutting_an_external_header():
    more = {"main.cpp": '#include "user.h"\nstd::vector<int> v;'}
    found = cut_of(user_of("", **more), "big.h", "<vector>")
    assert (found.uses, found.saves, found.sources) == (("std::vector",), 0, ("main.cpp",))
    assert [(each.file, each.include) for each in found.must_add] == [("main.cpp", "<vector>")]


def test_without_listings_only_the_files_are_known():
    found = cut(answers.graph_of({"a.cpp": ["b.h"], "b.h": ["c.h"]}), "a.cpp", "b.h")
    assert (found.saves, found.lines, found.uses, found.must_add) == (2, None, None, None)


def test_each_cut_saves_what_top_says():
    for seed in range(20):
        rng = random.Random(seed)
        includes = answers.random_includes(rng)
        graph = answers.graph_of(includes, lines={file: rng.randint(1, 99) for file in includes})
        rows = crawler.top(graph, limit=None).includes
        expected = {(r.source, r.target): (r.saves, r.lines, r.sources) for r in rows}
        cutter = Cutter(graph)
        for edge in ((a, b) for a in includes for b in includes[a]):
            found = cutter.cut(*edge)
            assert (found.saves, found.lines, len(found.sources)) == expected.get(edge, (0, 0, 0))


@pytest.mark.parametrize(
    ("source", "target", "phrase"),
    [
        ("a.cpp", "c.h", "through a.cpp -> b.h -> c.h"),
        ("b.h", "a.cpp", "the other way round"),
        ("c.h", "d.h", "only if DEBUG"),
        ("d.h", "b.h", "no include of b.h in d.h"),
    ],
)
def test_an_include_that_is_not_there(source, target, phrase):
    graph = answers.graph_of(
        {"a.cpp": ["b.h"], "b.h": ["c.h"]}, conditional=[("c.h", "d.h", "DEBUG")]
    )
    with pytest.raises(crawler.UsageError) as raised:
        cut(graph, source, target)
    assert phrase in str(raised.value)
