"""No `breaks` without strong evidence, and no pass for what was not checked. g++ is the judge."""

from pathlib import Path

import pytest

from tests.support.doxygen import write_files
from tests.support.two_releases import TwoReleases

POINT = "namespace geo { struct Point { int x; }; template <class T> struct Traits; }"
BOTH = {
    "geo/point.h": POINT,
    "geo/ops.h": '#include "point.h"\nnamespace geo { Point operator+(Point, Point);\n'
    "template <> struct Traits<Point> { enum { size = 1 }; }; }",
    "geo/units.h": 'namespace geo { int operator""_mm(unsigned long long); }',
    "geo/stroke.h": "namespace geo { struct Stroke {}; }",
    "geo/Brush": '#include "brush.h"',
    "geo/Everything": '#include "brush.h"',
    "geo/forward.tcc": '#include "stroke.h"',
}
CHANGES = {
    "geo/math.h": ('#include "ops.h"\n#include "units.h"', '#include "point.h"'),
    "geo/brush.h": ('#include "stroke.h"', ""),
    "geo/net.h": ("typedef unsigned socklen_t;", "#include <sys/socket.h>"),
    "geo/time.h": ("typedef long suseconds_t;", ""),
    "geo/own.h": ("#include <stdio.h>\nint geo_open(); struct Pen {};", "#include <stdio.h>"),
    "geo/split.h": ("namespace geo { struct Half {}; }", "#include <Numerics.h>"),
    "geo/colour.h": ("namespace colour { enum { red }; }", "struct colour { enum { red }; };"),
    "geo/near.h": (
        "namespace geo { namespace impl { struct Ray {}; } int length(impl::Ray); }",
        "namespace geo { namespace impl { struct Ray {}; int length(Ray); } }",
    ),
    "geo/found.h": (
        "namespace geo { struct Arc {}; int radius(Arc); }",
        "namespace geo { struct Arc {}; }",
    ),
    "geo/borrowed.h": ("#include <Numerics.h>\nnamespace geo { using num::Real; }", ""),
    "geo/c.h": ("int geo_close(int); typedef int geo_id;", ""),
    "geo/compiler.h": ("#define __SIZEOF_INT__ 4", ""),
    "geo/option.h": (BOTH["geo/stroke.h"], '#ifdef COMPAT\n#include "forward.tcc"\n#endif'),
    "geo/loud.h": ("", '#pragma message("loud.h is deprecated")'),
    "geo/version.h": ("#define GEO_MAJOR 1", "#define GEO_MAJOR 2"),
    "geo/uses_hidden.h": ('#include "hidden.h"', '#include "hidden.h"'),
}
ONLY_OLD = {
    "geo/csv.h": "namespace geo { struct Csv {}; }",
    "geo/config.h": "#define GEO_CONFIGURED 1",
    "geo/gone.h": "namespace geo { struct Gone {}; }",
    "geo/hidden.h": "namespace geo { struct Hidden {}; }",
    "geo/plugins/gl.h": "namespace geo { struct Gl {}; }",
    "geo/plugins/vk.h": "namespace geo { struct Vk {}; }",
}
ONLY_NEW = {"geo/io/csv.h": ONLY_OLD["geo/csv.h"]}
NUMERICS = "#pragma once\nnamespace geo { struct Half {}; }\nnamespace num { struct Real {}; }\n"
ELSEWHERE = {
    "Numerics.h": NUMERICS,
    "Everything": "#include <geo/Everything>\n",
    "config.h": "",
    "csv.h": "#include <geo/io/csv.h>\n",
    "shims.h": "namespace geo { template <class T> int radius(T); }\n",
    **{path: ONLY_OLD[path] for path in ONLY_OLD if "hidden" in path or "plugins" in path},
    "hidden.h": "",
}

