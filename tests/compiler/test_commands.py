"""Real builds' commands: what is run, what is never written, and what is run only once."""

import json
import os
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

from tests.compiler.oar import BREAKS, CAUSES, program
from tests.support import needs
from tests.support.commands import finish, start
from tests.support.doxygen import write_files
from tests.support.internals import limit_compiler_time
from tests.support.two_releases import TwoReleases


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=pytest.mark.slow)])
def test_nothing_is_written_to_the_build(oar, found, compiler, monkeypatch):
    monkeypatch.setenv("DEPENDENCIES_OUTPUT", "env.d")
    writing = "-MD -MF a.d -o a.o -save-temps -Wp,-MMD,b.d --coverage -fstack-usage -gsplit-dwarf"
    writing += {"g++": " -fdump-tree-all", "clang++": " -ftime-trace -MJ a.json"}[compiler]
    files = {"a.cpp": program("member"), "a.o": "built", "flags.rsp": writing}
    oar.project(files, "@flags.rsp", "-fdiagnostics-color=always", compiler=compiler)
    before = snapshot("app")
    assert found() == {("a.cpp", 2): "breaks"}
    assert snapshot("app") == before


def test_an_error_that_gcc_gives_only_while_it_generates_code(crawl, tmp_path):
    close = "int lib_close(int);"
    checked = f"__attribute__((warn_unused_result)) {close}"
    library = TwoReleases.of(tmp_path, {"lib/a.h": close}, {"lib/a.h": checked})
    write_files(Path("app"), {"a.c": "#include <lib/a.h>\nvoid f(void) { lib_close(1); }\n"})
    command = f"{needs.program('gcc')} -Werror -I{tmp_path}/1/include -c a.c"
    entry = {"directory": ".", "file": "a.c", "command": command}
    Path("app/compile_commands.json").write_text(json.dumps([entry]))
    ran = crawl("upgrade", 1, 2, "app", *library.flags)
    assert ran.code == 4 and "a.c:2: breaks: ignoring return value" in ran.out


def test_a_system_header_is_still_spared_warnings(oar, found, monkeypatch):
    flags = "-Werror", "-std=c++14"  # The header's `inline` variable is a warning there.
    files = {"a.cpp": "#include <oar/lenient.h>\n"}
    oar.project(files, *flags, found_by="-isystem")
    assert found() == {}
    oar.project(files, *flags)
    assert found() == {("a.cpp", 1): "breaks"}
    oar.project(files, *flags, installed=None)
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(oar.include()))
    assert found() == {}
    monkeypatch.setenv("CPATH", os.environ.pop("CPLUS_INCLUDE_PATH"))
    assert found() == {("a.cpp", 1): "breaks"}


@pytest.mark.parametrize("how", ["forced", "included"])
def test_a_precompiled_header_of_the_old_release_is_not_used(oar, found, how):
    first = '#include "all.h"' if how == "included" else ""
    files = {"all.h": "#include <oar/signature.h>\n", "a.cpp": f"{first}\nint x = row(1);\n"}
    oar.project(files, *(["-include", "all.h"] if how == "forced" else []))
    subprocess.run(["g++", f"-I{oar.include()}", "app/all.h"], check=True)
    assert found() == {("a.cpp", 2): "breaks"}


@pytest.mark.parametrize(
    ("compiler", "causes"),
    [
        ("g++", ["member", "default"]),
        pytest.param("g++", CAUSES, marks=pytest.mark.slow),
        pytest.param("clang++", CAUSES, marks=pytest.mark.slow),
    ],
)
def test_a_project_that_cmake_configured(crawl, oar, compiler, causes):
    lists = ["cmake_minimum_required(VERSION 3.16)", "project(app CXX)"]
    for name in causes:
        lists += [
            f"add_library(t_{name} OBJECT {name}.cpp)",
            f"target_include_directories(t_{name} SYSTEM PRIVATE {oar.include()})",
            f"target_compile_options(t_{name} PRIVATE {' '.join(CAUSES[name].flags)})",
        ]
    lists.append("target_precompile_headers(t_member PRIVATE <oar/member.h>)")
    files = {f"{name}.cpp": program(name) for name in causes}
    write_files(Path("app"), files | {"CMakeLists.txt": "\n".join(lists)})
    settings = {
        "CXX_COMPILER": needs.program(compiler),
        "CXX_COMPILER_WORKS": 1,
        "CXX_COMPILER_FORCED": 1,
        "EXPORT_COMPILE_COMMANDS": 1,
    }
    cmake = needs.program("cmake")
    options = [f"-DCMAKE_{key}={value}" for key, value in settings.items()]
    subprocess.run([cmake, "-Sapp", "-Bbuild", *options], check=True, capture_output=True)
    subprocess.run([cmake, "--build", "build", "-t", "t_member"], check=True, capture_output=True)
    before = snapshot("build")
    findings = crawl("upgrade", "1.0", "2.0", "build", "--json", *oar.flags).json
    broken = {Path(each["file"]).stem: each["verdict"] for each in findings["findings"]}
    others = {"standard": "cannot_tell", "warning": "at_risk"}
    expected = dict.fromkeys(BREAKS, "breaks") | others
    assert broken == {name: expected[name] for name in causes if name in expected}
    assert snapshot("build") == before


