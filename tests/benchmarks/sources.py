"""A generated library of Arm NN's size and one ten times that, from a folder and from a tag."""

import re

from tests.benchmarks.cases import crawl_case
from tests.benchmarks.measure import compare
from tests.benchmarks.sites import library
from tests.support import model
from tests.support.git import commit, repository

LINES_A_FILE = 200


def text_of(path, targets):
    name = re.sub(r"\W", "_", path)
    includes = "".join(f"#include <{target}>\n" for target in targets)
    functions = "".join(
        f"/// Gives part {n}.\nint {name}_{n}(const char* key,\n    int limit = {n});\n\n"
        for n in range(LINES_A_FILE // 4)
    )
    return f"#pragma once\n{includes}{functions}"


def cases(scratch, files):
    includes = dict(list(library(files * 12 // 10).items())[:files])
    folder = repository(scratch / str(files), {})
    for path, targets in includes.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text_of(path, targets))
    commit(folder, "v1")
    expected = set(model.answer(includes)["includes"])
    for kind, version in (("folder", "."), ("tag", "v1")):
        label = f"{len(includes):,} files, from a {kind}"
        yield crawl_case(label, folder, version, scratch / "cold", expected)


def run(scratch, runs):
    small, large = list(cases(scratch, 1600)), list(cases(scratch, 16_000))
    against = {big.label: little.label for big, little in zip(large, small, strict=True)}
    compare("Sources, into an empty cache", [*small, *large], runs, against)