# The program, whether it compiles with the new version, and its verdict and kind.
PROGRAMS = {
    "a stand-in that a system header replaced": (
        "#include <geo/net.h>\nsocklen_t size;",
        True,
        "at_risk name_removed",
    ),
    "a stand-in for what the user's own include has": (
        "#include <geo/time.h>\n#include <sys/select.h>\nsuseconds_t now;",
        True,
        "at_risk name_removed",
    ),
    "the library's prefix beside a system header": (
        "#include <geo/own.h>\nint file = geo_open();",
        False,
        "breaks name_removed",
    ),
    "a class that stood beside the same system header": (
        "#include <geo/own.h>\nPen pen;",
        False,
        "breaks name_removed",
    ),
    "a part that became a library of its own": (
        "#include <geo/split.h>\ngeo::Half half;",
        True,
        "at_risk name_removed",
    ),
    "a namespace that became a class": (
        "#include <geo/colour.h>\nint c = colour::red;",
        True,
        "",
    ),
    "a function that moved to its argument's namespace": (
        "#include <geo/near.h>\nusing namespace geo;\nint n = length(impl::Ray{});",
        True,
        "at_risk name_removed",
    ),
    "a function that only its argument's namespace gave": (
        "#include <geo/found.h>\nint n = radius(geo::Arc{});",
        False,
        "at_risk name_removed",
    ),
    "a name that the user's generated header may supply": (
        '#include <geo/found.h>\n#include "shims.h"\nint n = geo::radius(geo::Arc{});',
        True,
        "at_risk name_removed",
    ),
    "a name that was borrowed from a namespace in use": (
        "#include <Numerics.h>\n#include <geo/borrowed.h>\n"
        "using namespace geo;\nusing namespace num;\nReal real;",
        True,
        "at_risk name_not_included at_risk name_removed",
    ),
    "an operator": (
        "#include <geo/math.h>\ngeo::Point twice(geo::Point p) { return p + p; }",
        False,
        "at_risk name_not_included at_risk name_not_included",
    ),
    "a specialisation": (
        "#include <geo/math.h>\nint size = geo::Traits<geo::Point>::size;",
        False,
        "at_risk name_not_included",
    ),
    "a literal's suffix": (
        "#include <geo/math.h>\nusing namespace geo;\nint width = 5_mm;",
        False,
        "at_risk name_not_included",
    ),
    "no sign of either": ("#include <geo/math.h>\nint sum = 1 + 2; // Point", True, ""),
    "a header that __has_include no longer finds": (
        "#if __has_include(<geo/csv.h>)\n#include <geo/csv.h>\n#endif",
        True,
        "at_risk header_moved",
    ),
    "an #error for a later version": (
        "#include <geo/version.h>\n#if GEO_MAJOR > 1\n#error too new\n#endif",
        False,
        "at_risk error_reached",
    ),
    "a removed header": ("#include <geo/gone.h>", False, "breaks header_removed"),
    "a header that only left the site": (
        "#include <geo/hidden.h>",
        True,
        "cannot_tell header_removed",
    ),
    "a header that left with its whole folder": (
        "#include <geo/plugins/gl.h>",
        True,
        "cannot_tell header_removed",
    ),
    "a config.h that the build may generate": (
        '#include "config.h"',
        True,
        "at_risk header_removed",
    ),
    "a header without an extension": (
        "#include <geo/Brush>\ngeo::Stroke stroke;",
        False,
        "cannot_tell header_unlisted",
    ),
    "an unknown header that gives the library's names": (
        "#include <geo/point.h>\n#include <Everything>\ngeo::Stroke stroke;",
        False,
        "cannot_tell header_unlisted",
    ),
    "a name that an unlisted header may bring in": (
        "#include <geo/brush.h>\n#include <geo/forward.tcc>\ngeo::Stroke stroke;",
        True,
        "cannot_tell header_unlisted cannot_tell name_not_included",
    ),
    "a call in C": (
        "#include <geo/c.h>\nint f() { return geo_close(1); }",
        False,
        "breaks name_removed",
    ),
    "a variable in C": ("#include <geo/c.h>\ngeo_id id;", False, "breaks name_removed"),
    "a C++ branch in C": (
        "#include <geo/c.h>\n#ifdef __cplusplus\ngeo_id id;\n#endif",
        True,
        "at_risk name_removed",
    ),
    "a macro that the compiler has": (
        "#include <geo/compiler.h>\nint size = __SIZEOF_INT__;",
        True,
        "at_risk name_removed",
    ),
    "an option that turns on an unlisted include": (
        "#define COMPAT\n#include <geo/option.h>\ngeo::Stroke stroke;",
        True,
        "cannot_tell name_not_included",
    ),
    "a header that sank into a folder on the include path": (
        "#include <csv.h>",
        True,
        "at_risk header_moved",
    ),
    "a note": ("#include <geo/loud.h>", True, "at_risk header_deprecated"),
}
PATHS = {
    case: f"app/p{number}.{'c' if case.endswith(' in C') else 'cpp'}"
    for number, case in enumerate(PROGRAMS)
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    old, new = ({path: texts[side] for path, texts in CHANGES.items()} for side in (0, 1))
    home = tmp_path_factory.mktemp("geo")
    return TwoReleases.of(home, BOTH | old | ONLY_OLD, BOTH | new | ONLY_NEW, ELSEWHERE)


def test_each_program_gets_its_verdict(library, crawl):
    write_files(Path(), {PATHS[case]: f"{text}\n" for case, (text, *_) in PROGRAMS.items()})
    findings = crawl("upgrade", 1, 2, "app", "--json", *library.flags).json["findings"]
    refused = library.refused("2", list(PATHS.values()))
    found = {
        case: (
            path not in refused,
            " ".join(
                f"{each['verdict']} {each['kind']}" for each in findings if each["file"] == path
            ),
        )
        for case, path in PATHS.items()
    }
    assert found == {case: tuple(expected) for case, (_, *expected) in PROGRAMS.items()}


def test_a_call_that_only_its_argument_resolves_says_so(library, crawl):
    Path("main.cpp").write_text(PROGRAMS["a function that only its argument's namespace gave"][0])
    assert (
        "through the type of an argument" in crawl("upgrade", 1, 2, "main.cpp", *library.flags).out
    )


def test_code_with_no_listed_header_is_not_passed(library, crawl):
    Path("main.cpp").write_text("#include <Everything>\nauto stroke = make_stroke();\n")
    assert crawl("upgrade", 1, 2, "main.cpp", *library.flags).code == 3


def test_a_note_is_not_said_to_fail_a_build(library, crawl):
    Path("main.cpp").write_text("#include <geo/loud.h>\n")
    assert "fails no build" in crawl("upgrade", 1, 2, "main.cpp", *library.flags).out


def test_a_header_that_became_public_is_not_said_to_work_with_the_old_version(crawl, tmp_path):
    kept, text = {"geo/point.h": POINT}, "namespace geo { struct Disk {}; }"
    old, new = kept | {"../src/geo/disk.h": text}, kept | {"geo/disk.h": text}
    library = TwoReleases.of(tmp_path, old, new)
    Path("main.cpp").write_text("#include <disk.h>\ngeo::Disk disk;\n")
    (finding,) = crawl("upgrade", 1, 2, "main.cpp", "--json", *library.flags).json["findings"]
    assert finding["fix"] == {
        "include": "geo/disk.h",
        "replaces": "disk.h",
        "works_with_old": False,
    }
