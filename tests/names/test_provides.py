"""What includes provide: surely, perhaps, or not."""

import pytest
from msgspec.structs import replace

from tests.support.named import diff_of, graph_of, names_of, providers_of

FEATURE = '#ifdef LIB_HAVE_MPI\n#include "mpio.h"\n#endif'


def providers_in(texts):
    return providers_of(graph_of(texts), names_of(texts))


def verdict(providers, name, **options):
    """Whether a.h provides `name`: "sure", "no", or the kind of the doubt."""
    found = providers.through(["a.h"]).find(name, **options)
    return found.doubt.kind if found.doubt else found.answer


@pytest.mark.parametrize(
    ("a", "b", "name", "expected"),
    [
        ('#include "b.h"', "int x;", "x", "sure"),
        ("", "int x;", "x", "no"),
        ('#ifdef _WIN32\n#include "b.h"\n#endif', "int x;", "x", "conditional"),
        ('#define ON 1\n#if ON\n#include "b.h"\n#endif', "int x;", "x", "sure"),
        ("#ifdef OPTION\nint x;\n#endif", "", "x", "declared_if"),
        ('#include "b.h"', '#include "hidden.h"', "x", "unlisted"),
        ('#ifdef _WIN32\n#include "hidden.h"\n#endif', "", "x", "unlisted"),
        ('#ifdef OPTION\n#include "users_own.h"\n#endif', "", "x", "no"),
        (f'#include "b.h"\n{FEATURE}', "", "x", "unlisted"),
        (f'#include "b.h"\n{FEATURE}', "#define LIB_HAVE_ZLIB 1", "x", "no"),
        ('#ifdef HAVE_CONFIG_H\n#include "config.h"\n#endif', "", "x", "no"),
        (
            '#if defined(__LIB_BUILD) && defined(__ANDROID__)\n#include "lf.h"\n#endif',
            "",
            "x",
            "no",
        ),
        ('#ifdef OPTION\n#include "lib_hook.h"\n#endif', "", "lib::x", "no"),
        ("DECLARE(x);", "", "x_new", "unparsed"),
        ('#include "b.h"\n#undef X', "#define X", "X", "undefined"),
        ("#include <stdint.h>", "", "uint8_t", "foreign"),
        ("#include <fmt/format.h>", "", "fmt::format", "foreign"),
        ("#include <time.h>\n#include <fmt/format.h>", "", "time_left", "no"),
        ("namespace n { inline namespace v { int x; } }", "", "n::v::x", "sure"),
        ("namespace now { int x; } namespace was = now;", "", "was::x", "sure"),
        ("namespace now { int x; }", "namespace was = now;", "was::x", "no"),
        ("namespace n { int x; } namespace m { using namespace n; }", "", "m::x", "sure"),
        ("namespace n { int x; } using namespace n;", "", "x", "sure"),
        ("#define old_name new_name", "", "n::old_name", "sure"),
    ],
)
def test_whether_a_header_provides_a_name(a, b, name, expected):
    assert verdict(providers_in({"a.h": a, "b.h": b}), name) == expected


@pytest.mark.parametrize(("before", "expected"), [("", "sure"), ("#define INSIDE\n", "no")])
def test_an_includer_may_skip_a_headers_detour(before, expected):
    texts = {
        "a.h": f'{before}#include "tree.h"',
        "tree.h": '#ifndef INSIDE\n#include "parser.h"\n#else\nint tree;\n#endif',
        "parser.h": '#define INSIDE\n#include "tree.h"\nint parser;',
    }
    providers = providers_in(texts)
    assert (verdict(providers, "tree"), verdict(providers, "parser")) == ("sure", expected)
    assert providers.through(["tree.h"]).find("parser").answer == "sure"


@pytest.mark.parametrize(
    ("a", "expected"),
    [
        ("struct S;", "no"),
        ('struct S;\n#include "b.h"', "sure"),
        ("typedef struct S S;", "no"),
        ('typedef struct S S;\n#include "b.h"', "sure"),
        ("struct T; using S = T;", "no"),
        ("struct T; using S = T*;", "sure"),
        ("enum class S : int;", "sure"),
        ("template <class T> struct S; template <> struct S<int> {};", "specialised"),
    ],
)
def test_whether_a_header_provides_a_definition(a, expected):
    providers = providers_in({"a.h": a, "b.h": "struct S {};"})
    assert (verdict(providers, "S"), verdict(providers, "S", defined=True)) == ("sure", expected)


