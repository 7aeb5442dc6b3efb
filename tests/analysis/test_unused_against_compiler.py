"""Includes that are marked unused can go: g++ compiles each cut, with `must_add` applied."""

import networkx
import pytest

import crawler
from crawler.workspace.snapshot import from_folder
from tests.support.cuts import checkout
from tests.support.doxygen import run_doxygen, sample_library
from tests.support.needs import library


def verdicts(sources, tmp_path, flags, **settings):
    """For each unused include, the errors in the files that lose anything."""
    settings |= {"HAVE_DOT": "NO", "GENERATE_XML": "NO", "STRIP_FROM_PATH": "."}
    side = from_folder(run_doxygen(sources, tmp_path / "docs", **settings), with_names=True)
    copy = checkout(sources, tmp_path / "copy", *flags)
    rows = crawler.top(side.graph, names=side.names, unit="lines", unused=True, limit=None).includes
    for row in rows:
        cut = crawler.cut(side.graph, row.source, row.target, names=side.names)
        changed = {*losers(side.graph, row), *(each.file for each in cut.must_add)}
        yield (row.source, row.target), copy.refused_after(cut, sorted(changed))


def losers(graph, row):
    """Any other file is preprocessed to the same declarations as before."""
    digraph = graph.to_networkx()
    digraph.remove_edge(row.source, row.target)
    above = networkx.ancestors(digraph, row.source) | {row.source}
    return above - networkx.ancestors(digraph, row.target) | {row.source}


def assert_all_compile(found, least):
    refused = {include: errors for include, errors in found.items() if errors}
    assert len(found) >= least and not refused


@pytest.mark.slow
def test_on_the_sample_library(tmp_path):
    sources, flags = (
        sample_library(tmp_path / "sample"),
        ("-xc++", "-std=c++17", "-Iinclude", "-Isrc"),
    )
    assert_all_compile(dict(verdicts(sources, tmp_path, flags, SOURCE_BROWSER="YES")), 5)


@pytest.mark.slow
def test_on_libxml2(tmp_path):
    sources = library("libxml2", "2.13.9") / "libxml2"
    settings = {"EXTRACT_ALL": "NO", "INCLUDE_PATH": "."}
    assert_all_compile(dict(verdicts(sources, tmp_path, ("-xc", "-I."), **settings)), 15)
