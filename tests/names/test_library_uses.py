"""The names that a library's own files use."""

import pytest

from crawler.cpp.library import read_names

LIBRARY = {
    "geo.h": """
#define GEO_BEGIN namespace geo { inline namespace v2 {
#define GEO_END }}
#define GEO_FAIL() GEO_ABORT()
#define GEO_ABORT() 0
GEO_BEGIN
struct Point { int x; };
struct Line;
int size();
namespace io { void print(); }
GEO_END
"""
}


def names_of(path, text):
    return read_names({**LIBRARY, path: text}).files[path]


@pytest.mark.parametrize("path", ["user.h", "user.cpp"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("geo::Point p;", ["geo::Point"]),
        ("geo::v2::Point p;", ["geo::Point"]),
        ("using namespace geo; void f() { io::print(); }", ["geo::io::print"]),
        ("namespace g = geo::io; void f() { g::print(); }", ["geo::io::print"]),
        ("namespace geo { struct Box { Point corner; }; }", ["geo::Point"]),
        ("GEO_BEGIN Point p; GEO_END", ["GEO_BEGIN", "GEO_END", "geo::Point"]),
        ("int n = GEO_FAIL();", ["GEO_ABORT", "GEO_FAIL"]),
        ('// geo::Point\nauto s = "geo::Point"; Point other;', []),
        ("namespace geo { int f(Other o) { return o.size() + (&o)->size(); } }", []),
        (
            "std::vector<uint8_t> v; auto n = std::string::npos;",
            ["std::string", "std::vector", "uint8_t"],
        ),
        ("void f(int time, X x) { x.remove(1); memcpy(0, 0, time); }", ["memcpy"]),
    ],
)
def test_the_names_that_a_file_uses(path, text, expected):
    assert list(names_of(path, text).uses) == expected


def test_a_use_inside_a_class_is_no_use_of_that_class():
    file = names_of("user.h", "namespace geo { struct Box { int f() { return size(); } }; }")
    assert file.uses == ("geo::size",)


def test_a_pointer_needs_no_definition():
    file = names_of("user.h", "void f(geo::Line* line); struct Box { geo::Point corner; };")
    assert (file.uses, file.needs_definition) == (("geo::Line", "geo::Point"), ("geo::Point",))


def test_one_directive_leads_to_the_next_in_a_file_with_many_namespaces():
    classes = "".join(f"namespace n{n} {{ struct A {{ void f(); }}; }}\n" for n in range(9))
    members = "".join(f"void n{n}::A::f() {{}}\n" for n in range(9))
    text = f"{members}using namespace geo; using namespace io; void g() {{ print(); }}"
    names = read_names({**LIBRARY, "many.h": classes, "user.cpp": text})
    assert "geo::io::print" in names.files["user.cpp"].uses
