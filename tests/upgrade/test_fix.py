"""`--fix` and `--patch` change the includes, and no other byte."""

import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.doxygen import write_files
from tests.support.needs import program

USE = "int x = reef::join(1);\n"

# Lines that start with + are added by the fix, and those with - are taken out.
EDITS = {
    "in quotes": f'#include "reef/core.h"\n+#include "reef/text.h"\n{USE}',
    "indented": f"#  include <reef/core.h>  // why\n+#  include <reef/text.h>\n{USE}",
    "among the library's": "#include <reef/core.h>\n+#include <reef/text.h>\n\n#include <new>\n"
    + USE,
    "in sorted order": "#include <reef/core.h>\n+#include <reef/shape.h>\n#include <reef/text.h>\n"
    "reef::Shape s;\n",
    "a standard header": "#include <cassert>\n#include <new>\n+#include <stdint.h>\n\n"
    "#include <reef/bytes.h>\nuint8_t b;\n",
    "outside an unrelated #if": "#include <reef/core.h>\n+#include <reef/text.h>\n#ifdef A\n"
    f"#include <reef/shape.h>\n#endif\n{USE}",
    "inside a related #if": "#include <new>\n#ifndef A\n#include <reef/core.h>\n"
    f"+#include <reef/text.h>\n#endif\n#ifndef A\n{USE}#endif\n",
    "outside a namespace": "#include <reef/core.h>\n+#include <reef/text.h>\nnamespace app {\n"
    f"#include <reef/c_types.h>\n}}\n{USE}",
    "above the use": f"#include <reef/core.h>\n+#include <reef/text.h>\n{USE}"
    "#include <reef/os.h>\n",
    "above a later include": f"#include <reef/core.h>\n+#include <reef/text.h>\n{USE}"
    "#include <reef/text.h>\n",
    "in place": "-#include <reef/csv.h> // reef/csv.h\n+#include <reef/io/csv.h> // reef/csv.h\n",
    "not twice": "#include <reef/shape.h>\n-#include <reef/old.h>\nreef::Shape s;\n",
    "a public header": "#include <reef/core.h>\n+#include <reef/text.h>\nint x = reef::pad(1);\n",
}


def sides(edit):
    lines = edit.splitlines(keepends=True)
    before = "".join(line.removeprefix("-") for line in lines if line[0] != "+")
    return before, "".join(line.removeprefix("+") for line in lines if line[0] != "-")


def test_each_edit_is_in_the_files_own_style(upgrade):
    write_files(Path("app"), {f"{name}.cpp": sides(edit)[0] for name, edit in EDITS.items()})
    first = upgrade("app", "--fix", "--json")
    assert {path.stem: path.read_text() for path in Path("app").iterdir()} == {
        name: sides(edit)[1] for name, edit in EDITS.items()
    }
    assert (first.code, len(first.json["changed_files"])) == (0, len(EDITS))
    assert upgrade("app", "--fix", "--json").json["changed_files"] == []


@pytest.mark.parametrize(
    "edit",
    [
        f"// Licence\n#pragma once\n+#include <reef/text.h>\n{USE}",
        f"/* A */\n#ifndef PART_H\n#define PART_H\n+#include <reef/text.h>\n{USE}#endif\n",
        f"// Licence\n\n+#include <reef/text.h>\n{USE}",
        f"+#include <reef/text.h>\n/// About x.\n{USE}",
    ],
)
def test_a_header_without_includes_gets_one_below_its_guard(edit, upgrade):
    before, after = sides(edit)
    main = '#include <reef/core.h>\n#include "part.h"\n'
    write_files(Path(), {"part.h": before, "main.cpp": main})
    assert upgrade("main.cpp", "--fix").code == 0
    assert (Path("part.h").read_text(), Path("main.cpp").read_text()) == (after, main)


SAVED = {
    "plain": lambda text: text.encode(),
    "latin-1": lambda text: text.encode("latin-1"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}
BEFORE, AFTER = sides(
    "-#include <reef/csv.h>\n+#include <reef/io/csv.h>\n// Café\n#include <reef/core.h>\n"
    f"+#include <reef/text.h>\n{USE}"
)


def saved_every_way():
    write_files(Path("app"), {f"{name}.cpp": save(BEFORE) for name, save in SAVED.items()})


def test_a_file_gives_the_same_findings_and_keeps_its_form_however_it_is_saved(upgrade):
    saved_every_way()
    Path("app/plain.cpp").chmod(0o750)
    findings = upgrade("app", "--json").json["findings"]
    assert sorted((f["file"], f["line"]) for f in findings) == sorted(
        (f"app/{name}.cpp", line) for name in SAVED for line in (1, 4)
    )
    assert upgrade("app", "--fix").code == 0
    for name, save in SAVED.items():
        assert Path(f"app/{name}.cpp").read_bytes() == save(AFTER), name
    assert stat.S_IMODE(Path("app/plain.cpp").stat().st_mode) == 0o750
    assert len(list(Path("app").iterdir())) == len(SAVED)


def test_git_applies_the_patch(reef, upgrade):
    saved_every_way()
    command = ["upgrade", "1.0", "2.0", Path("app").absolute(), "--patch", *reef.flags]
    ran = subprocess.run([sys.executable, "-m", "crawler", *command], capture_output=True)
    assert ran.returncode == 4
    assert Path("app/plain.cpp").read_text() == BEFORE
    subprocess.run([program("git"), "apply"], input=ran.stdout, check=True)
    for name, save in SAVED.items():
        assert Path(f"app/{name}.cpp").read_bytes() == save(AFTER), name


def test_what_is_left_after_fixing_decides_the_exit_code(upgrade):
    write_files(Path(), {"main.cpp": f"#include <reef/core.h>\n{USE}int y = reef::legacy();\n"})
    ran = upgrade("main.cpp", "--fix", "--json")
    assert [(f["name"], f["line"]) for f in ran.json["findings"]] == [("reef::legacy", 4)]
    assert (ran.code, [f["name"] for f in ran.json["fixed"]]) == (4, ["reef::join"])


def test_a_link_stays_a_link_and_is_fixed_once(upgrade):
    write_files(Path("app"), {"a.cpp": BEFORE})
    Path("app/b.cpp").symlink_to("a.cpp")
    assert upgrade("app", "--fix", "--json").json["files_checked"] == 1
    assert Path("app/b.cpp").is_symlink() and Path("app/a.cpp").read_text() == AFTER