def test_a_launcher_is_left_out(oar, found):
    oar.project({"a.cpp": program("member")})
    database = Path("app/compile_commands.json")
    (command,) = json.loads(database.read_text())
    command["arguments"][:0] = ["/not/installed/ccache"]
    database.write_text(json.dumps([command]))
    assert found() == {("a.cpp", 2): "breaks"}


def test_plain_files_take_their_command_from_the_environment(oar, found, spy, monkeypatch):
    files = {"a.cpp": "#ifdef USE\n" + program("member") + "#endif\n", "b.h": program("const")}
    write_files(Path("app"), files)
    monkeypatch.setenv("CXX", spy.path)
    monkeypatch.setenv("CPPFLAGS", f"-I{oar.include()}")
    monkeypatch.setenv("CXXFLAGS", "-DUSE")
    assert found("--compile") == {("a.cpp", 3): "breaks", ("b.h", 2): "breaks"}
    assert set(spy.checked()) == set(files)


@pytest.mark.parametrize(
    ("start", "why"),
    [
        ("tools/g++", "lies in the project"),
        ("{app}/tools/g++", "lies in the project"),
        ("/proc/self/cwd/tools/g++", "was not found"),
        ("{elsewhere}/g++", "lies in the project"),
        ("sh tools/g++", "may be neither GCC nor Clang"),
        ("g++ -Btools", "-Btools may start"),
        ("g++ --pref=tools/", "--pref=tools/ may start"),
        ("g++ -wrapper tools/g++", "-wrapper may start"),
        ("g++ -specs=tools/specs", "may start"),
        ("g++ -Wp,-fplugin=tools/g++", "may start"),
        ("g++ -Wp,@tools/flags", "may start"),
        ("g++ @tools/flags", "-Btools may start"),
        ("clang++ -Xclang -load -Xclang tools/g++", "may start"),
        ("clang++ -fpass-plugin=tools/g++", "may start"),
        ("clang++ --config tools/flags", "may start"),
    ],
)
def test_by_default_nothing_is_run_that_the_project_supplies(
    oar, upgrade, start, why, tmp_path_factory
):
    needs.program("clang++" if "clang" in start else "g++")
    app, elsewhere = Path("app").absolute(), tmp_path_factory.mktemp("elsewhere")
    script = f"#!/bin/sh\ntouch {app}/ran\n"
    files = {"tools/g++": script, "tools/cc1plus": script, "tools/flags": "-Btools"}
    write_files(app, files | {"a.cpp": program("member")})
    for tool in (app / "tools").iterdir():
        tool.chmod(0o755)
    (elsewhere / "g++").symlink_to(app / "tools/g++")
    command = f"{start.format(app=app, elsewhere=elsewhere)} -I{oar.include()} -c a.cpp"
    entry = {"directory": str(app), "file": "a.cpp", "command": command}
    (app / "compile_commands.json").write_text(json.dumps([entry]))
    ran = upgrade()
    assert ran.code == 3 and why in ran.err and not (app / "ran").exists()


def test_the_projects_own_compiler_runs_only_with_the_compile_flag(oar, upgrade, spy):
    oar.project({"a.cpp": program("member")}, compiler=spy.path)
    assert upgrade("--no-compile").code == upgrade().code == 3 and not spy.checked()
    assert upgrade("--compile").code == 4 and spy.checked()


def test_a_file_for_another_compiler_is_named_and_gets_the_quick_look(oar, upgrade):
    oar.project({"a.cpp": program("member")}, compiler="C:/VC/cl.exe")
    ran = upgrade("--compile")
    assert ran.code == 3 and "No compiler judged app/a.cpp: the compiler C:/VC/cl.exe" in ran.err
    oar.project({"a.cpp": program("removed")}, compiler="/opt/cuda/nvcc")
    assert upgrade("--json").json["findings"][0]["kind"] == "header_removed"


