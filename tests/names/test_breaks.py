"""Moved headers, and what a release takes from its users."""

import pytest

from crawler.analysis.compare.breaks import find_breaks
from crawler.analysis.compare.matching import find_moves
from crawler.analysis.symbols.provides import Providers
from crawler.cpp.library import read_declarations
from crawler.model.names import UNNAMED
from tests.support.name_judge import missing
from tests.support.named import graph_of, texts_in
from tests.support.needs import library


def compare(function, old, new, *, with_names=True):
    names = (read_declarations(old), read_declarations(new)) if with_names else (None, None)
    return function(graph_of(old, "1"), graph_of(new, "2"), names=names)


def users(header, count):
    return {f"user{n}.cpp": f'#include "{header}"' for n in range(count)}


@pytest.mark.parametrize(
    ("old", "new", "with_names", "expected"),
    [
        ({"a/x.h": ""}, {"b/x.h": ""}, False, ("b/x.h", "name")),
        ({"x.h": "int a, b;"}, {"y.h": "namespace n { int a, c; }"}, True, ("y.h", "declarations")),
        (
            {"x.h": "", **users("x.h", 3)},
            {"y.h": "", **users("y.h", 3)},
            False,
            ("y.h", "includers"),
        ),
        ({"x.h": "", **users("x.h", 1)}, {"y.h": "", **users("y.h", 1)}, False, None),
        ({"x.h": "int a, b, c;"}, {"y.h": "int a;"}, True, None),
        ({"a/util.h": "int parse();"}, {"b/util.h": "struct Socket {};"}, True, None),
        (
            {"a/x.h": "int a;"},
            {"b/x.h": "int b;", "c/x.h": "int a;"},
            True,
            ("c/x.h", "declarations"),
        ),
    ],
)
def test_pairing(old, new, with_names, expected):
    kept = {"kept.h": ""}
    moves = compare(find_moves, old | kept, new | kept, with_names=with_names)
    assert [(move.new, *move.evidence) for move in moves] == [expected] * bool(expected)


def test_a_header_renamed_with_its_classes():
    old = {
        "CpuHandle.h": "class CpuHandle {}; class ScopedCpuHandle {};",
        **users("CpuHandle.h", 2),
    }
    new = {"Handle.h": "class Handle {}; class ScopedHandle {};", **users("Handle.h", 2)}
    (move,) = compare(find_moves, old, new)
    assert move.renamed == (("CpuHandle", "Handle"), ("ScopedCpuHandle", "ScopedHandle"))


def test_headers_with_public_ones_first():
    old = dict.fromkeys(["a/gone.h", *(f"include/{n}.h" for n in ("all", "hid", "old", "x"))], "")
    new = {
        "a/kept.h": "",
        "include/all.h": '#include "hid.h"',
        "include/old.h": "#warning obsolete",
        "include/io/x.h": "",
    }
    found = compare(find_breaks, old, new).headers
    assert [(b.header, b.kind, b.public, b.to or b.message) for b in found] == [
        ("include/hid.h", "unlisted", True, None),
        ("include/old.h", "deprecated", True, "obsolete"),
        ("include/x.h", "moved", True, "include/io/x.h"),
        ("a/gone.h", "removed", False, None),
    ]
    assert not compare(find_breaks, old, new, with_names=False).names_compared


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        ('#include "b.h"', "", ("S", "not_included", "breaks", True)),
        ('#include "b.h"', "struct S;", ("S", "forward_only", "breaks", True)),
        ('#include "b.h"', "extern struct S *s;", ("S", "forward_only", "breaks", True)),
        ('#include "b.h"', '#include "hidden.h"', ("S", "not_included", "cannot_tell", True)),
        ("int x;", "", ("x", "removed", "breaks", True)),
        ("int x;", "#if _X\nint x;\n#endif", ("x", "not_included", "cannot_tell", True)),
        ("#if _X\nint x;\n#endif", "", ("x", "removed", "cannot_tell", True)),
        ("namespace detail { int x; }", "", ("detail::x", "removed", "breaks", False)),
        ("class Hidden;", "", ("Hidden", "removed", "breaks", False)),
        (
            "#if _X\nint x;\n#endif",
            "#if _Y\nint x;\n#endif",
            ("x", "not_included", "cannot_tell", True),
        ),
        ("#if _X\nint x;\n#endif", "\n#if _X\nint x;\n#endif", None),
        (
            "namespace n { int x; }",
            "struct n { static int x; };",
            ("n::x", "removed", "cannot_tell", True),
        ),
        ("struct S {};", '#include "b.h"', None),
        ("struct Old {};", '#include "b.h"\nusing Old = S;', None),
        ("#ifndef A_H\n#define A_H\n#endif", "#pragma once", None),
    ],
)
def test_names(was, now, expected):
    other = {"b.h": "struct S {};"}
    found = compare(find_breaks, {"a.h": was, **other}, {"a.h": now, **other}).names
    assert [(b.name, b.kind, b.verdict, b.public) for b in found] == [expected] * bool(expected)


@pytest.mark.slow
def test_fmt_against_the_compiler():
    """Each name that chrono.h surely provides is there, and is lost just when g++ says so."""
    header, folders = "fmt/chrono.h", [library("fmt", v) for v in ("10.2.1", "11.0.2")]
    old, new = map(texts_in, folders)
    providers = Providers(graph_of(old), read_declarations(old))
    provided = providers.through([header])
    sure = {
        found.name: found
        for path in provided.surely
        for found in providers.of(path).declarations
        if found.kind not in (*UNNAMED, "namespace") and provided.find(found.name).answer == "sure"
    }
    assert len(sure) > 400
    assert missing(folders[0], [header], sure.values()) == set()
    lost = missing(folders[1], [header], sure.values())
    reported = [b for b in compare(find_breaks, old, new).names if header in b.headers]
    breaks = {b.name for b in reported if b.verdict == "breaks" and b.kind != "forward_only"}
    breaks &= sure.keys()
    assert "fmt::join" in breaks and breaks <= lost
    assert len(breaks) >= 0.95 * len(lost)
