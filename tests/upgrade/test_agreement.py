"""`diff`, `keeps-providing` and the quick look agree about a name, and g++ confirms it."""

import random
from pathlib import Path

import pytest

from tests.support.doxygen import write_files
from tests.support.two_releases import TwoReleases

KINDS = {
    "struct {n} {{ int x; }};": "{q} object;",
    "int {n}(int);": "int x = {q}(1);",
    "extern int {n};": "int x = {q};",
    "enum {{ {n} }};": "int x = {q};",
    "typedef long {n};": "{q} x;",
}
WAYS = [
    "{here}",
    '#include "{other}"',
    '#include "{between}"',
    "#ifdef __linux__\n{here}\n#endif",
    '#ifdef __linux__\n#include "{other}"\n#endif',
    '#include "{other}.tcc"',
]
LOSSES = [
    "",
    "",
    "{forward}",
    "#include <stdio.h>",
    "#include <elsewhere/other.h>",
    "#ifdef _WIN32\n{here}\n#endif",
    '#ifdef _WIN32\n#include "{other}"\n#endif',
    '#include "empty.tcc"',
]


def families(seed, count):
    """Each has one name, a header that gives it in some way, and a program that uses it."""
    chance, old, new, programs = random.Random(seed), {"lib/empty.tcc": ""}, {}, {}
    for number in range(count):
        namespace, stem = chance.choice([("lib", "thing"), ("", "thing"), ("", "lib_thing")])
        word, (declaration, use) = f"{stem}{number}", chance.choice(list(KINDS.items()))
        name, within = (
            f"{namespace}::{word}".lstrip(":"),
            "namespace lib {{ {} }}" if namespace else "{}",
        )
        parts = {
            "here": within.format(declaration.format(n=word)),
            "forward": within.format(f"struct {word};") * declaration.startswith("struct"),
            "other": f"other{number}.h",
            "between": f"between{number}.h",
        }
        old[f"lib/other{number}.h"] = old[f"lib/other{number}.h.tcc"] = parts["here"]
        old[f"lib/between{number}.h"] = f'#include "other{number}.h"'
        old[f"lib/top{number}.h"] = chance.choice(WAYS[:-1]).format(**parts)
        new[f"lib/top{number}.h"] = chance.choice(WAYS + LOSSES * 2).format(**parts)
        programs[f"lib/top{number}.h", name] = (
            f"#include <lib/top{number}.h>\n{use.format(q=name)}\n"
        )
    return old, old | new, programs


@pytest.mark.parametrize(("seed", "count"), [(1, 50), pytest.param(2, 400, marks=pytest.mark.slow)])
def test_the_three_commands_agree(seed, count, crawl, tmp_path):
    old, new, programs = families(seed, count)
    library = TwoReleases.of(tmp_path, old, new, {"elsewhere/other.h": ""})
    files = {f"app/p{number}.cpp": key for number, key in enumerate(programs)}
    write_files(Path(), {path: programs[key] for path, key in files.items()})
    Path("rules.toml").write_text('[[rule]]\nname = "r"\nkind = "keeps-providing"\nfrom = ["**"]')
    crawl.ok("--version", 1, "--version", 2, "--listings", "all", *library.flags)

    looked = crawl("upgrade", 1, 2, "app", "--no-compile", "--json", *library.flags).json
    risks = {files[each["file"]] for each in looked["findings"] if each["verdict"] == "at_risk"}
    diff = {
        (header.removeprefix("include/"), each["name"]): each["verdict"] == "breaks"
        for each in crawl("diff", 1, 2, "--json", *library.flags).json["breaks"]["names"]
        for header in each["headers"]
    }
    gate = "check", "--rules", "rules.toml", "--version", 2, "--against", 1, "--json"
    checked = crawl(*gate, *library.flags).json
    rule = {
        (v["chain"][0].removeprefix("include/"), v["name"]): True for v in checked["violations"]
    }
    rule |= {
        (u["file"].removeprefix("include/"), u["name"]): False for u in checked["undetermined"]
    }

    assert diff == rule and {key for key in diff if diff[key]} <= risks <= diff.keys()
    assert min(list(diff.values()).count(is_sure) for is_sure in (True, False)) > count / 8
    assert library.refused("1", list(files)) == set()
    broken = {files[path] for path in library.refused("2", list(files))}
    assert {key for key, is_sure in diff.items() if is_sure} <= broken <= diff.keys()
