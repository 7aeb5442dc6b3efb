"""Where an edit is not known to be safe, `--fix` changes nothing and prints the line to add."""

import json
from pathlib import Path

import pytest

from tests.support.doxygen import write_files
from tests.upgrade.test_fix import USE, sides

CORE = "#include <reef/core.h>\n"
TEXT = "#include <reef/text.h>\n"
PART = '#include "part.h"\n'
NESTED = "inside braces or a pragma region"

# The project, the file that needs reef/text.h, and the reason why it does not get it.
REFUSED = {
    "in an enum": (
        {"a.cpp": f'{CORE}enum E {{\n#include "x.def"\n}};\n', "x.def": "A = REEF_SEPARATOR,\n"},
        "x.def",
        NESTED,
    ),
    "in a class": ({"a.cpp": f"{CORE}struct A {{\n{PART}}};\n", "part.h": USE}, "part.h", NESTED),
    "in an initialiser": (
        {"a.cpp": f"{CORE}char c =\n{PART};\n", "part.h": "REEF_SEPARATOR\n"},
        "part.h",
        "with it, the compiler says",
    ),
    "through another fragment": (
        {"a.cpp": f'{CORE}namespace a {{\n#include "b.h"\n}}\n', "b.h": PART, "part.h": USE},
        "part.h",
        NESTED,
    ),
    "after a macro that opens a namespace": (
        {"a.cpp": f"{CORE}#define BEGIN namespace a {{\nBEGIN\n{PART}}}\n", "part.h": USE},
        "part.h",
        NESTED,
    ),
    "after a header that opens a namespace": (
        {"a.cpp": f'{CORE}#include "b.h"\n{PART}}}\n', "b.h": "namespace a {\n", "part.h": USE},
        "part.h",
        NESTED,
    ),
    "with C linkage": ({"a.cpp": f'extern "C" {{\n{CORE}}}\n{USE}'}, "a.cpp", NESTED),
    "packed there and in a namespace here": (
        {
            "a.cpp": f"#pragma pack(2)\n{CORE}#pragma pack()\nnamespace a {{\n{PART}}}\n",
            "part.h": USE,
        },
        "part.h",
        NESTED,
    ),
    "hidden": (
        {"a.cpp": f"#pragma GCC visibility push(hidden)\n{CORE}#pragma GCC visibility pop\n{USE}"},
        "a.cpp",
        NESTED,
    ),
    "wrapped elsewhere": (
        {"a.cpp": PART + USE, "part.h": f"#define size count\n{CORE}#undef size\n"},
        "a.cpp",
        "would no longer meet the same size",
    ),
    "in a file that fails anyway": ({"a.cpp": f"{CORE}{USE}typo;\n"}, "a.cpp", "does not compile"),
    "in a macro that C sees": (
        {
            "a.cpp": f"{CORE}{PART}int x = ONE;\n",
            "b.c": PART,
            "part.h": "#define ONE reef::join(1)\n",
        },
        "part.h",
        "with it, the compiler says",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_without_a_safe_place_is_left_alone(name, upgrade):
    files, file, reason = REFUSED[name]
    write_files(Path("app"), files)
    result = upgrade("app", "--fix", "--json").json
    assert {path.name: path.read_text() for path in Path("app").iterdir()} == files
    [edit] = result["manual_edits"]
    assert (edit["file"], edit["include"], result["fixed"]) == (f"app/{file}", "reef/text.h", [])
    assert reason in edit["reason"]


def test_every_output_gives_the_line_to_add_and_does_not_promise_it(upgrade):
    write_files(Path("app"), {**REFUSED["in a class"][0], "b.cpp": CORE + USE})
    line = "by hand: add #include <reef/text.h> in app/part.h"
    plain, patch = upgrade("app"), upgrade("app", "--patch")
    assert "--fix has an edit for all of them." in plain.out
    assert line in patch.err and "part.h" not in patch.out
    assert "by hand" in upgrade("app/a.cpp", "--fix", "--format", "markdown").out
    fixed = upgrade("app", "--fix")
    assert "1 file changed" in fixed.out and line in fixed.out


PLACED = {
    "above a pragma region": {
        "a.cpp": f'#include "b.h"\n+{TEXT}#pragma pack(push, 1)\n#include <reef/port.h>\n'
        f"#pragma pack(pop)\n{USE}",
        "b.h": CORE,
    },
    "above a linkage block": {
        "a.cpp": f'{CORE}+{TEXT}extern "C" {{\n#include <reef/port.h>\n}}\n{USE}'
    },
    "below the macro that it had": {
        "a.cpp": f"#include <reef/shape.h>\n#define REEF_BIG\n{CORE}+{TEXT}{USE}"
    },
    "below a guard of two lines": {
        "a.cpp": CORE + PART,
        "part.h": f"#ifndef PART_H\n#define PART_H \\\n 1\n+{TEXT}{USE}#endif\n",
    },
    "outside a comment": {"a.cpp": CORE + PART, "part.h": f"+{TEXT}/* A\n\n*/ {USE}"},
    "in the branch for C++": {
        "a.cpp": CORE + PART,
        "b.c": PART,
        "part.h": f"#include <stddef.h>\n#ifdef __cplusplus\n+{TEXT}{USE}#endif\n",
    },
    "under the condition of the use": {
        "a.cpp": f'#include "b.h"\nint y;\n#ifndef NO_REEF\n+{TEXT}{USE}#endif\n',
        "b.h": f"#ifndef NO_REEF\n{CORE}#endif\n",
    },
    "in a header included at the end": {
        "a.cpp": f"{CORE}struct A {{}};\n{PART}",
        "part.h": f"+{TEXT}{USE}",
    },
}


@pytest.mark.parametrize("name", PLACED)
def test_an_include_goes_where_it_changes_nothing_else(name, upgrade):
    write_files(Path("app"), {file: sides(edit)[0] for file, edit in PLACED[name].items()})
    assert upgrade("app", "--fix", "--json").json["findings"] == []
    assert {path.name: path.read_text() for path in Path("app").iterdir()} == {
        file: sides(edit)[1] for file, edit in PLACED[name].items()
    }


def use_in(header):
    return CORE + USE.replace("x", f"in_{Path(header).stem}")


def edited_headers(upgrade, argument):
    result = upgrade(argument, "--fix", "--json").json
    assert all("if it is yours" in edit["reason"] for edit in result["manual_edits"])
    return sorted(Path(file).name for file in result["changed_files"])


def test_only_files_below_a_given_folder_are_edited(upgrade):
    source = '#include <sdk.h>\n#include "own.h"\n#include "link.h"\n'
    headers = {name: use_in(name) for name in ("app/own.h", "include/sdk.h", "other/target.h")}
    write_files(Path(), {"app/a.cpp": source, **headers})
    Path("app/link.h").symlink_to("../other/target.h")
    assert edited_headers(upgrade, "app") == ["own.h"]


@pytest.mark.parametrize(
    ("build", "marker", "edited"),
    [
        ("build", "app/README", ["near.h"]),
        ("app/build", "app/README", ["near.h", "public.h"]),
        ("app/build", "app/.git/HEAD", ["common.h", "near.h", "public.h"]),
    ],
)
def test_of_a_database_only_the_tree_of_its_sources_is_edited(build, marker, edited, upgrade, reef):
    headers = ["app/src/near.h", "app/include/public.h", "app/common/common.h"]
    headers = [Path(name) for name in (*headers, "app/third_party/sdk/sdk.h", "opt/other.h")]
    arguments = ["g++", *reef.installed, *(f"-I{header.parent.absolute()}" for header in headers)]
    entry = {"directory": str(Path.cwd()), "file": "app/src/a.cpp", "arguments": arguments}
    files = {
        **{str(header): use_in(header) for header in headers},
        "app/src/a.cpp": "".join(f"#include <{header.name}>\n" for header in headers),
        f"{build}/compile_commands.json": json.dumps([entry]),
        marker: "",
    }
    write_files(Path(), files)
    assert edited_headers(upgrade, f"{build}/compile_commands.json") == edited
