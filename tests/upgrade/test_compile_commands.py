"""A compilation database is read as its compilers would read it, on any platform."""

import json
from pathlib import Path, PureWindowsPath

import pytest

from crawler.upgrading.project.compile_commands import read_compile_commands
from crawler.upgrading.project.paths import common_folders, relative_if_possible
from tests.support.doxygen import write_files

CORE = "#include <reef/core.h>\n"
TEXT = "#include <reef/text.h>\n"
NEXT = "#include_next <reef/core.h>\n"
USE = "int x = reef::join(1);\n"


def database(*commands):
    """Each command ends in the name of its file."""
    entries = [{"directory": ".", "file": c.split()[-1], "command": c} for c in commands]
    return (
        write_files(Path(), {"compile_commands.json": json.dumps(entries)})
        / "compile_commands.json"
    )


def read(command):
    return read_compile_commands(database(f"{command} a.cpp"))[0]


def findings(upgrade, *commands):
    found = upgrade(database(*commands), "--json").json["findings"]
    return [(each["file"], each["line"], each["verdict"]) for each in found]


@pytest.mark.parametrize(
    "command",
    [
        "g++ -include pch.h -I inc -DA=2",
        "g++ --include=pch.h --include-directory=inc --define-macro=A=2",
        "g++ --include pch.h --include-directory inc --define-macro A=2",
        "ccache g++ -Wp,-include,pch.h,-DA=2 -Xpreprocessor -Iinc",
        "clang++ -Xclang -include-pch -Xclang pch.h.pch -Xclang -include -Xclang pch.h -Iinc -DA=2",
        "cl /FIpch.h /I inc /DA=2 /link /DEBUG",
        "sccache CL.EXE -FIpch.h -Iinc /D A=2",
        "clang-cl-17 /clang:-includepch.h /Iinc -DA=2",
        "clang --driver-mode=cl /FI pch.h /Iinc /DA=2",
        "g++ @outer.rsp",
    ],
)
def test_each_spelling_of_a_flag_means_the_same(command):
    write_files(Path(), {"outer.rsp": "-include 'pch.h'\n@inner.rsp", "inner.rsp": "-Iinc\n-DA=2"})
    flags = read(command).flags
    assert (flags.forced, flags.searched) == (("pch.h",), (Path("inc").absolute(),))
    assert (flags.defines, flags.unknown) == ({"A": "2"}, None)


@pytest.mark.parametrize(
    "flag", ["-include-pch all.pch", "@absent.rsp", "@itself.rsp", "-fmodules", "-iwithprefixinc"]
)
def test_a_flag_that_is_not_followed_is_named(flag):
    write_files(Path(), {"itself.rsp": "@itself.rsp"})
    assert read(f"clang++ -O2 {flag}").flags.unknown == flag


def test_a_windows_command_keeps_its_backslashes_and_loses_its_quotes():
    write_files(Path(), {"obj/more.rsp": '/external:I"sdk\\a b"\r\n/UOLD'.encode("utf-16")})
    line = r'"C:\Program Files\VC\cl.exe" /I"my dir\inc" /Isrc\it' + "'s "
    command = read(line + r'/I"end\\" /DNAME=\"x\" @obj\more.rsp')
    assert command.arguments[:2] == (r"C:\Program Files\VC\cl.exe", r"/Imy dir\inc")
    folders = [*command.flags.searched, *command.flags.system]
    assert folders == [Path(p).absolute() for p in ("my dir/inc", "src/it's", "end", "sdk/a b")]
    assert command.flags.defines == {"NAME": '"x"', "OLD": None}


def test_a_posix_command_is_split_as_a_shell_does():
    command = read(r"g++ -Imy\ dir '-DNAME=a b' /Include/x.o")
    assert command.flags.searched == (Path("my dir").absolute(),)
    assert command.flags.defines == {"NAME": "a b"}


def test_a_path_that_begins_as_a_flag_of_cl_is_no_flag():
    assert read_compile_commands(database("clang-cl /Data/a.cpp"))[0].flags.defines == {}


