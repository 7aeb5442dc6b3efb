"""Real builds' commands: what is run, what is never written, and what is run only once."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from crawler.upgrading.compiler import processes
from tests.compiler.oar import BREAKS, CAUSES, program
from tests.support import needs
from tests.support.commands import finish, start
from tests.support.doxygen import write_files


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
    findings = crawl("upgrade", "1.0", "2.0", "build", "--compile", "--json", *oar.flags).json
    broken = {Path(each["file"]).stem: each["verdict"] for each in findings["findings"]}
    assert broken == {name: "breaks" for name in causes if name in BREAKS}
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
    assert found() == {("a.cpp", 3): "breaks", ("b.h", 2): "breaks"}
    assert set(spy.checked()) == set(files)


def test_no_command_is_run_without_the_flag(crawl, oar, spy):
    oar.project({"a.cpp": program("member")}, compiler=spy.path)
    ran = crawl.ok("upgrade", "1.0", "2.0", "app/compile_commands.json", *oar.flags)
    assert "--compile" in ran.out.splitlines()[-1] and not spy.checked()


def test_another_compiler_is_named_and_left_to_the_reader(oar, upgrade):
    oar.project({"a.cpp": program("member")}, compiler="C:/VC/cl.exe")
    ran = upgrade()
    assert ran.code == 3 and "1 file for cl went uncompiled" in ran.err
    oar.project({"a.cpp": program("removed")}, compiler="/opt/cuda/nvcc")
    assert upgrade("--json").json["findings"][0]["kind"] == "header_removed"


def test_what_cannot_be_run_is_a_clear_error(oar, upgrade):
    oar.project({"a.cpp": program("default"), "b.cpp": ""}, compiler="/not/installed/g++")
    upgrade().failed_with(2, "/not/installed/g++", "was not found")
    oar.project({"a.cpp": program("default"), "b.cpp": ""})
    Path("app/b.cpp").unlink()
    ran = upgrade()
    assert ran.code == 3 and "not on disk" in ran.err
    moved = {"directory": "/not/here", "file": str(Path("app/a.cpp").absolute()), "command": "g++"}
    Path("app/compile_commands.json").write_text(json.dumps([moved]))
    upgrade().failed_with(2, "stale", "/not/here")


def test_only_what_may_have_changed_is_compiled(oar, found, spy):
    files = {f"{name}.cpp": program(name) for name in ("member", "default", "comment")}
    oar.project(files | {"other.cpp": "int x;\n"}, compiler=spy.path)
    first = found()
    assert spy.checked() == ["default.cpp", "member.cpp", "member.cpp"]
    assert found() == first and not spy.checked()


def test_no_edit_leaves_a_stale_answer(oar, found, spy):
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


@pytest.mark.parametrize(("first", "why"), [("sleep 60", "seconds"), ("yes", "too much")])
def test_a_compiler_is_bounded(oar, upgrade, spy, monkeypatch, first, why):
    monkeypatch.setattr(processes, "MAX_SECONDS", 0.2 if why == "seconds" else 60)
    monkeypatch.setattr(processes, "MAX_OUTPUT_BYTES", 1000)
    spy.write(first)
    oar.project({"a.cpp": program("member")}, compiler=spy.path)
    ran = upgrade()
    assert ran.code == 3 and why in ran.out


def test_ctrl_c_ends_every_compiler(oar, spy, tmp_path):
    pids, temporary = tmp_path / "pids", tmp_path / "temporary"
    temporary.mkdir()
    spy.write(f"sleep 60 & echo $! >> {pids}; wait")
    oar.project({"a.cpp": program("member"), "b.cpp": program("const")}, compiler=spy.path)
    process = start(
        "supports", "app", "-j", 2, *oar.flags, env=os.environ | {"TMPDIR": str(temporary)}
    )
    while not pids.exists() or len(pids.read_text().split()) < 2:
        assert process.poll() is None, finish(process).err
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
    for pid in pids.read_text().split():
        state = Path(f"/proc/{pid}/stat")
        assert not state.exists() or state.read_text().split()[2] in "ZX"
    assert not list(temporary.iterdir())
