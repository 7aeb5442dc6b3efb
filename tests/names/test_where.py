"""`crawl where`."""

import pytest

from crawler import where
from tests.support import model
from tests.support.named import graph_of, names_of

TEXTS = {
    "a.h": "namespace n { class Tensor; void run(); void run(int); bool operator<(A, A); }",
    "b.h": "namespace n { inline namespace v {\nclass Tensor {}; } }\nint run;",
    "c.cpp": "int run, local;",
}


def find(name, texts=TEXTS):
    return where([(graph_of(texts), names_of(texts))], name)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Tensor", ["n::Tensor b.h:2", "n::Tensor a.h:1"]),
        ("class n::v::Tensor<float>", ["n::Tensor b.h:2", "n::Tensor a.h:1"]),
        ("run()", ["n::run a.h:1", "run b.h:3"]),
        ("::run", ["run b.h:3"]),
        ("operator <", ["n::operator< a.h:1"]),
        ("local", ["local c.cpp:1"]),
        ("ensor", []),
    ],
)
def test_a_name_is_found_however_it_is_typed(typed, expected):
    assert [f"{row.name} {row.file}:{row.line}" for row in find(typed).rows] == expected


def test_a_name_is_absent_only_where_nothing_can_hide_it():
    def answer(name, **more):
        (absence,) = find(name, TEXTS | {"d.h": more.get("text", "")}).absences
        return absence.answer, absence.doubt and absence.doubt.kind

    assert answer("Shape") == ("absent", None)
    assert answer("Shape", text='#include "hidden.h"') == ("cannot_tell", "unlisted")
    assert answer("Shape", text="namespace n { DECLARE(Shape); }") == ("cannot_tell", "unparsed")
    assert answer("n::Tensor::size") == answer("Tensor::size") == ("cannot_tell", "member")
    assert find("tensr").suggestions == ("n::Tensor",)


def test_the_command_gives_the_header_in_each_version(crawl, site):
    crawl.graph(site, "--listings", "none", version="1.0")
    unread = crawl.ok("where", "ToCsv")
    assert unread.out.startswith("Cannot tell") and "crawl --version 1.0" in unread.err

    for version in ("1.0", "2.0"):
        crawl.graph(site, version=version)
    rows = crawl.ok("where", "ToCsv", "--json").json["rows"]
    assert [(row["version"], row["name"], row["kind"], row["file"]) for row in rows] == [
        ("1.0", "tidepool::ToCsv", "function", "include/tidepool/csv.h"),
        ("2.0", "tidepool::ToCsv", "function", "include/tidepool/io/csv.h"),
    ]
    piped = crawl.ok("where", "tidepool::ToCsv", "--version", "2.0").out
    assert piped == f"2.0\ttidepool::ToCsv\tfunction\t{rows[1]['file']}:{rows[1]['line']}\n"
    assert "Did you mean tidepool::ToCsv" in crawl.ok("where", "tocsv").out
    crawl("where", "tidepool/csv.h").failed_with(2, "no C or C++ name", "crawl files")


def test_a_long_first_reading_is_announced_once(crawl, serve):
    texts = {"a.h": "int x;\n" + f"// {'words ' * 2000}\n" * 200}
    crawl.graph(serve(model.listings_site(texts)), version=None)
    assert crawl.ok("where", "x").err == "Reading the names in 1 listing, which is done once.\n"
    assert crawl.ok("where", "x").err == ""


ROBOT = """namespace n { class Robot : public Base {
 public:
  Robot() : stop_(0) {}
  %s void stop(int after);  // %s
  void run(bool stop) { stop(1); }
  int speed = stop, stop_;
  enum class Mode { fast, slow = 2 };
};
int make(int a) { return %s; }
}"""


def code_rows(name, *texts):
    versions = [{"a.h": text} for text in texts]
    read = [(graph_of(t, str(n)), names_of(t), t) for n, t in enumerate(versions, 1)]
    return [(row.name, row.kind, row.code) for row in where(read, name).rows]


def test_code_is_given_where_it_changed():
    texts = ROBOT % ("virtual", "a", 1), ROBOT % ("virtual\n", "b", 2), ROBOT % ("", "b", 2)
    assert code_rows("Robot::stop", *texts) == [
        ("n::Robot::stop", "text_match", "virtual void stop(int after);"),
        ("n::Robot::stop", "text_match", None),
        ("n::Robot::stop", "text_match", "void stop(int after);"),
    ]
    assert [code for *_, code in code_rows("make", *texts)] == [
        "int make(int a) { ... }",
        None,
        None,
    ]
    first, second, third = (code for *_, code in code_rows("Robot", *texts))
    assert "  void run(bool stop) { ... }\n" in first and first.endswith("  };\n};")
    assert second is None and "virtual" not in third


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("n::Robot::Mode::slow", "slow = 2"),
        ("stop_", "int speed = stop, stop_;"),
        ("Robot::Robot", "Robot() : stop_(0) {}"),
        ("Base::stop", None),
        ("other::Robot::stop", None),
        ("after", None),
        ("::stop", None),
    ],
)
def test_members_are_matched_by_their_text(typed, code):
    assert [row[2] for row in code_rows(typed, ROBOT % ("", "", 0))] == ([code] if code else [])


def test_a_comma_that_leads_its_line_and_a_name_that_ends_in_colons_find_what_is_there():
    text = "struct Buffer { int size; };\nenum Type {\n  A\n#ifdef MORE\n  , B\n#endif\n};\n"
    assert code_rows("size", text) == [("Buffer::size", "text_match", "int size;")]
    assert code_rows("operator::", text) == []
