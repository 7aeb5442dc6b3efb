"""The changed code of a header, without its comments and layout."""

import random

import pytest

import crawler
from crawler.analysis.compare.code import code_diff, replacements
from crawler.cpp.code_lines import code_lines
from crawler.render.diff import as_markdown
from crawler.render.markdown import COMMENT_LIMIT
from crawler.render.outline import outline
from tests.support.named import graph_of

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


def changed(old, new):
    found = code_diff(("a.h", "a.h"), old, new)
    return found and [(edit.scope, *edit.old, "=>", *edit.new) for edit in found.edits]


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
        assert changed(HEADER, text) is None


@pytest.mark.parametrize(
    ("was", "now", "expected"),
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
def test_what_a_compiler_would_notice_is_a_change(was, now, expected):
    assert changed(HEADER, HEADER.replace(was, now)) == [expected]


def test_a_literal_keeps_its_spaces_and_what_looks_like_a_comment():
    for old, new in [('"a // b"', '"a // c"'), ('"a b"', '"a  b"'), ('R"(a\n b)"', 'R"(a\nb)"')]:
        assert changed(f"auto s = {old};", f"auto s = {new};")


def test_the_replacements_turn_the_old_lines_into_the_new():
    rng = random.Random(2)
    for size in (*range(40), 1500):
        kinds = 2 if size > 1000 else 25
        old, new = (
            code_lines("".join(f"v{rng.randrange(kinds)};" for _ in range(size))) for _ in "ab"
        )
        made = list(old)
        for change in reversed(list(replacements(old, new))):
            made[change.old.start : change.old.stop] = new[change.new.start : change.new.stop]
        assert [line.text for line in made] == [line.text for line in new]


def compared(old, new, texts=None, **more):
    return crawler.diff(graph_of(old), graph_of(new, "2"), texts=texts or (old, new), **more)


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
    assert (
        outline(changes).headline
        == "no certain change: 1 public header whose code was not compared"
    )
    assert compared(old, old | {"b.h": "long b;"}).has_changes


def test_code_in_markdown_stays_fenced_and_fits_a_comment():
    old = {f"h{n}.h": "int a;" for n in range(300)}
    markdown = as_markdown(compared(old, dict.fromkeys(old, f'auto a = "```{"x" * 300}";')))
    assert len(markdown.encode()) <= COMMENT_LIMIT
    assert f"a comment: {300 - markdown.count('````diff')} headers" in markdown