@pytest.mark.parametrize(
    "a", ["struct A { struct S *member; };", "struct S *make(void);", "void f(const class S&);"]
)
def test_a_class_named_with_its_key_may_be_declared_but_is_not_defined(a):
    providers = providers_in({"a.h": a, "b.h": "struct S {};"})
    assert (verdict(providers, "S"), verdict(providers, "S", defined=True)) == ("elaborated", "no")


def test_what_the_site_leaves_open_is_never_a_no():
    texts = {"a.h": "", "b.h": "int x;"}
    graph, names = graph_of(texts), names_of(texts)
    (include,) = graph_of(texts | {"a.h": '#include "b.h"'}).includes
    possible = replace(graph, includes=(replace(include, certainty="possible", line=None),))
    unknown = replace(graph, files=(replace(graph.files[0], status="unknown"), graph.files[1]))
    assert verdict(providers_of(possible, names), "x") == "possible"
    assert verdict(providers_of(unknown, names), "x") == "unsettled"
    assert verdict(providers_of(graph, None), "x") == "no_listing"


@pytest.mark.parametrize(("test", "expected"), [("defined(CONFIG)", "no"), ("1", "unsettled")])
def test_an_include_of_the_users_own_configuration_hides_nothing(test, expected):
    graph = graph_of({"a.h": ""})
    computed = replace(graph.files[0], status="partial", reason_code="computed")
    names = names_of({"a.h": f"#if {test}\n#include CONFIG\n#endif"})
    assert verdict(providers_of(replace(graph, files=(computed,)), names), "x") == expected


def test_externals_count_under_any_condition():
    texts = {"a.h": '#include <map>\n#if _X\n#include "b.h"\n#endif', "b.h": "#include <set>"}
    provided = providers_in(texts).through(["a.h"])
    assert list(provided.possible_externals) == ["map", "set"]


def test_a_name_that_moved_to_a_source_file_is_gone():
    old = {"a.h": "int x, y;", "b.h": "", "a.cpp": ""}
    lost = diff_of(old, {"a.h": "", "b.h": "int x;", "a.cpp": "int y;"}).breaks.names
    assert [(each.name, each.kind) for each in lost] == [("x", "not_included"), ("y", "removed")]


def test_the_best_header_to_offer_is_public_current_whole_and_small():
    texts = {
        "include/detail/x.h": "int x;",
        "include/all.h": '#include "small.h"\n#include "detail/type.h"',
        "include/detail/type.h": "struct Type {};",
        "include/old.h": '#warning deprecated\n#include "detail/x.h"',
        "include/part.h": '#include "detail/x.h"\nType make();',
        "include/refuses.h": '#include "detail/x.h"\n#ifndef INSIDE\n#error no\n#endif',
        "include/small.h": '#include "detail/x.h"',
        "x.cpp": '#include "small.h"',
    }
    offered = [path.removeprefix("include/") for path in providers_in(texts).offering("x")]
    assert offered == ["small.h", "all.h", "detail/x.h", "part.h", "old.h"]


@pytest.mark.parametrize(
    ("public", "others"),
    [
        ("include/l/a.h", "include/l/detail/b.h include/l/a-inl.h src/c.h tests/include/d.h"),
        ("l/a.h b.hpp", "src/c.h l/internal/d.h README.md a.cpp"),
        ("src/a.h", "src/a.c"),
        ("/home/test/include/a.h", "/home/test/src/b.h"),
        ("Eigen/Dense", "Eigen/src/Core/Matrix.h LICENSE"),
    ],
)
def test_which_headers_are_public(public, others):
    paths = f"{public} {others}".split()
    changes = diff_of(dict.fromkeys(paths, ""), dict.fromkeys(paths, "#warning deprecated"))
    assert {each.header for each in changes.breaks.headers if each.public} == set(public.split())
