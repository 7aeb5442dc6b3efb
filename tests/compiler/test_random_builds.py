"""Random layouts, builds and changes. The judge is a real build with the release's real headers."""

import random
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import NEWEST_GCC, program
from tests.support.sweeps import sampled

OLD = {
    "config.h": "#define MILL_SLOTS 4",
    "gear.h": "namespace mill {\nstruct Gear {\nint teeth() const;\n};\nint turn(int);\n}",
    "parts/belt.h": "namespace mill {\nstruct Belt { int length; };\n}",
    "parts/axle.h": "namespace mill {\nstruct Axle { int width; };\n}",
    "wheel.h": "#include @config.h@\n#include @gear.h@\n#include @parts/belt.h@\n"
    "namespace mill {\nstruct Wheel {\nvirtual void spin();\nGear gear;\n};\n}",
}
HELPER = "namespace mill {\nenum Mode { Fast, Slow };\n}"
"""In a file whose ending Doxygen does not know."""

# Each gives a header, a text in it and the text's replacement. Without a text, the
# replacement is the whole header, or None if that is removed.
CHANGES = {
    "nothing": [],
    "comment": [("gear.h", "struct", "// Why.\nstruct")],
    "addition": [("gear.h", "int turn(int);", "int turn(int);\nint stop();")],
    "member": [("gear.h", "teeth", "cogs")],
    "signature": [("gear.h", "turn(int)", "turn(int, int)")],
    "virtual": [("wheel.h", "virtual ", "")],
    "macro": [("config.h", "MILL_SLOTS", "MILL_BAYS")],
    "include": [("wheel.h", "#include @parts/belt.h@\n", "")],
    "removal": [("parts/axle.h", "", None)],
    "renaming": [
        ("parts/belt.h", "", None),
        ("parts/strap.h", "", OLD["parts/belt.h"]),
        ("wheel.h", "belt.h", "strap.h"),
    ],
    "helper": [("modes.def", "Slow", "Idle")],
}
USES = [
    "int a{n}(mill::Gear gear) {{ return gear.teeth(); }}",
    "int b{n} = mill::turn(1);",
    "struct Mine{n} : mill::Wheel {{ void spin() override; }};",
    "int c{n} = MILL_SLOTS;",
    "mill::Belt d{n};",
    "#include @parts/axle.h@",
    "#include @parts/belt.h@",
    "#if __has_include(@parts/axle.h@)\n#include @parts/axle.h@\n#endif",
    "#if !__has_include(@parts/strap.h@)\n#include @parts/belt.h@\n#endif",
]


class Draw(NamedTuple):
    install: str
    build: str
    change: str
    is_system: bool
    has_umbrella: bool
    has_helper: bool
    compiler: str

    def installed_as(self, name):
        return f"mill/{Path(name).name if self.install == 'flat' else name}"

    def spelled(self, text, includer=None):
        """A vendored copy is on no include path, so all its includes are relative."""
        parts = text.split("@")
        for at in range(1, len(parts), 2):
            if self.install != "vendored":
                parts[at] = f"<{self.installed_as(parts[at])}>"
            elif includer is None:
                parts[at] = f'"../ext/mill/{parts[at]}"'
            else:
                parts[at] = f'"{"../" * includer.count("/")}{parts[at]}"'
        return "".join(parts)


def drawn(chance, compilers):
    build = chance.choice(["plain", "unity", "precompiled", "fetched"])
    install = "prefix" if build == "fetched" else chance.choice(["prefix", "flat", "vendored"])
    change = chance.choice(list(CHANGES))
    is_system, has_umbrella = chance.random() < 0.5, chance.random() < 0.2
    has_helper = change == "helper" or chance.random() < 0.2
    compiler = chance.choice(compilers)
    return Draw(install, build, change, is_system, has_umbrella, has_helper, compiler)


def headers_of(draw, *, is_new):
    texts = dict(OLD)
    if draw.has_helper:
        texts |= {"modes.def": HELPER, "wheel.h": f"#include @modes.def@\n{OLD['wheel.h']}"}
    for name, old, new in CHANGES[draw.change] if is_new else ():
        texts[name] = texts[name].replace(old, new) if old else new
    if draw.has_umbrella:
        texts["Mill"] = "#include @wheel.h@"
    return {n: f"#pragma once\n{draw.spelled(t, n)}\n" for n, t in texts.items() if t is not None}