def test_what_cannot_be_run_is_no_pass_and_says_why(oar, upgrade):
    oar.project({"a.cpp": program("default")}, "-fno-such-flag")
    ran = upgrade()
    assert ran.code == 3 and "refuses the command" in ran.err and "-fno-such-flag" in ran.err
    oar.project({"a.cpp": program("default"), "b.cpp": ""})
    Path("app/b.cpp").unlink()
    ran = upgrade()
    assert ran.code == 3 and "not on disk" in ran.err
    moved = {"directory": "/not/here", "file": str(Path("app/a.cpp").absolute()), "command": "g++"}
    Path("app/compile_commands.json").write_text(json.dumps([moved]))
    ran = upgrade()
    assert ran.code == 3 and "/not/here is gone; generate the database again" in ran.err


@pytest.mark.parametrize("added", ['"$@" -I{}', '-isystem {} "$@"'])
def test_a_compiler_that_adds_the_librarys_folder_by_itself(oar, found, added):
    line = f"exec {needs.program('g++')} {added.format(oar.include())}"
    wrapper = write_files(Path().absolute(), {"c++": f"#!/bin/sh\n{line}\n"}) / "c++"
    wrapper.chmod(0o755)
    files = {"a.cpp": program("signature"), "b.cpp": "#include <oar/lenient.h>\n"}
    oar.project(files, "-Werror", "-std=c++14", compiler=str(wrapper), installed=None)
    assert found("--compile") == {("a.cpp", 2): "breaks"}


def test_an_installed_header_that_cannot_be_swapped_is_no_pass(oar, upgrade):
    oar.project({"a.cpp": "#include HEADER\n"}, f'-DHEADER="{oar.include()}/oar/member.h"')
    ran = upgrade()
    assert ran.code == 3 and "by a path that cannot be redirected" in ran.out


def test_only_what_reads_the_library_is_compiled_and_only_once(oar, found, spy):
    files = {f"{name}.cpp": program(name) for name in ("member", "default", "comment")}
    oar.project(files | {"other.cpp": "int x;\n"}, compiler=spy.path)
    first = found("--compile")
    assert spy.checked() == ["comment.cpp", "default.cpp", "member.cpp", "member.cpp"]
    assert found("--compile") == first and not spy.checked()


def test_no_edit_leaves_a_stale_answer(oar, found, spy):
    found = partial(found, "--compile")
    code = "#include <oar/signature.h>\n#include <mine.h>\n#include <stdint.h>\n"
    code += "#if USE || USE_TOO\nint x = row(1);\n#endif\n"
    files = {"a.cpp": code, "second/mine.h": "", "system/stdint.h": "#include_next <stdint.h>\n"}
    flags = "-Ifirst", "-Isecond", "-isystem", "system"
    write_files(Path("app"), {"system/features.h": "#include_next <features.h>\n"})
    broken = {("a.cpp", 5): "breaks"}
    oar.project(files, *flags, compiler=spy.path)
    assert found() == {}
    # The user's header, one that only the system's headers include, and one that is found earlier.
    for name in ("second/mine.h", "system/features.h", "first/mine.h"):
        path = Path("app", name)
        before = path.read_text() if path.exists() else ""
        write_files(Path("app"), {name: before + "#define USE 1\n"})
        assert found() == broken, name
        path.write_text(before)
        assert found() == {}, name
    oar.project(files, *flags, "-DUSE", compiler=spy.path)
    assert found() == broken
    oar.project(files, *flags, compiler=spy.path)
    spy.write('set -- -DUSE_TOO "$@"')
    assert found() == broken


@pytest.mark.parametrize(("first", "why"), [("sleep 60", "seconds"), ("yes >&2", "too much")])
def test_a_compiler_is_bounded(oar, upgrade, spy, monkeypatch, first, why):
    limit_compiler_time(monkeypatch, 0.2 if why == "seconds" else 60)
    spy.write(first)
    oar.project({"a.cpp": program("member")}, compiler=spy.path)
    ran = upgrade("--compile")
    assert ran.code == 3 and why in ran.out + ran.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_compiler_and_no_folder(oar, spy, tmp_path, number):
    pids, temporary = tmp_path / "pids", tmp_path / "temporary"
    temporary.mkdir()
    spy.write(f"sleep 60 & echo $! >> {pids}; wait")
    oar.project({"a.cpp": program("member"), "b.cpp": program("const")}, compiler=spy.path)
    process = start(
        *("supports", "app", "-j", 2, *oar.flags),
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    while not pids.exists() or len(pids.read_text().split()) < 2:
        assert process.poll() is None, finish(process).err
        time.sleep(0.02)
    process.send_signal(number)
    assert finish(process).code == 128 + number
    for pid in pids.read_text().split():
        state = Path(f"/proc/{pid}/stat")
        assert not state.exists() or state.read_text().split()[2] in "ZX"
    assert not list(temporary.iterdir())
