"""The changed code of a header, without its comments and layout."""

import random
import re

import pytest

from crawler.cpp.code_lines import code_lines
from tests.support.named import diff_of, sources

GITHUB_COMMENT_LIMIT = 65_536
HEADER = """#pragma once
#define TWICE(x) ((x) * 2)
namespace lib {
enum Mode { fast, slow };
template <class T> class API Shape final : public Base<T> {
 public:
  Shape() : sides_{3}, name_("a;{") {}
  virtual void draw(int x, const char *label) const;
  int area() { for (;;) { ++sides_; } }
};
typedef struct { int x; } Point;
}
"""


def compared(old, new, texts=None, **options):
    return diff_of(old, new, names=(None, None), texts=texts or (old, new), **options)


def changed(old, new):
    """The edits between two texts of one header."""
    code = compared({"a.h": old}, {"a.h": new}).code
    return [(edit.scope, *edit.old, "=>", *edit.new) for each in code for edit in each.edits]


def test_one_statement_makes_one_line():
    assert [line.indented() for line in code_lines(HEADER)][3:] == [
        "  enum Mode {",
        "    fast,",
        "    slow",
        "  };",
        "  template <class T> class API Shape final : public Base<T> {",
        "    public:",
        '    Shape() : sides_{3}, name_("a;{") {}',
        "    virtual void draw(int x, const char *label) const;",
        "    int area() {",
        "      for (;;) {",
        "        ++sides_;",
        "      }",
        "    }",
        "  };",
        "  typedef struct {",
        "    int x;",
        "  } Point;",
        "}",
    ]


def test_comments_and_layout_change_nothing():
    rng, (directives, brace, code) = random.Random(1), HEADER.partition("namespace")
    spaces = [" ", "\n", "\r\n\t", " /* { ; */ ", " // it's }\n"]
    for _ in range(30):
        words = (brace + code).replace("*label", "* label").split()
        text = (
            "\ufeff"
            + directives.replace(" * ", " \\\n*")
            + "".join(w + rng.choice(spaces) for w in words)
        )
        assert changed(HEADER, text) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "virtual void draw",
            "void draw",
            (
                "lib::Shape",
                "virtual void draw(int x, const char *label) const;",
                "=>",
                "void draw(int x, const char *label) const;",
            ),
        ),
        ("slow }", "slow, off }", ("lib::Mode", "=>", "off")),
        (
            "TWICE(x)",
            "TWICE (x)",
            ("", "#define TWICE(x) ((x) * 2)", "=>", "#define TWICE (x) ((x) * 2)"),
        ),
        ("++sides_", "+ +sides_", ("lib::Shape", "++sides_;", "=>", "+ +sides_;")),
        (" public:\n", "", ("lib::Shape", "public:", "=>")),
    ],
)
def test_what_a_compiler_would_notice_is_a_change(old, new, expected):
    assert changed(HEADER, HEADER.replace(old, new)) == [expected]


def test_a_literal_keeps_its_spaces_and_what_looks_like_a_comment():
    for old, new in [('"a // b"', '"a // c"'), ('"a b"', '"a  b"'), ('R"(a\n b)"', 'R"(a\nb)"')]:
        assert changed(f"auto s = {old};", f"auto s = {new};")


def patched(lines, unified_diff):
    """Apply a diff to a header that has one statement a line."""
    lines = list(lines)
    hunks = re.findall(r"^@@ -(\d+),(\d+) .*\n((?:[ +-].*\n)+)", unified_diff, re.M)
    for first, length, body in reversed(hunks):
        span = slice(int(first) - 1, int(first) - 1 + int(length))
        assert lines[span] == [line[1:].strip() for line in body.splitlines() if line[0] != "+"]
        lines[span] = [line[1:].strip() for line in body.splitlines() if line[0] != "-"]
    return lines


def test_the_unified_diff_turns_the_old_lines_into_the_new():
    rng = random.Random(2)

    def function(size):
        """In a function's body, a statement that only moved is a change too."""
        kinds = 2 if size > 1000 else 25
        return ["void f() {", *(f"v{rng.randrange(kinds)};" for _ in range(size)), "}"]

    for size in (*range(1, 40), 1500):
        old, new = function(size), function(size)
        (code,) = compared({"a.h": "\n".join(old)}, {"a.h": "\n".join(new)}).code
        assert patched(old, code.diff) == new


def test_each_public_header_gets_a_unified_diff_and_losses_come_first():
    old = {
        "include/a.h": "int a;",
        "include/z.h": "int y;\n\nint z;",
        "include/m.h": "int m;",
        "src/p.h": "int p;",
    }
    new = {
        "include/a.h": "int a; int b;",
        "include/z.h": "int y;",
        "include/io/m.h": "int m;",
        "src/p.h": "",
    }
    changes = compared(old, new)
    assert [each.diff for each in changes.code] == [
        "--- a/include/z.h\n+++ b/include/z.h\n@@ -1,2 +1,1 @@\n int y;\n-int z;\n",
        "--- a/include/a.h\n+++ b/include/a.h\n@@ -1,1 +1,2 @@\n int a;\n+int b;\n",
    ]
    assert compared(old, new, under="src").code == ()


def test_a_missing_text_is_no_all_clear():
    old = {"a.h": "int a;", "b.h": "int b;"}
    changes = compared(old, old, (old, {"a.h": "int a;"}))
    assert (changes.code, changes.code_unread, changes.has_doubts) == ((), ("b.h",), True)
    assert compared(old, old | {"b.h": "long b;"}).has_changes


def test_the_headline_counts_a_header_whose_code_was_not_compared(crawl):
    old = {"a.h": "int a;", "b.h": "struct B { int b; END"}
    printed = crawl.ok("diff", sources("old", old), sources("new", old | {"b.h": "struct B { END"}))
    headline = printed.out.splitlines()[0]
    assert headline == "old -> new: no certain change: 1 public header whose code was not compared"


def test_code_in_markdown_stays_fenced_and_fits_a_comment(crawl):
    old = {f"h{n}.h": "int a;" for n in range(30)}
    new = dict.fromkeys(old, f'auto a = "```{"x" * 3000}";')
    sides = sources("old", old), sources("new", new)
    markdown = crawl.ok("diff", *sides, "--code", "--format", "markdown").out
    assert len(markdown.encode()) <= GITHUB_COMMENT_LIMIT
    assert f"a comment: {30 - markdown.count('````diff')} headers" in markdown
