import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.cpp.directives import Form, scan_directives
from crawler.cpp.lexer import (
    pieces,
    without_comments_and_literals,
)
from crawler.cpp.library import read_declarations


def conditions(text):
    return {include.spelled: include.condition for include in scan_directives(text).includes}


@pytest.mark.parametrize(
    "hidden",
    [
        "// #include <no>",
        "// goes on \\\n#include <no>",
        "/* a\n#include <no>\n*/",
        'auto s = R"x(\n#include <no>\n)"\n#include <no>\n)x";',
        'auto s = u8R"(\n#include <no>\n)";',
        'auto s = "a \\\n#include <no>";',
        "#define TEXT \\\n#include <no>",
        "#if 0\nit's\n#include <no>\n#ifdef A\n#include <no>\n#endif\n#endif",
        "#if 1\n#else\n#include <no>\n#endif",
        "#if 0 && defined(A) /* off */\n#include <no>\n#endif",
        "char c = '\"'; /*\n#include <no>\n*/",
        "int n = 1'000; /* it's\n#include <no>\n*/",
        'auto s = "/*"; auto t = BAR"(";',
        "#error don't /* mind\n#include <no>\n*/",
        "int import = 1;\nimport = 2;\nmodule.run();\nimport(1);",
    ],
)
def test_comments_strings_and_dead_branches_hide_includes(hidden):
    for line_end in ("\n", "\r\n"):
        text = f"#include <before>\n{hidden}\n#include <after>\n".replace("\n", line_end)
        assert conditions(text) == {"before": None, "after": None}
        assert scan_directives(text).includes[1].line == text.count("\n")


@pytest.mark.parametrize(
    ("text", "spelled", "form"),
    [
        ('\ufeff#include "a b.h" // why', "a b.h", Form.QUOTES),
        ("  #\tinclude<a//b.h>", "a//b.h", Form.BRACKETS),
        ("/* x */ # /* y */ include /* z */ <a.h>", "a.h", Form.BRACKETS),
        ("#include \\\n <a.h>", "a.h", Form.BRACKETS),
        ('#include "dir\\a.h"', "dir\\a.h", Form.QUOTES),
        ("#include_next <a.h>", "a.h", Form.BRACKETS),
        ("#import <a.h>", "a.h", Form.BRACKETS),
        ('#define H "a.h"\n#include H', "a.h", Form.QUOTES),
        ('#ifndef H\n#define H "a.h"\n#endif\n#include H', "H", Form.MACRO),
        ("#include PATH(a.h)", "PATH(a.h)", Form.MACRO),
        ("import <vector>;", "vector", Form.BRACKETS),
        ("export import geo.core;", "geo.core", Form.MODULE),
        ("module;\nexport module geo:shapes;\nimport :units;", "geo:units", Form.MODULE),
        ("module geo;\nimport :a;\nmodule :private;", "geo:a", Form.MODULE),
    ],
)
def test_each_form_of_include(text, spelled, form):
    (include,) = scan_directives(text).includes
    assert (include.spelled, include.form) == (spelled, form)


def test_only_an_interface_or_a_partition_can_be_imported():
    units = ["export module geo;", "module geo : impl;", "module geo;"]
    assert [scan_directives(unit).module for unit in units] == ["geo", "geo:impl", None]


def test_a_condition_holds_the_branches_around_and_before_it():
    text = """#ifdef A
        #include <a>
        #  if B || C
        #include <b>
        #  endif
        #elif V > 2
        #include <c>
        #elif !defined(D)
        #else
        #include <d>
        #endif
        #if 0
        #else
        #include <e>
        #endif"""
    assert conditions(text) == {
        "a": "defined(A)",
        "b": "defined(A) && (B || C)",
        "c": "!defined(A) && V > 2",
        "d": "!defined(A) && !(V > 2) && defined(D)",
        "e": None,
    }
    directives = scan_directives(text)
    assert directives.region_at(4).condition == "defined(A) && (B || C)"
    assert directives.region_at(11) is None


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("// note\n#pragma once\n#ifndef X\n#define X\n#include <a>\n#endif // X\n", None),
        ("#if !defined(X)\n#include <a>\n#define X 1\n#endif", None),
        ("int n;\n#ifndef A_H_\n#define A_H_\n#include <a>\n#endif\nint m;", None),
        ("#ifndef A_H\n#define A_H\n#else\n#include <a>\n#endif", "defined(A_H)"),
        ("#ifndef A_H\n#include <a>\n#endif", "!defined(A_H)"),
        ("#ifndef ASSERT\n#include <a>\n#define ASSERT assert\n#endif\nint n;", "!defined(ASSERT)"),
    ],
)
def test_an_include_guard_is_no_condition(text, condition):
    assert conditions(text) == {"a": condition}


def test_deep_nesting_keeps_conditions_short():
    text = "#ifdef A\n#include <a>\n" * 3000
    assert max(len(include.condition) for include in scan_directives(text).includes) < 600


PIECES = ["#if A", "#else", "#endif", "#include", "<a>", "import", "module", ":", ";", 'R"(']


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*PIECES, *"\n\n\n \"'\\", "/*", "*/", "//"])).map("".join))
def test_any_text_is_scanned_and_blanking_moves_nothing(text):
    lines = text.split("\n")
    assert all(1 <= i.line <= i.last_line <= len(lines) for i in scan_directives(text).includes)
    assert list(map(len, without_comments_and_literals(text).split("\n"))) == list(map(len, lines))
    assert all(piece.line == text.count("\n", 0, piece.start) + 1 for piece in pieces(text))


@settings(max_examples=100)
@given(st.lists(st.sampled_from(["#if A", "#if 0", "#elif B", "#else", "#endif", "int x;"])))
def test_the_region_at_a_line_is_the_innermost_that_holds_it(lines):
    directives = scan_directives("\n".join(lines))
    for line in range(len(lines) + 2):
        holding = [region for region in directives.regions if region.first <= line <= region.last]
        assert directives.region_at(line) == (holding[-1] if holding else None)


@pytest.mark.parametrize(
    ("text", "is_guard"),
    [
        ("#ifndef A\n#include <b>\n#define A\nint x;\n#endif", True),
        ("int w;\n#ifndef A_H\n#include <b>\n#define A_H\nint x;\n#endif", True),
        ("int w;\n#ifndef _A\n#include <b>\n#define _A\nint x;\n#endif", False),
    ],
)
def test_the_crawl_and_the_reader_of_names_agree_on_guards(text, is_guard):
    file = read_declarations({"a.h": text}).files["a.h"]
    (x,) = (found for found in file.declarations if found.name == "x")
    assert x.condition == conditions(text)["b"]
    assert (x.condition is None, not file.is_unguarded) == (is_guard, is_guard)
