"""The graph of a site built with Doxygen's defaults, against what `g++ -H` follows."""

import os
import subprocess

import pytest

from tests.support.answers import edges
from tests.support.doxygen import DOXYGEN, sample_library, write_files
from tests.support.needs import library, program
from tests.support.sweeps import slow

# System headers are not looked for, since reading them takes most of the time.
FLAGS = "-std=c++20 -x c++ -nostdinc -M -MG -Iinclude -Isrc -DFMT_HEADER_ONLY"


def compile_in(folder, *arguments):
    command = [program("g++"), *FLAGS.split(), *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def followed(root, path):
    """(includer, included) for each header that the compiler enters, by paths below `root`."""
    chain = [path]
    for line in compile_in(root, "-H", path).stderr.splitlines():
        dots, _, name = line.partition(" ")
        if set(dots) == {"."}:
            chain[len(dots) :] = [os.path.normpath(name)]
            yield chain[-2], chain[-1]


def seen_directly(root, path, listed, scratch):
    """-H is silent on a header that came in before. So here the other listed ones are empty."""
    write_files(scratch, {other: f"// {other}" for other in listed})
    write_files(scratch, {path: (root / path).read_bytes()})
    return set(followed(scratch, path))


@pytest.mark.parametrize("name", ["sample", slow("fmt")])
def test_the_graph_has_what_the_compiler_follows_and_no_more(crawl, tmp_path, name):
    root = sample_library(tmp_path / "lib") if name == "sample" else library("fmt", "11.0.2").parent
    folders = "include/fmt" if name == "fmt" else "."
    config = f"INPUT={folders}\nRECURSIVE=YES\nOUTPUT_DIRECTORY={tmp_path}\nGENERATE_LATEX=NO\n"
    config += "HAVE_DOT=NO\n"  # Doxygen's default, which Debian changes.
    subprocess.run(
        [program(DOXYGEN), "-"], input=config.encode(), cwd=root, check=True, capture_output=True
    )
    graph = crawl.graph(tmp_path / "html", "--listings", "all", version=None)
    listed = {file["path"] for file in graph["files"]}
    conditional = {(include["from"], include["to"]) for include in graph["conditional"]}

    entered = {pair for path in listed for pair in followed(root, path)}
    entered = {pair for pair in entered if set(pair) <= listed and pair[0] != pair[1]}
    assert len(entered) >= 15 and entered <= edges(graph) | conditional
    for source, target in edges(graph) - entered:
        assert (source, target) in seen_directly(root, source, listed, tmp_path / "alone")
    assert len(edges(graph)) >= 12 and not edges(graph, "possible")
    assert bool(entered & conditional) == (name == "fmt")
