"""Moved headers, and what a release takes from its users."""

import pytest

from tests.support.name_judge import missing
from tests.support.named import (
    declarations_in,
    diff_of,
    graph_of,
    names_of,
    providers_of,
    sources,
    texts_in,
)
from tests.support.needs import library


def breaks_of(old, new, *, with_names=True):
    changes = diff_of(old, new) if with_names else diff_of(old, new, names=(None, None))
    return changes.breaks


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
def test_a_removed_header_is_paired_with_the_one_that_replaces_it(old, new, with_names, expected):
    kept = {"kept.h": ""}
    (found,) = breaks_of(old | kept, new | kept, with_names=with_names).headers
    assert (found.to, *found.evidence) == (expected or (None,))


def test_the_classes_of_a_renamed_header_get_their_successors(crawl):
    old = {
        "CpuHandle.h": "class CpuHandle {}; class ScopedCpuHandle {};",
        **users("CpuHandle.h", 2),
    }
    new = {"Handle.h": "class Handle {}; class ScopedHandle {};", **users("Handle.h", 2)}
    old["all.h"], new["all.h"] = '#include "CpuHandle.h"', '#include "Handle.h"'
    app = {"main.cpp": "#include <all.h>\nCpuHandle plain;\nScopedCpuHandle scoped;\n"}
    folders = sources("old", old), sources("new", new), sources("app", app)
    findings = crawl("upgrade", *folders, "--no-compile", "--json").json["findings"]
    said = {finding["name"]: finding["message"] for finding in findings}
    assert said["CpuHandle"].endswith(" Handle seems to replace it.")
    assert said["ScopedCpuHandle"].endswith(" ScopedHandle seems to replace it.")


def test_public_headers_come_first_each_with_its_kind_of_break():
    old = dict.fromkeys(["a/gone.h", *(f"include/{n}.h" for n in ("all", "hid", "old", "x"))], "")
    new = {
        "a/kept.h": "",
        "include/all.h": '#include "hid.h"',
        "include/old.h": "#warning obsolete",
        "include/io/x.h": "",
    }
    found = breaks_of(old, new).headers
    assert [(b.header, b.kind, b.public, b.to or b.message) for b in found] == [
        ("include/hid.h", "unlisted", True, None),
        ("include/old.h", "deprecated", True, "obsolete"),
        ("include/x.h", "moved", True, "include/io/x.h"),
        ("a/gone.h", "removed", False, None),
    ]
    assert not breaks_of(old, new, with_names=False).names_compared


@pytest.mark.parametrize(
    ("old", "new", "expected"),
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
def test_a_lost_name_has_its_kind_and_verdict(old, new, expected):
    other = {"b.h": "struct S {};"}
    found = breaks_of({"a.h": old, **other}, {"a.h": new, **other}).names
    assert [(b.name, b.kind, b.verdict, b.public) for b in found] == (
        [expected] if expected else []
    )


@pytest.mark.slow
def test_fmt_against_the_compiler():
    """Each name that chrono.h surely provides is there, and is lost just when g++ says so."""
    header, folders = "fmt/chrono.h", [library("fmt", v) for v in ("10.2.1", "11.0.2")]
    old, new = map(texts_in, folders)
    names = names_of(old)
    provided = providers_of(graph_of(old), names).through([header])
    declared = declarations_in(names, provided.surely)
    sure = {name: found for name, found in declared.items() if provided.find(name).answer == "sure"}
    assert len(sure) > 400
    assert missing(folders[0], [header], sure.values()) == set()
    lost = missing(folders[1], [header], sure.values())
    reported = [b for b in breaks_of(old, new).names if header in b.headers]
    breaks = {b.name for b in reported if b.verdict == "breaks" and b.kind != "forward_only"}
    breaks &= sure.keys()
    assert "fmt::join" in breaks and breaks <= lost
    assert len(breaks) >= 0.95 * len(lost)
