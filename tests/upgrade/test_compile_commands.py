"""A compilation database is read as its compilers would read it."""

import json
import os
from pathlib import Path

import pytest

from tests.support.doxygen import write_files
from tests.support.internals import read_database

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
    return read_database(database(f"{command} a.cpp"))[0]


def findings(upgrade, *commands):
    """The installed library comes last on each command's include path."""
    parts = (command.rpartition(" ") for command in commands)
    whole = (f"{start} {os.environ['CPPFLAGS']} -c {file}" for start, _, file in parts)
    found = upgrade(database(*whole), "--json").json["findings"]
    return [(each["file"], each["line"], each["verdict"]) for each in found]


@pytest.mark.parametrize(
    "command",
    [
        "g++ -include pch.h -I inc -DA=2",
        "g++ --include=pch.h --include-directory=inc -D A=2",
        "g++ --include pch.h --include-directory inc -DA=2",
        "g++ -includepch.h -Iinc -DA=2",
        "ccache g++ -Wp,-include,pch.h,-DA=2,-MD,a.d -Xpreprocessor -Iinc",
        "clang++ -Xclang -include-pch -Xclang pch.h.pch -Xclang -include -Xclang pch.h -Iinc -DA=2",
        "g++ @outer.rsp",
    ],
)
def test_each_spelling_of_a_flag_means_the_same(command):
    write_files(Path(), {"outer.rsp": "-include 'pch.h'\n@inner.rsp", "inner.rsp": "-Iinc\n-DA=2"})
    flags = read(command).flags
    assert (flags.forced, flags.searched, flags.macros) == (("pch.h",), ["inc"], {"A": "2"})
    assert flags.unsafe is None and "a.d" not in flags.kept


def test_a_command_is_split_as_a_shell_does():
    flags = read(r"g++ -Imy\ dir '-DNAME=a b'").flags
    assert (flags.searched, flags.macros) == (["my dir"], {"NAME": "a b"})


def test_only_compilations_count_and_no_source_is_lost():
    entries = {
        "a.cpp": ["g++ -c a.cpp b.cpp", "clang -cc1 -emit-obj a.cpp", "", "moc a.cpp -o a.moc"],
        "a.h": ["g++ -DBAZEL -c a.cpp", "cp a.h copy.h"],
        "b.cpp": ["cd . && g++ -c b.cpp"],
    }
    rows = [{"directory": ".", "file": f, "command": c} for f in entries for c in entries[f]]
    write_files(Path(), dict.fromkeys(entries, "") | {"db.json": json.dumps(rows)})
    commands = [(c.file.name, c.program, c.flags.kept) for c in read_database(Path("db.json"))]
    assert commands[:2] == [("a.cpp", "g++", ()), ("a.cpp", "g++", ("-DBAZEL",))]
    assert [command[:2] for command in commands[2:]] == [("b.cpp", "")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_database_may_be_saved_as_windows_tools_do(encoding, upgrade):
    write_files(Path(), {"a.cpp": CORE + USE})
    Path("BUILD.JSON").write_text(
        database(f"g++ {os.environ['CPPFLAGS']} a.cpp").read_text(), encoding
    )
    assert upgrade("BUILD.JSON").code == 4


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
