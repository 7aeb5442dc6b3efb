"""The compiler checks each row of the table of standard names."""

import pytest

from crawler.cpp.lexer import words_of
from crawler.cpp.standard_names import standard_headers_of
from tests.support import model
from tests.support.doxygen import write_files
from tests.support.name_judge import compile_standard, standard_program, standard_rows
from tests.support.sweeps import slow


def test_the_usual_header_comes_first():
    usual = [standard_headers_of(name)[0] for name in ("std::move", "size_t", "std::uint8_t")]
    assert usual == ["utility", "stddef.h", "cstdint"]
    assert "iostream" in standard_headers_of("std::endl")
    assert standard_headers_of("vector") == ()


def test_the_table_names_only_standard_headers(crawl, tmp_path):
    text = "".join(f"#include <{header}>\n" for header in standard_rows())
    site = write_files(tmp_path / "site", model.listings_site({"a.h": text}))
    kinds = {each["name"]: each["kind"] for each in crawl.graph(site, version=None)["externals"]}
    assert kinds == dict.fromkeys(standard_rows(), "standard")


@pytest.mark.parametrize("suffix", [".c", slow(".cpp")])
def test_the_compiler_agrees_with_every_row(suffix, tmp_path):
    """One run finds each name, and each header's own text must hold its names.

    Compiling each header alone takes half a minute; the `names` benchmark does that.
    """
    rows = {
        h: names for h, names in standard_rows().items() if h.endswith(".h") == (suffix == ".c")
    }
    assert len(rows) > 15
    programs = {header: standard_program(header, names) for header, names in rows.items()}
    (tmp_path / f"all{suffix}").write_text("".join(programs.values()))
    assert compile_standard(tmp_path / f"all{suffix}", "-fsyntax-only").stderr == ""
    for header, names in rows.items():
        (tmp_path / f"one{suffix}").write_text(f"#include <{header}>\n")
        words = words_of(compile_standard(tmp_path / f"one{suffix}", "-E", "-P", "-dD").stdout)
        assert [name for name in names if not words.issuperset(name.split("::"))] == [], header
