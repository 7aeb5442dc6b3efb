"""`upgrade` against the real headers of the same releases."""

import json
from pathlib import Path

import pytest

from tests.compiler.oar import BREAKS, CAUSES, program
from tests.support import needs
from tests.support import server as faults
from tests.support.doxygen import write_files
from tests.support.needs import NEWEST_GCC
from tests.support.two_releases import TwoReleases

COMPILERS = ["g++", *(pytest.param(c, marks=pytest.mark.slow) for c in ("clang++", NEWEST_GCC))]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_cause_is_found_once_at_the_users_line(oar, found, compiler):
    files = {f"{name}.cpp": program(name) for name in CAUSES}
    own = {f"{name}.cpp": cause.flags for name, cause in CAUSES.items()}
    oar.project(files, compiler=compiler, own=own)
    assert oar.broken("2.0") == {f"{name}.cpp" for name in BREAKS}
    lines = {(f"{name}.cpp", 2 if cause.use else 1) for name, cause in BREAKS.items()}
    others = {("standard.cpp", None): "cannot_tell", ("warning.cpp", 2): "at_risk"}
    assert found() == dict.fromkeys(lines - {("standard.cpp", 1)}, "breaks") | others


def test_each_format_shows_the_librarys_changed_lines(oar, upgrade):
    oar.project({"a.cpp": program("virtual")})
    ran = upgrade("--json")
    (finding,) = ran.json["findings"]
    assert (ran.code, finding["kind"], finding["name"]) == (4, "compile_error", "Mine::paint")
    assert finding["message"] == "'void Mine::paint()' marked 'override', but does not override"
    change = {"file": "include/oar/virtual.h", "old": "virtual void paint();"}
    url = (oar.home / "site/2.0/virtual_8h_source.html").as_uri()
    assert finding["change"] == change | {"new": "void paint();", "hint": None, "url": url}
    for format in ("text", "markdown", "github", "sarif"):
        out = upgrade("--format", format).out
        assert out.count("does not override") == 1 and "virtual void paint();" in out, format
        assert "virtual_8h_source.html" in out.replace("\\", ""), format


def test_the_changed_lines_are_those_of_the_cause(oar, upgrade):
    names = ["member", "signature", "const", "access", "enum", "template", "macro", "collision"]
    includes = "".join(f"#include <oar/{name}.h>\n" for name in names)
    oar.project({"a.cpp": includes + "".join(f"{BREAKS[name].use}\n" for name in names)})
    changes = [each["change"] for each in upgrade("--json").json["findings"]]
    assert [each and Path(each["file"]).stem for each in changes] == names


def test_a_break_in_a_shared_header_and_what_follows_from_it_are_one_finding(oar, found):
    header = "#include <oar/collision.h>\ninline int use(int) {\noar::Blade* blade = 0;\n"
    header += "return blade != 0;\n}\n"
    oar.project({"use.h": header, "a.cpp": '#include "use.h"\n', "b.cpp": '#include "use.h"\n'})
    assert found() == {("use.h", 3): "breaks"}


def test_a_file_that_failed_before_is_neither_blamed_on_the_release_nor_passed(oar, upgrade, found):
    oar.project({"a.cpp": "#include <oar/member.h>\nint x = typo;\n"})
    assert found() == {("a.cpp", 2): "cannot_tell"}
    assert upgrade().code == 3
    oar.project({"a.cpp": program("member") + "int x = typo;\n"})
    assert found() == {("a.cpp", 2): "breaks", ("a.cpp", 3): "cannot_tell"}


def test_the_compiler_takes_the_branches_of_the_build_and_the_quick_look_all(oar, upgrade, found):
    use = "#include <oar/all.h>\n%s\noar::Knot knot;\n#endif\n"
    oar.project({"a.cpp": use % "#if __GNUC__", "b.cpp": use % "#ifdef _AIX"})
    risks = {("a.cpp", 3): "at_risk", ("b.cpp", 3): "at_risk"}
    assert found("--no-compile") == risks | {("a.cpp", None): "cannot_tell"}
    (finding,) = upgrade("--json").json["findings"]
    assert (finding["file"], finding["verdict"]) == ("app/a.cpp", "breaks")
    assert (finding["kind"], finding["fix"]["include"]) == ("name_not_included", "oar/knot.h")