def application(draw, chance):
    uses = USES + [f"auto {v}{{n}} = mill::Slow;" for v in "efg" if draw.has_helper]
    first = "#include @Mill@" if draw.has_umbrella else "#include @wheel.h@"
    files = {"src/common.h": f"#pragma once\n{first}\n", "src/alone.cpp": "int alone;\n"}
    for n in range(2):
        lines = ['#include "common.h"', *(use.format(n=n) for use in chance.sample(uses, 2))]
        files[f"src/part{n}.cpp"] = "\n".join(lines) + "\n"
    lists = ["cmake_minimum_required(VERSION 3.16)", "project(app CXX)"]
    lists.append(f"add_library(app OBJECT {' '.join(n for n in files if n.endswith('.cpp'))})")
    system = "SYSTEM" * draw.is_system
    if draw.build == "fetched":
        lists += [
            "include(FetchContent)",
            f"FetchContent_Declare(mill URL {Path('library').absolute()})",
            "FetchContent_MakeAvailable(mill)",
            "target_link_libraries(app PRIVATE mill)",
        ]
    elif draw.install != "vendored":
        folder = Path("library/include").absolute()
        lists.append(f"target_include_directories(app {system} PRIVATE {folder})")
    if draw.build == "unity":
        lists.append("set_target_properties(app PROPERTIES UNITY_BUILD ON)")
    if draw.build == "precompiled":
        lists.append("target_precompile_headers(app PRIVATE src/common.h)")
    return {n: draw.spelled(text) for n, text in files.items()} | {
        "CMakeLists.txt": "\n".join(lists)
    }


def install(draw, headers):
    folder = Path("app/ext" if draw.install == "vendored" else "library/include")
    shutil.rmtree(folder, ignore_errors=True)
    write_files(folder, {draw.installed_as(name): text for name, text in headers.items()})
    if draw.build == "fetched":  # Its own source uses all that this release has.
        source = "".join(f"#include <mill/{name}>\n" for name in headers)
        source += "int mill::Gear::teeth() const { return 1; }\n" * ("teeth" in headers["gear.h"])
        lists = "add_library(mill OBJECT src/mill.cpp)\n"
        lists += f"target_include_directories(mill {'SYSTEM' * draw.is_system} PUBLIC include)"
        write_files(Path("library"), {"src/mill.cpp": source, "CMakeLists.txt": lists})


def builds(draw, folder):
    settings = [f"CXX_COMPILER={program(draw.compiler)}", "CXX_COMPILER_FORCED=1"]
    options = [f"-DCMAKE_{each}" for each in (*settings, "EXPORT_COMPILE_COMMANDS=1")]
    configure = [program("cmake"), "-GNinja", "-Sapp", f"-B{folder}", *options]
    subprocess.run(configure, check=True, capture_output=True)
    return subprocess.run([program("ninja"), "-C", folder], capture_output=True).returncode == 0


@pytest.mark.parametrize("seed", sampled(range(100), range(1, 4)))
def test_no_break_passes_and_no_sound_code_breaks(seed, crawl):
    chance = random.Random(seed)
    draw = drawn(chance, ["g++"] if seed < 6 else ["g++", "clang++", NEWEST_GCC])
    write_files(Path("app"), application(draw, chance))
    releases = {"2.0": headers_of(draw, is_new=True), "1.0": headers_of(draw, is_new=False)}
    prefix = chance.choice(["include/mill/", "mill/", ""])  # As STRIP_FROM_PATH leaves it.
    is_sound = {}
    for version, headers in releases.items():
        sources = write_files(Path(version), {prefix + name: t for name, t in headers.items()})
        write_files(sources, {"tests/gear.h": "struct Gear;\n"} if prefix else {})
        document(sources, Path("site", version).absolute())
        install(draw, headers)
        is_sound[version] = builds(draw, f"app/build-{version}")
    assert is_sound["1.0"], draw

    ran = crawl("upgrade", "1.0", "2.0", "app/build-1.0", "--base-url", "site")
    story = f"{draw} {prefix}\n{ran.out}{ran.err}"
    expected = 0 if is_sound["2.0"] else 4
    lacks_something = draw.has_helper or draw.has_umbrella
    assert ran.code in ((expected, 3) if lacks_something else (expected,)), story
    assert lacks_something or "cannot tell" not in ran.out, story
