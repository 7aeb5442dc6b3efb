"""`upgrade` and `supports` with a library's real headers, from folders and from tags."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.doxygen import DOXYGEN, run_doxygen, write_files
from tests.support.git import repository
from tests.support.needs import library, program


def release(member, **more):
    return {
        "include/lib/a.h": '#pragma once\n#include "a.inl"\n',
        "include/lib/a.inl": f"struct A {{ int {member}(); }};\n",
        "src/a.cpp": "#include <lib/a.h>\n",
    } | {f"include/{path}": text for path, text in more.items()}


def application(installed, code="#include <lib/a.h>\nint n = A().size();\n", flags=""):
    command = f"{program('g++')} {flags} -I{Path(installed).absolute()} -c a.cpp"
    entry = {"directory": str(Path("app").absolute()), "file": "a.cpp", "command": command}
    return write_files(Path("app"), {"a.cpp": code, "compile_commands.json": json.dumps([entry])})


def verdicts(ran):
    return [(each["line"], each["verdict"]) for each in ran.json["findings"]]


def test_two_folders_need_no_site_and_leave_none_in_the_cache(crawl):
    write_files(Path("lib-1.0"), release("size"))
    write_files(Path("lib-2.0"), release("length"))
    ran = crawl("upgrade", "lib-1.0", "lib-2.0", application("lib-1.0/include"), "--json")
    assert verdicts(ran) == [(2, "breaks")] and ran.json["new"] == "lib-2.0"
    assert ran.json["findings"][0]["change"]["url"] is None
    assert crawl.ok("cache", "list", "--json").json["versions"] == []


def test_the_sources_settle_what_the_site_leaves_out(crawl, tmp_path):
    program(DOXYGEN)
    for version, member in (("1.0", "size"), ("2.0", "size"), ("3.0", "length")):
        sources = write_files(tmp_path / "sources" / version, release(member))
        settings = {"FILE_PATTERNS": "*.h", "HAVE_DOT": "NO", "HTML_OUTPUT": version}
        run_doxygen(sources, tmp_path / "site", **settings)
    app = application("sources/1.0/include")

    def upgrade(new):
        return crawl("upgrade", "1.0", new, app, "--base-url", "site", "--json")

    (finding,) = upgrade("3.0").json["findings"]
    assert finding["verdict"] == "cannot_tell" and "or a folder as NEW" in finding["message"]
    assert upgrade("sources/2.0/../2.0").code == 2
    assert upgrade("./sources/2.0").code == 0
    assert verdicts(upgrade("./sources/3.0")) == [(2, "breaks")]
    upgrade("sources/3.0").failed_with(1, "To use the folder, write ./sources/3.0")


def test_a_generated_header_is_a_stand_in_and_a_folder_that_left_is_gone(crawl):
    generated = {"lib/a.h": '#include "config.h"\n', "lib/config.h.in": "enum { N = @N@ };\n"}
    old = release("size", **generated, **{"zip/zip.h": "int zip();\n"})
    lib = repository("lib", {"v1.0": old, "v2.0": release("size", **generated)})
    write_files(Path("usr"), old | {"include/lib/config.h": "enum { N = 1 };\n"})
    app = application("usr/include", "#include <lib/a.h>\n#include <zip/zip.h>\nint n = N;\n")
    ran = crawl("upgrade", "1.0", "2.0", app, "--base-url", lib, "--json")
    assert verdicts(ran) == [(2, "breaks"), (None, "cannot_tell")]
    assert "config.h, missing from the sources of v2.0" in ran.json["findings"][1]["message"]


def test_a_header_in_a_code_page_reaches_the_compiler_as_it_is(crawl):
    for name, member in (("old", "size"), ("new", "length")):
        text = f"struct A {{ int {member}(char c = 'µ'); }};\nconst char unit[3] = \"µm\";\n"
        write_files(Path(name), {"include/lib/a.h": text.encode("latin-1")})
    app = application("old/include")
    assert verdicts(crawl("upgrade", "old", "new", app, "--json")) == [(2, "breaks")]
    assert "int size(" in crawl("upgrade", "old", "new", app, "--format", "sarif").out


@pytest.mark.slow
def test_supports_agrees_with_the_compiler_on_the_tags_of_a_real_library(crawl):
    folders = {version: library("fmt", version) for version in ("10.2.1", "11.0.2")}
    lib = repository("fmt", {version: folder.parent for version, folder in folders.items()})
    code = '#include <fmt/format.h>\n#include <array>\nauto j = fmt::join(std::array{1}, ",");\n'
    app = application(folders["10.2.1"], code, "-std=c++17")
    rows = crawl.ok("supports", app, "--base-url", lib, "--json").json["rows"]
    for row, folder in zip(rows, folders.values(), strict=True):
        command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{folder}", app / "a.cpp"]
        fails = subprocess.run(command, capture_output=True).returncode
        assert row["verdict"] == ("breaks" if fails else "compiles")
    assert [row["verdict"] for row in rows] == ["compiles", "breaks"]


def test_errors_that_follow_from_a_gone_header_are_left_out(crawl):
    write_files(Path("old"), release("size", **{"lib/zip.h": "struct Zip { int level; };\n"}))
    write_files(Path("new"), release("size"))
    code = """#include <lib/a.h>
        #include <lib/zip.h>
        template <class T, class U> struct Pair { T first; };
        int level(const Pair<Zip, int>& pair) {
            return pair.first.level;
        }
    """
    ran = crawl("upgrade", "old", "new", application("old/include", code), "--json")
    assert verdicts(ran) == [(2, "breaks")]


def test_a_file_that_includes_a_source_of_the_library_is_still_the_users(crawl):
    for name, member in (("old", "size"), ("new", "length")):
        header_only = {"lib/a.h": '#include "a.inl"\n#include "a.cc"\n', "lib/a.cc": "int a;\n"}
        write_files(Path(name), release(member, **header_only))
    ran = crawl("upgrade", "old", "new", application("old/include"), "--json")
    assert verdicts(ran) == [(2, "breaks")]


def test_a_private_header_is_not_taken_to_be_installed(crawl):
    write_files(Path("old"), release("size"))
    new = release("size", **{"lib/a.h": '#include "a.inl"\n#include "hidden.h"\n'})
    write_files(Path("new"), new | {"src/hidden.h": "int hidden;\n"})
    ran = crawl("upgrade", "old", "new", application("old/include"), "--json")
    assert verdicts(ran) == [(None, "cannot_tell")]


def test_a_fix_for_a_renamed_folder_is_not_said_to_work_with_the_old_release(crawl):
    write_files(Path("old"), {"include/lib/a.h": "struct A { int size(); };\n"})
    write_files(Path("new"), {"include/lib2/a.h": "struct A { int size(); };\n"})
    (finding,) = crawl("upgrade", "old", "new", application("old/include"), "--json").json[
        "findings"
    ]
    assert finding["fix"] == {"include": "lib2/a.h", "replaces": "lib/a.h", "works_with_old": False}