def test_the_quick_look_passes_only_code_that_reaches_no_change(oar, upgrade):
    codes = {}
    for name in ("comment", "default", "removed"):
        oar.project({"a.cpp": program(name)})
        codes[name] = upgrade("--no-compile").code
    oar.project({"a.cpp": "#include <oar/split.h>\n"})  # Its helper is not on the site.
    assert codes == {"comment": 0, "default": 3, "removed": 4} and upgrade("--no-compile").code == 3


def test_a_newer_standard_is_the_cause_and_hides_no_break(oar, upgrade, found):
    oar.project({"a.cpp": "#include <oar/standard.h>\n" + program("member")}, "-std=c++14")
    assert found() == {("a.cpp", 3): "breaks", ("a.cpp", None): "cannot_tell"}
    assert "The headers of 2.0 need C++17" in upgrade().out


def test_one_change_is_one_entry_in_whatever_words_it_fails(oar, upgrade):
    files = {
        "a.cpp": program("member"),
        "b.cpp": "#include <oar/member.h>\nauto p = &Boat::seats;\n",
    }
    oar.project(files)
    out = upgrade().out
    assert out.count("breaks:") == 1 and "2 places in 2 files" in out
    assert "It was deprecated: use places" in out


def test_a_call_of_a_function_that_c_no_longer_declares_breaks(oar, found):
    code = "#include <oar/wave.h>\n#include <oar/numbered.h>\nint f(void) { return by_old(); }\n"
    oar.project({"a.c": code}, "-w", compiler="gcc")
    assert found() == {("a.c", 3): "breaks"}


def test_installed_headers_of_another_release_are_named(oar, upgrade):
    oar.project(
        {"a.cpp": "#include <oar/wave.h>\n#include <oar/knot.h>\nint x = surge();\n"},
        installed="1.5",
    )
    ran = upgrade()
    assert (
        ran.code == 4
        and "1 installed header and the site of 1.0 differ: include/oar/wave.h" in ran.err
    )


def test_an_edit_is_kept_only_if_it_helps(oar, upgrade):
    files = {
        "inc/lost.h": "#include <oar/all.h>\nextern oar::Knot knot;\n",
        "src/a.cpp": '#include "lost.h"\n#include "../inc/lost.h"\n',
        "moved.cpp": "#include <oar/moved.h>\noar::Cleat cleat;\n",
        "clash.cpp": '#include <oar/all.h>\noar::Knot knot;\n#include "mine.h"\n',
        "mine.h": "#if __has_include(<oar/late.h>)\nnamespace oar { struct MINE {}; }\n#endif\n",
    }
    oar.project(files, "-Iinc", "-DMINE=Knot")
    result = upgrade("--fix", "--json").json
    assert result["changed_files"] == ["app/inc/lost.h", "app/moved.cpp"]
    assert [each["file"] for each in result["manual_edits"]] == ["app/clash.cpp"]
    assert [each["file"] for each in result["findings"]] == ["app/clash.cpp"]
    assert Path("app/clash.cpp").read_text() == files["clash.cpp"]
    assert oar.broken("2.0") == {"clash.cpp"}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_headers_that_the_site_lacks_cause_no_break(oar, upgrade, compiler):
    by_version = "#if OAR_MAJOR >= 2\n%s\n#else\n%s\n#endif\n"
    files = {
        "split.cpp": "#include <oar/split.h>\nMast mast;\n",
        "stay.cpp": "#include <oar/stay.h>\n",
        "grown.cpp": "#include <oar/grown.h>\nRope rope;\n",
        "branch.cpp": "#include <oar/numbered.h>\n"
        + by_version % ("int x = by_new();", "int x = by_old();"),
        "macro.cpp": "#include <oar/numbered.h>\n"
        + by_version % ("#define CALL by_new", "#define CALL by_old")
        + "int x = CALL();\n",
    }
    oar.project(files, compiler=compiler)
    assert not oar.broken("2.0")
    ran = upgrade("--json")
    unsure = {Path(each["file"]).name for each in ran.json["findings"]}
    assert (ran.code, unsure, ran.json["assumed"]) == (3, set(files), [])
    (told_once,) = (each for each in ran.json["findings"] if each["line"] is None)
    assert "4 files cannot pass" in told_once["message"]


