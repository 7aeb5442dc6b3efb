"""`crawl headers`, and what a site's text may not do to the machine that compiles it."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.compiler.oar import RELEASES, program
from tests.support import model, needs
from tests.support.doxygen import run_doxygen, write_files
from tests.support.internals import limit_compiler_time


def compiles(code, flags):
    command = [needs.program("g++"), *flags, "-fsyntax-only", "-xc++", "-"]
    return not subprocess.run(command, input=code, text=True, capture_output=True).returncode


def documented(files, version, **settings):
    source = write_files(Path(f"source-{version}").absolute(), files)
    settings = {"HAVE_DOT": "NO", "GENERATE_XML": "NO", "HTML_OUTPUT": version} | settings
    run_doxygen(source, Path("site").absolute(), **settings)


def test_the_headers_are_the_releases_own(crawl, oar):
    result = crawl.ok("headers", "1.0", "--output", "out", "--json", *oar.flags).json
    real = {name: text for name, text in RELEASES["1.0"].items() if name.endswith(".h")}
    assert {name: Path("out", name).read_text() for name in result["files"]} == real
    assert result["include_dirs"] == ["out/include"]
    assert result["missing"] == ["helper.tpl", "oar/split.tpl", "oar/version.gen"]
    ran = crawl.ok("headers", "2.0", "--output", "out", *oar.flags)
    assert "oar/version.gen" in ran.err and not Path("out/include/oar/removed.h").exists()
    flags = shlex.split(ran.out)
    assert compiles(program("default"), flags) and not compiles(program("member"), flags)


@pytest.mark.parametrize("obstacle", ["file", "edit", "link"])
def test_only_files_that_the_command_wrote_are_overwritten(crawl, oar, obstacle):
    if obstacle == "edit":
        crawl.ok("headers", "1.0", "--output", "out", *oar.flags)
    if obstacle == "link":
        write_files(Path(), {"elsewhere/other.h": "", "out/other.h": ""})
        Path("out/include").symlink_to("../elsewhere")
    else:
        write_files(Path("out"), {"include/oar/wave.h": "mine"})
    before = {path: path.read_bytes() for path in Path().rglob("*.h")}
    crawl("headers", "2.0", "--output", "out", *oar.flags).failed_with(2, "is in the way")
    assert {path: path.read_bytes() for path in Path().rglob("*.h")} == before


def test_a_file_list_that_starts_below_the_include_folder(crawl):
    for version, name in (("1.0", "size"), ("2.0", "length")):
        files = {"a.h": "#include <flat/b.h>\n", "b.h": f"struct Flat {{ int {name}; }};\n"}
        documented(files, version)
    code = "#include <flat/a.h>\nint f(Flat flat) { return flat.size; }\n"
    flags = crawl.ok("headers", "1.0", "--output", "out", "--base-url", "site").out
    assert compiles(code, shlex.split(flags))
    Path("installed").mkdir()
    Path("source-1.0").rename("installed/flat")
    command = {"directory": ".", "file": "a.cpp", "command": "g++ -I../installed -c a.cpp"}
    write_files(Path("app"), {"a.cpp": code, "compile_commands.json": json.dumps([command])})
    assert crawl("upgrade", "1.0", "2.0", "app", "--compile", "--base-url", "site").code == 4


def test_a_site_without_listings_is_a_clear_error(crawl):
    for version in ("1.0", "2.0"):
        documented({"lib/a.h": "#include <vector>\nint a();\n"}, version, VERBATIM_HEADERS="NO")
    write_files(Path("app"), {"a.cpp": "#include <lib/a.h>\n"})
    needs.program("c++")
    for words in ("headers 1.0 --output out", "supports app"):
        crawl(*words.split(), "--base-url", "site").failed_with(1, "no source listings")
    assert not Path("out").exists()
    ran = crawl("upgrade", "1.0", "2.0", "app", "--base-url", "site")
    assert ran.code == 3 and "no source listings" in ran.err


OUTSIDE = [
    '#include "{}"',
    "#include <{}>",
    '#include "../../../../../../../../..{}"',
    "#include <lib/../../../../../../../../..{}>",
    '%:include "{}"',
    '??=include "{}"',
    '#inc\\\nlude "{}"',
    '/* a\n*/ # /* b */ include /* c */ "{}"',
    '# /* a\n*/ include "{}"',
    '#include /* a\n*/ "{}"',
    '#import "{}"',
    '#include_next "{}"',
    '#define WHERE "{}"\n#include WHERE',
    "#define TEXT(x) #x\n#include TEXT({})",
    '#pragma GCC dependency "{}"',
    '#if __has_include("{}")\n#endif',
    '#embed "{}"',
]


@pytest.fixture
def rebuild(crawl, monkeypatch):
    """Runs `crawl headers` on a site with the listings of `texts`, and gives the files written."""
    monkeypatch.setattr(model, "stem", lambda path: path.encode().hex())  # `C:` would be a scheme.

    def run(texts):
        write_files(Path("site"), model.listings_site(texts))
        ran = crawl("headers", ".", "--output", "out", "--base-url", "site", "--json")
        assert ran.code in (0, 3), ran.err
        return {name: Path("out", name).read_text() for name in ran.json["files"]}

    return run


@pytest.mark.parametrize("form", OUTSIDE)
def test_a_directive_that_leads_outside_becomes_an_error_on_its_line(rebuild, form, tmp_path):
    text = form.format(tmp_path / "notes") + "\nint last;\n"
    written = rebuild({"a.h": text})["a.h"]
    assert "#error doxycrawl refused" in written
    assert written.splitlines().index("int last;") == text.splitlines().index("int last;")


def test_ordinary_text_is_left_alone(rebuild):
    text = '#include "./a.h" // x\n# include <b/c.h>\n#include "../d.h"\n#include CONFIG\n'
    text += "// To use it, #include the header.\n#define line(x) \\\n  #x\n#  /* Boost's */\n"
    assert rebuild({"lib/all.h": text, "d.h": "int d;"})["lib/all.h"] == text


def test_a_line_directive_cannot_make_the_compiler_quote_another_file(rebuild, tmp_path):
    assert rebuild({"a.h": f'#line 1 "{tmp_path}/notes"\nint a;\n'}) == {"a.h": "\nint a;\n"}


@pytest.mark.parametrize(
    ("listed", "written"),
    [
        ("/ci/lib/a.h", ["ci/lib/a.h"]),
        ("C:/a.h", ["a.h"]),
        ("../a.h", ["a.h"]),
        ("a/../../b.h", []),
    ],
)
def test_a_listed_path_stays_below_the_folder(rebuild, listed, written):
    assert list(rebuild({listed: "int a;", "z.h": "int z;"})) == [*written, "z.h"]
    assert len(list(Path().rglob("*.h"))) == len(written) + 1


@pytest.mark.parametrize("forms", [OUTSIDE[:1], pytest.param(OUTSIDE, marks=pytest.mark.slow)])
def test_a_site_makes_the_compiler_read_and_write_nothing_outside(
    crawl, oar, tmp_path, forms, monkeypatch
):
    """The file outside is a pipe, on which a compiler that opened it would wait for ever."""
    limit_compiler_time(monkeypatch, 10)
    documented({f"lib/h{n}.h": "int a();\n" for n in range(len(forms) + 1)}, "1.0")
    pipe = tmp_path / "pipe"
    files = {f"lib/h{n}.h": form.format(pipe) + "\n" for n, form in enumerate(forms)}
    files |= {f"lib/h{len(forms)}.h": f'#define USERS "{pipe}"\n', "lib/far.h": "int far;\n"}
    documented(files, "2.0")
    os.mkfifo(pipe)
    for page in Path("site/2.0").glob("*.html"):
        page.write_text(page.read_text().replace("far.h", "../../../far.h"))
    sources = {f"a{n}.cpp": f"#include <lib/h{n}.h>\n" for n in range(len(forms) + 1)}
    sources[f"a{len(forms)}.cpp"] += "#ifdef USERS\n#include USERS\n#endif\n"
    oar.project(sources, "-trigraphs", "-I../source-1.0", installed=None)

    ran = crawl("upgrade", "1.0", "2.0", "app", "--compile", "--json", "--base-url", "site")
    unsure = {Path(f["file"]).name for f in ran.json["findings"] if f["verdict"] == "cannot_tell"}
    assert (ran.code, unsure) == (3, set(sources)) and "was stopped" not in ran.out
    ran = crawl("headers", "2.0", "--output", "a/b/out", "--base-url", "site")
    assert ran.code == 3 and "An #error stands for" in ran.err
    assert [path for path in Path("a").rglob("*") if "out" not in path.parts] == [Path("a/b")]
    assert not compiles("".join(sources.values()).rpartition("#ifdef")[0], shlex.split(ran.out))
