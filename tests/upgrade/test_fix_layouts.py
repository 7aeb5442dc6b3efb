"""On files of random layouts, `--fix` is held to the machine code that g++ makes of them."""

import asyncio
import json
import random
import subprocess
from pathlib import Path

import pytest

import crawler
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import program

# Its layout, its linkage or whether it compiles at all depend on where it is included.
CRATE = """#pragma once
#define QUAY_SLOTS 4
int quay_weigh(int load);
namespace quay {
struct Crate {
  char mark;
  int load;
#ifdef QUAY_WIDE
  long more;
#endif
};
}
"""
DOCK = "#pragma once\n{}namespace quay {{ struct Dock {{}}; }}\n"
OLD = {
    "quay/crate.h": CRATE,
    "quay/dock.h": DOCK.format('#include "quay/crate.h"\n#include "quay/knot.h"\n'),
    "quay/knot.h": "struct Knot {};\n",
    "quay/rope.h": "#pragma once\nnamespace quay { struct Rope {}; }\n",
}
RELEASES = {"1.0": OLD, "2.0": {**OLD, "quay/dock.h": DOCK.format("")}}

DOCKS = ["#include <quay/dock.h>", '#include "wrapper.h"', "# include <quay/dock.h> /* a\nb */"]
OTHERS = [
    "#include <stddef.h>",
    "#include <quay/rope.h>",
    '#include "plain.h"',
    "#define QUAY_WIDE",
    "#define LONG_ONE \\\n  1",
    "// A comment \\\nthat goes on",
    "/* {\n\n#include <quay/crate.h>\n*/",
    "#if 0\nnamespace dead {\n#endif",
    "struct Early;",
    'const char* text{n} = R"(\n#include <new>\n}})";',
    "",
]
WRAPPINGS = [
    *["{}"] * 12,
    *["#ifdef A\n{}\n#endif"] * 3,
    "#ifdef A\n{0}\n#else\n{0}\n#endif",
    "#if defined(A) || defined(B)\n#ifdef __cplusplus\n{}\n#endif\n#endif",
    'extern "C" {{\n{}\n}}',
    "#pragma pack(push, 1)\n{}\n#pragma pack(pop)",
    "#pragma pack(2)\n{}\n#pragma pack()",
    '#include "pack.h"\n{}\n#include "unpack.h"',
    "#define QUAY_WIDE\n{}\n#undef QUAY_WIDE",
]
SCOPES = ["namespace app {{\n{}\n}}", "APP_BEGIN\nstruct First;\n{}\nAPP_END"]
GUARDS = [
    "#pragma once\n{}",
    "// Licence\n\n#ifndef PART_H\n#define PART_H \\\n  1\n{}\n#endif",
    "/* Licence\n\n*/ {}",
    "{}",
]
USE = """int size{n} = sizeof(quay::Crate) * 100 + alignof(quay::Crate) + QUAY_SLOTS;
int (*weigh{n})(int) = quay_weigh;"""
FIXED = {
    "plain.h": "#pragma once\nstruct Plain;\n",
    "pack.h": "#pragma pack(push, 1)\n",
    "unpack.h": "#pragma pack(pop)\n",
    "scope.h": "#define APP_BEGIN namespace app {\n#define APP_END }\n",
}


def random_project(seed):
    chance, numbers = random.Random(seed), iter(range(100))

    def wrapped(text, more=()):
        return chance.choice([*WRAPPINGS, *more]).format(text)

    def others():
        chosen = chance.choices(OTHERS, k=chance.choice([0, 0, 1, 2]))
        return [text.replace("{n}", str(next(numbers))) for text in chosen]

    def body(carrier):
        use = wrapped(USE.format(n=next(numbers)), SCOPES[:1])
        return "\n".join([*others(), carrier, *others(), use])

    carrier = wrapped(chance.choice(DOCKS))
    files = {**FIXED, "wrapper.h": f"#pragma once\n{wrapped(DOCKS[0])}\n"}
    if chance.random() < 0.5:
        return {**files, "main.cpp": body(carrier) + "\n"}
    part = body(chance.choice(["", carrier]))
    if chance.random() < 0.3:
        part = f"#include <stddef.h>\n#ifdef __cplusplus\n{part}\n#endif"
        files["plain.c"] = '#include "part.h"\n'
    main = ['#include "scope.h"', carrier, *others(), wrapped('#include "part.h"', SCOPES * 2)]
    part = chance.choice(GUARDS).format(part)
    return {**files, "part.h": part + "\n", "main.cpp": "\n".join(main) + "\n"}


@pytest.fixture(scope="session")
def quay(tmp_path_factory):
    home = tmp_path_factory.mktemp("quay")
    for version, files in RELEASES.items():
        document(write_files(home / version, files), home / "site" / version)
    return home


def test_a_header_without_a_guard_is_not_included_again(quay, crawl):
    write_files(Path(), {"a.cpp": "#include <quay/dock.h>\nKnot knot;\n"})
    ran = crawl("upgrade", "1.0", "2.0", "a.cpp", "--fix", "--base-url", quay / "site")
    assert "0 files changed" in ran.out and "has no include guard" in ran.out


def commands(folder, headers):
    """One for each source in each configuration."""
    has_choice = any(
        "A" in path.read_text().replace("(A)", " A ").split() for path in folder.glob("*.[ch]*")
    )
    return {
        (source.name, flag): [program("gcc"), "-S", "-o-", "-w", flag, f"-I{headers}", source.name]
        for source in folder.glob("*.c*")
        for flag in ("-DA", "-UA")[: 1 + has_choice]
    }


def builds(folder, headers):
    """The assembly that each command gives, or None where it does not compile."""
    runs = {
        build: subprocess.run(command, cwd=folder, capture_output=True)
        for build, command in commands(folder, headers).items()
    }
    return {build: None if ran.returncode else ran.stdout for build, ran in runs.items()}


@pytest.mark.parametrize(
    "seeds", [range(3), pytest.param(range(3, 250), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_no_edit_changes_the_program_and_what_is_fixed_compiles(seeds, quay):
    def fix(folder):
        where = {"base_url": quay / "site", "cache_dir": quay / "cache"}
        return asyncio.run(crawler.upgrade("1.0", "2.0", folder, fix=True, **where))

    fixed = refused = 0
    for seed in seeds:
        files = random_project(seed)
        folder = write_files(Path(f"app{seed}"), files)
        database = [
            {"directory": ".", "file": source, "arguments": command}
            for (source, _), command in commands(folder, quay / "1.0").items()
        ]
        (folder / "compile_commands.json").write_text(json.dumps(database))
        before, result = builds(folder, quay / "1.0"), fix(folder)
        before = {build: code for build, code in before.items() if code}
        story = "\n".join(
            f"--- {p}\n{p.read_text()}" for p in folder.glob("*.[ch]*") if p.name not in FIXED
        )
        refused += bool(result.manual_edits)
        if not result.changed_files:
            continue
        assert builds(folder, quay / "1.0").items() >= before.items(), story
        if not result.findings:
            assert builds(folder, quay / "2.0").items() >= before.items(), story
            fixed += bool(before)
        assert fix(folder).changed_files == (), story
    assert fixed >= len(seeds) / 4 and refused >= len(seeds) / 10