def test_a_stand_in_of_macros_that_the_code_does_not_name_is_assumed(oar, upgrade):
    oar.project({"a.cpp": "#include <oar/numbered.h>\n"})
    ran = upgrade("--json", "--strict")
    assert (ran.code, ran.json["assumed"]) == (0, ["oar/version.gen"])


def test_a_version_that_the_build_passes_stays_old_and_so_is_no_pass(oar, upgrade):
    code = "#include <oar/member.h>\n#if OAR_VERSION < 2\nint n = Boat().seats();\n#endif\n"
    oar.project({"a.cpp": code}, "-DOAR_VERSION=1")
    ran = upgrade()
    assert ran.code == 3 and "depends on a macro of -DOAR_VERSION" in ran.out


def test_headers_that_the_site_lacks_hide_no_break(oar, found):
    files = {
        "helped.cpp": "#include <oar/helped.h>\nint f(Deck deck) { return deck.size(); }\n",
        "sibling.cpp": "#include <oar/helped.h>\nint f(Helper h) { return h.old_name(); }\n",
        "split.cpp": "#include <oar/split.h>\nint f(Mast mast) { return mast.left(); }\n",
        "numbered.cpp": "#include <oar/numbered.h>\nint x = by_old();\n",
    }
    oar.project(files)
    assert found() == {(name, 2): "breaks" for name in files} | {
        ("helped.cpp", None): "cannot_tell"
    }


def test_a_missing_file_of_definitions_casts_no_doubt_on_another_headers_names(oar, found):
    code = "#include <oar/inlined.h>\n#include <oar/enum.h>\nSide side = Port;\nint x = bail();\n"
    oar.project({"a.cpp": code})
    assert found().items() >= {("a.cpp", 3): "breaks", ("a.cpp", 4): "cannot_tell"}.items()


def test_a_folder_that_left_the_site_may_still_exist(oar, found):
    oar.project({"a.cpp": "#include <oar/extra/flag.h>\n"})
    assert found() == {("a.cpp", 1): "cannot_tell"}


def test_a_listing_that_cannot_be_had_is_no_pass_and_no_removal(crawl, oar, serve):
    site = oar.home / "site"
    pages = {str(p.relative_to(site)): p.read_bytes() for p in site.rglob("*.html")}
    del pages["2.0/member_8h_source.html"]
    oar.project({"a.cpp": program("member")})
    flags = "--json", "--base-url", serve(pages).url, "--retries", 0
    ran = crawl("upgrade", "1.0", "2.0", "app", *flags)
    assert ran.code == 3 and "member.h (the site has no listing of it)" in ran.out


def test_an_error_that_an_unread_header_may_explain_is_uncertain(crawl, oar, serve):
    """The listing of `wave.h` fails. It may declare `swell`, and cannot change `row`."""
    site = serve(oar.home / "site")
    site.on(r"^2\.0/wave_8h_source", faults.status(500))
    code = "#include <oar/wave.h>\n#include <oar/signature.h>\nint x = swell();\nint y = row(1);\n"
    oar.project({"a.cpp": code})
    ran = crawl("upgrade", "1.0", "2.0", "app", "--json", "--base-url", site.url, "--retries", 0)
    by_line = {finding["line"]: finding for finding in ran.json["findings"]}
    assert (by_line[3]["verdict"], by_line[4]["verdict"]) == ("cannot_tell", "breaks")
    assert "wave.h is missing from the site of 2.0, and may be the cause" in by_line[3]["message"]


def test_an_include_by_a_macro_gets_the_new_header(oar, found):
    code = "#define QUOTED(name) #name\n#include QUOTED(oar/signature.h)\nint x = row(1);\n"
    oar.project({"a.cpp": code})
    assert found() == {("a.cpp", 3): "breaks"}


def test_a_copy_of_the_library_is_replaced_and_a_namesake_is_not(oar, found):
    files = {
        "vendor/oar/member.h": (oar.include() / "oar/member.h").read_text(),
        "a.cpp": program("member").replace("<oar/member.h>", '"vendor/oar/member.h"'),
        "inc/signature.h": "int my_own_function(int);\n",
        "b.cpp": "#include <signature.h>\n#include <oar/default.h>\nint x = my_own_function(1);\n",
    }
    oar.project(files, "-Iinc")
    assert found() == {("a.cpp", 2): "breaks"}


