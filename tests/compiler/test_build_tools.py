"""The databases that CMake, Meson and Ninja write, for each compiler."""

import subprocess
from pathlib import Path

import pytest

from tests.compiler.oar import program as source
from tests.support.doxygen import write_files
from tests.support.needs import NEWEST_GCC, program

pytestmark = pytest.mark.slow

FILES = {
    "pch/all.h": "#include <oar/all.h>\n",
    "lost.cpp": "// It has the library from the precompiled header.\noar::Knot knot;\n",
    "template.cpp": source("template"),
    "sound.cpp": source("default"),
    "seed.txt": "int generated;\n",
}
CMAKE = """cmake_minimum_required(VERSION 3.16)
project(app CXX)
set(CMAKE_CXX_STANDARD 20)
add_custom_command(OUTPUT made.cpp COMMAND cp ${CMAKE_SOURCE_DIR}/seed.txt made.cpp)
add_library(app lost.cpp template.cpp sound.cpp made.cpp)
target_include_directories(app SYSTEM PRIVATE OAR)
target_compile_options(app PRIVATE -Wall -Werror)
target_precompile_headers(app PRIVATE pch/all.h)
"""
MESON = """project('app', 'cpp', default_options: ['werror=true'])
static_library('app', 'lost.cpp', 'template.cpp', 'sound.cpp', cpp_pch: 'pch/all.h',
               cpp_args: ['-IOAR'])
"""
TOOLS = {
    "cmake": "cmake -GNinja -Sapp -Bbuild -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && ninja -Cbuild",
    "ninja": "cmake -GNinja -Sapp -Bbuild && ninja -Cbuild"
    " && ninja -Cbuild -t compdb >build/compile_commands.json",
    "meson": "meson setup build app && ninja -Cbuild",
}


@pytest.mark.parametrize("compiler", ["g++", "clang++", NEWEST_GCC])
@pytest.mark.parametrize("tool", TOOLS)
def test_a_real_database_is_judged_and_fixed(crawl, oar, tool, compiler, monkeypatch):
    for name in ("cmake", "ninja", tool):
        program(name)
    monkeypatch.setenv("CXX", program(compiler))
    recipes = {"CMakeLists.txt": CMAKE, "meson.build": MESON}
    write_files(
        Path("app"), FILES | {n: t.replace("OAR", str(oar.include())) for n, t in recipes.items()}
    )
    subprocess.run(TOOLS[tool], shell=True, check=True, capture_output=True)
    built = {path: path.stat().st_mtime_ns for path in Path("build").rglob("*")}

    def findings(*more):
        ran = crawl("upgrade", "1.0", "2.0", "build", "--json", *more, *oar.flags)
        assert not ran.json["manual_edits"]
        assert ran.json["complete"] and "No compiler" not in ran.err
        return [(each["file"], each["line"], each["verdict"]) for each in ran.json["findings"]]

    assert findings() == [("app/lost.cpp", 2, "breaks"), ("app/template.cpp", 2, "breaks")]
    assert findings("--fix") == [("app/template.cpp", 2, "breaks")]
    assert {path: path.stat().st_mtime_ns for path in Path("build").rglob("*")} == built
    subprocess.run(["ninja", "-Cbuild"], check=True, capture_output=True)
