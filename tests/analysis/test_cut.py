"""What an include supplies, and what cutting it takes, on libraries of a few lines."""

import random
import sys
from typing import NamedTuple

import pytest

import crawler
from crawler import cut
from tests.support import answers, named
from tests.support.named import names_of

CORE = {
    "point.h": "struct Point { int x; };",
    "big.h": '#include "point.h"\n#include <vector>\nclass Big { std::vector<Point> all; };',
}


class Addition(NamedTuple):
    file: str
    include: str
    names: tuple
    certain: bool = True


def additions(found):
    return [Addition(each.file, each.include, each.names, each.certain) for each in found.must_add]


def measured_graph(texts):
    graph = named.graph_of(texts)
    externals = [
        (e.source, e.name, None if e.kind == "foreign" else e.kind) for e in graph.externals
    ]
    includes = {p: [i.target for i in graph.includes if i.source == p] for p in texts}
    lines = {path: text.count("\n") + 1 for path, text in texts.items()}
    return answers.graph_of(includes, externals=externals, lines=lines)


def cut_of(texts, source="user.h", target="big.h"):
    return cut(measured_graph(texts), source, target, names=names_of(texts))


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


def test_a_header_gets_its_additions_before_the_files_that_include_it():
    more = {
        "shape.h": '#include "user.h"\nstruct Shape { Point at; };',
        "main.cpp": '#include "shape.h"\nPoint p;\nstd::vector<int> v;',
        "other.cpp": '#include "user.h"\nint i;',
    }
    found = cut_of(user_of("", **more))
    assert additions(found) == [
        Addition("main.cpp", "<vector>", ("std::vector",)),
        Addition("shape.h", "point.h", ("Point",)),
    ]
    assert found.sources == ("main.cpp", "other.cpp")
    assert (found.saves, found.lines, found.net_saves, found.net_lines) == (4, 8, 3, 7)


def test_a_header_that_relied_on_an_earlier_include_must_add_its_own():
    found = cut_of(user_of('#include "shape.h"', **{"shape.h": "struct Shape { Point at; };"}))
    assert found.unused
    assert additions(found) == [Addition("shape.h", "point.h", ("Point",), certain=False)]


def test_the_header_to_add_is_one_that_compiles_alone():
    more = {
        "big.h": '#include "point.h"\n#include "line.h"',
        "line.h": "struct Line { Point from; };",
        "main.cpp": '#include "user.h"\nLine line;',
    }
    (added,) = cut_of(user_of("", **more)).must_add
    assert (added.file, added.include) == ("main.cpp", "big.h")


def test_an_addition_is_the_usual_header_and_none_is_needless():
    more = {
        "big.h": '#include "fwd.h"\n#include "point.h"\n#include <algorithm>',
        "fwd.h": "struct Point;",
        "point.h": '#include "fwd.h"\nstruct Point { int x; };',
        "main.cpp": '#include "user.h"\nPoint a;\nPoint b = std::move(a);',
    }
    assert additions(cut_of(user_of("", **more))) == [
        Addition("main.cpp", "<utility>", ("std::move",), certain=False),
        Addition("main.cpp", "point.h", ("Point",)),
    ]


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
        for edge in ((a, b) for a in includes for b in includes[a]):
            found = cut(graph, *edge)
            assert (found.saves, found.lines, len(found.sources)) == expected.get(edge, (0, 0, 0))


def random_library(rng):
    """Each file declares a class, and uses some of those that it reaches."""
    includes = answers.random_includes(rng)
    graph, number = answers.graph_of(includes), {path: n for n, path in enumerate(includes)}
    texts = {}
    for path, targets in includes.items():
        reached = crawler.deps(graph, path, transitive=True).files
        members = (f"C{number[each]} m{number[each]};" for each in reached if rng.random() < 0.4)
        lines = [f'#include "{target}"' for target in targets] + [""] * rng.randrange(30)
        texts[path] = "\n".join([*lines, f"struct C{number[path]} {{", *members, "};"])
    return texts


def test_the_net_saving_is_that_of_making_the_cut_and_adding_the_includes():
    def files_read(includes):
        units = (path for path in includes if path.endswith(".cpp"))
        return sum(len(answers.naive_reach(includes, path) - {path}) for path in units)

    added = 0
    for seed in range(15):
        texts = random_library(random.Random(seed))
        graph, names = measured_graph(texts), names_of(texts)
        before = {path: set(crawler.deps(graph, path).files) for path in texts}
        for row in crawler.top(graph, limit=None).includes:
            found = cut(graph, row.source, row.target, names=names)
            after = before | {row.source: before[row.source] - {row.target}}
            for each in found.must_add:
                after[each.file] = after[each.file] | {each.include}
            assert found.net_saves == files_read(before) - files_read(after), (seed, row)
            added += len(found.must_add)
    assert added > 50