def test_the_sources_of_a_library_that_the_project_builds_are_left_out(oar, found):
    files = {
        "deps/oar-src/include/oar/member.h": (oar.include() / "oar/member.h").read_text(),
        "deps/oar-src/src/member.cpp": "#include <oar/member.h>\nint Boat::seats() { return 1; }\n",
        "a.cpp": program("member"),
    }
    files["deps/oar-src/src/member.cpp"] += "#include <oar/removed.h>\n"
    files["deps/oar-src/include/oar/removed.h"] = (oar.include() / "oar/removed.h").read_text()
    oar.project(files, "-Ideps/oar-src/include", installed=None)
    assert found() == {("a.cpp", 2): "breaks"}
    assert found("--no-compile") == {("a.cpp", None): "cannot_tell"}


def test_a_header_that_only_an_unlisted_umbrella_misses_is_no_finding_of_the_users(crawl, tmp_path):
    def release(name):
        return {"Lib/Core": f'#include "src/{name}.h"', f"Lib/src/{name}.h": "struct Half {};"}

    library = TwoReleases.of(tmp_path, release("GpuHalf"), release("Half"))
    write_files(Path("app"), {"a.cpp": "#include <Lib/Core>\n"})
    command = f"{needs.program('g++')} -isystem {tmp_path}/1/include -c a.cpp"
    entry = {"directory": ".", "file": "a.cpp", "command": command}
    Path("app/compile_commands.json").write_text(json.dumps([entry]))
    (finding,) = crawl("upgrade", 1, 2, "app", "--json", *library.flags).json["findings"]
    assert (finding["kind"], finding["name"], finding["fix"]) == (
        "header_unlisted",
        "Lib/Core",
        None,
    )


def test_a_file_whose_own_header_is_not_found_is_not_skipped(oar, found):
    oar.project({"a.cpp": '#include "generated.h"\n', "b.cpp": program("comment")})
    assert found() == {("a.cpp", 1): "cannot_tell"}


def test_an_include_that_climbs_into_the_library_gets_the_new_header(oar, found):
    oar.project({"a.cpp": program("member").replace("<oar/", "<../include/oar/")})
    assert found() == {("a.cpp", 2): "breaks"}


def test_a_bare_include_does_not_find_a_header_that_moved(oar, found):
    code = "#include <moved.h>\n#include <knot.h>\n"
    oar.project({"a.cpp": code}, f"-I{oar.include()}/oar", installed=None)
    assert found() == {("a.cpp", 1): "breaks"}


def test_the_library_need_not_be_installed(oar, found):
    oar.project({"a.cpp": program("member"), "b.cpp": program("default")}, installed=None)
    assert found() == {("a.cpp", 2): "breaks"}


def test_code_that_does_not_use_the_library_is_no_pass(oar, upgrade):
    oar.project({"a.cpp": "int x;\n"})
    ran = upgrade("--json")
    assert (ran.code, ran.json["complete"]) == (3, False)
    assert "Is it the right site?" in ran.err


def test_an_installed_header_that_is_unlike_its_listing_is_not_taken_for_anothers(crawl, tmp_path):
    """In a folder that many libraries share, its name alone does not make it this one's."""
    listed = {"net.h": "int net_open(void);", "tls.h": "int tls_start(void);"}
    library = TwoReleases.of(tmp_path, listed, listed)
    others = {f"other{n}.h": "" for n in range(5)}
    installed = {"net.h": "#pragma once\nint net_open(void);\n", "tls.h": "int legacy(void);\n"}
    write_files(tmp_path / "usr", others | installed)
    code = "#include <net.h>\n#include <tls.h>\nint f(void) { return legacy(); }\n"
    command = f"{needs.program('gcc')} -isystem {tmp_path}/usr -c a.c"
    entry = {"directory": ".", "file": "a.c", "command": command}
    write_files(Path("app"), {"a.c": code, "compile_commands.json": json.dumps([entry])})
    ran = crawl("upgrade", 1, 2, "app", *library.flags)
    assert ran.code == 3 and "tls.h" in ran.out


def test_no_message_names_the_mirror(oar, upgrade):
    code = "#include <oar/template.h>\nint weight = weigh([] {});\n"
    oar.project({"a.cpp": code}, compiler="clang++")
    out = upgrade().out
    assert f"lambda at {Path('app/a.cpp').absolute()}" in out and "doxycrawl-" not in out