def test_a_windows_database_is_checked(upgrade):
    write_files(Path(), {"my inc/app.h": CORE, "src/a.cpp": f"#include <app.h>\n{USE}"})
    assert findings(upgrade, r'C:\VC\cl.exe /I".\my inc" /c src\a.cpp') == [
        ("src/a.cpp", 2, "breaks")
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_database_may_be_saved_as_windows_tools_do(encoding, upgrade):
    write_files(Path(), {"a.cpp": CORE + USE})
    Path("BUILD.JSON").write_text(database("cl a.cpp").read_text(), encoding)
    assert upgrade("BUILD.JSON").code == 4


def test_paths_may_lie_on_several_drives():
    folders = map(PureWindowsPath, [r"C:\app\src", r"D:\build", r"c:\App\test", r"\\nas\share\x"])
    assert list(map(str, common_folders(folders))) == [r"C:\app", r"D:\build", r"\\nas\share\x"]
    here = PureWindowsPath(r"C:\app\build")
    assert relative_if_possible(PureWindowsPath(r"C:\app\src\a.cpp"), here) == r"..\src\a.cpp"
    assert relative_if_possible(PureWindowsPath(r"D:\gen\a.cpp"), here) == r"D:\gen\a.cpp"


@pytest.mark.parametrize("order", [1, -1])
def test_every_command_of_a_file_counts(order, upgrade):
    write_files(Path(), {"a.cpp": f"{CORE}#if GUI\n{USE}#endif\n"})
    commands = ["g++ -DGUI=0 a.cpp", "g++ -DGUI=1 a.cpp"][::order]
    assert findings(upgrade, *commands) == [("a.cpp", 3, "breaks")]


def test_a_header_is_checked_with_the_macros_of_each_includer(upgrade):
    header = f"{CORE}#if GUI == 1\n{USE}#elif GUI == 2\n{USE}#endif\n"
    write_files(
        Path(), {"app.h": header, **dict.fromkeys(["a.cpp", "b.cpp"], '#include "app.h"\n')}
    )
    assert findings(upgrade, "g++ -DGUI=0 a.cpp", "g++ -DGUI=1 b.cpp") == [("app.h", 3, "breaks")]


def test_past_many_configurations_a_use_is_still_reported(upgrade):
    write_files(Path(), {"a.cpp": f"{CORE}#if LEVEL == 15\n{USE}#endif\n"})
    commands = [f"g++ -DLEVEL={level} a.cpp" for level in range(20)]
    assert findings(upgrade, *commands) == [("a.cpp", 3, "at_risk")]


def test_a_header_is_searched_with_the_folders_of_each_includer(upgrade):
    sources = dict.fromkeys(["a.cpp", "b.cpp"], f'#include "app.h"\n{USE}')
    headers = {"app.h": "#include <port.h>\n", "one/port.h": TEXT, "two/port.h": CORE}
    write_files(Path(), sources | headers)
    assert findings(upgrade, "g++ -Ione a.cpp", "g++ -Itwo b.cpp") == [("b.cpp", 2, "breaks")]
    assert upgrade("compile_commands.json", "--json").json["files_checked"] == 5


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"one/reef/core.h": NEXT}, [("a.cpp", 2, "breaks")]),
        ({"one/reef/core.h": NEXT, "two/reef/core.h": TEXT}, []),
        (
            {"one/x.h": TEXT, "two/reef/core.h": '#include_next "x.h"\n', "three/x.h": NEXT},
            [("a.cpp", 2, "breaks")],
        ),
    ],
)
def test_include_next_goes_on_after_the_folder_of_its_file(headers, expected, upgrade):
    write_files(Path(), {**headers, "a.cpp": CORE + USE})
    assert findings(upgrade, "g++ -Ione -Itwo -Ithree a.cpp") == expected


@pytest.mark.parametrize(
    "flag", ["g++ --include=pch.h", "cl -FIpch.h", "clang++ -include-pch x.pch"]
)
def test_a_forced_header_is_never_overlooked(flag, upgrade):
    write_files(Path(), {"a.cpp": CORE + USE, "pch.h": TEXT})
    assert ("a.cpp", 2, "breaks") not in findings(upgrade, f"{flag} a.cpp")