@pytest.mark.parametrize(("unit", "field"), [("lines", "net_lines"), ("files", "net_saves")])
def test_the_ranking_by_net_is_that_of_making_every_cut(unit, field):
    reordered = 0
    for seed in range(15):
        texts = random_library(random.Random(seed))
        graph, names = measured_graph(texts), names_of(texts)
        by_gross = crawler.top(graph, unit=unit, names=names, limit=None).includes
        for row in by_gross:
            made = cut(graph, row.source, row.target, names=names)
            assert (row.net_lines, row.net_saves) == (made.net_lines, made.net_saves)
            assert row.additions == len(made.must_add) and row.net_lines <= row.lines
        by_gross = tuple(row for row in by_gross if row.needs in ("nothing", "declaration"))
        expected = tuple(sorted(by_gross, key=lambda row: -getattr(row, field)))
        for limit in (2, None):
            found = crawler.top(graph, unit=unit, names=names, net=True, limit=limit).includes
            assert found == expected[:limit]
        reordered += expected != by_gross
    assert reordered


@pytest.mark.parametrize(("more", "verdict"), [("", "breaks"), ('#include "own.h"', "cannot_tell")])
def test_an_addition_is_certain_where_diff_calls_the_name_lost(more, verdict):
    old = user_of("", **{"shape.h": f'#include "user.h"\n{more}\nstruct Shape {{ Point at; }};'})
    new = old | {"user.h": ""}
    changes = crawler.diff(*map(measured_graph, (old, new)), names=(names_of(old), names_of(new)))
    breaks = (each for each in changes.breaks.names if each.name == "Point")
    assert [each.verdict for each in breaks if "shape.h" in each.headers] == [verdict]
    certain = verdict == "breaks"
    assert additions(cut_of(old)) == [Addition("shape.h", "point.h", ("Point",), certain)]


def test_an_alias_needs_the_definition_of_its_class():
    more = {
        "alias.h": "struct Point;\nusing Place = Point;",
        "main.cpp": '#include "alias.h"\n#include "point.h"\nPlace here;',
    }
    assert cut_of(CORE | more, "main.cpp", "point.h").uses == ("Point",)


def test_a_cut_that_nets_nothing_says_so_in_words(crawl, monkeypatch):
    more = {f"s{n}.cpp": '#include "user.h"\nBig big;' for n in range(2)} | {"main.cpp": ""}
    library = named.sources("library", user_of("", **more))
    assert crawl.ok("cut", "user.h", "big.h", library).out.splitlines()[2:4] == [
        "Cutting it saves nothing: after the 2 includes to add, the net is 0 lines.",
        "Standard and other external headers are not measured. Before additions, 2 sources would "
        "read 2 files fewer each, 8 lines in all:",
    ]

    def row_of_top():
        table = crawl.ok("top", library, "--by", "includes", "--unit", "lines").out
        (row,) = (line for line in table.splitlines() if "user.h" in line and "big.h" in line)
        return row

    assert "saves nothing" in row_of_top().split("\t")[-1]
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert row_of_top().lstrip().startswith("saves nothing")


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


def test_each_cut_says_what_it_needs_and_net_offers_only_those_that_can_be_made():
    texts = {
        "base.h": "class Base {};\n" + "\n" * 50,
        "shape.h": "class Shape {};\n\n",
        "idle.h": "class Idle {};\n",
        "goal.h": '#include "base.h"\n#include "shape.h"\n#include "idle.h"\n'
        "class Goal : public Base { void f(const std::shared_ptr<const Shape>& shape); };\n",
        "a.cpp": '#include "goal.h"\nGoal goal;\n',
    }
    graph, names = measured_graph(texts), names_of(texts)
    needs = {path: cut(graph, "goal.h", path, names=names).needs for path in list(texts)[:3]}
    assert needs == {"base.h": "definition", "shape.h": "declaration", "idle.h": "nothing"}
    costs = crawler.top(graph, names=names, net=True)
    assert costs.unit == "lines" and [row.target for row in costs.includes] == ["shape.h", "idle.h"]
    with pytest.raises(crawler.UsageError, match="names=load_names"):
        crawler.top(graph, net=True)


def test_a_file_is_told_to_add_an_include_only_for_a_name_that_stands_in_it():
    texts = {
        "kinds.h": "struct Layer {};\ntemplate <class T> struct KindOf;\n",
        "traits.h": "template <> struct KindOf<Layer> {};\n",
        "graph.h": '#include "kinds.h"\n#include "traits.h"\n',
        "a.cpp": '#include "graph.h"\nLayer layer;\n',
    }
    assert cut(measured_graph(texts), "graph.h", "traits.h", names=names_of(texts)).must_add == ()
