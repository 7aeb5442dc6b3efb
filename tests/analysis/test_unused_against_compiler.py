"""Includes that are marked unused can go: g++ compiles each cut, with `must_add` applied."""

import asyncio

import networkx
import pytest

import crawler
from tests.support.cuts import checkout
from tests.support.doxygen import run_doxygen, sample_library
from tests.support.needs import library


def verdicts(sources, tmp_path, flags, **settings):
    """For each unused include, the errors in the files that lose anything."""
    settings |= {"HAVE_DOT": "NO", "GENERATE_XML": "NO", "STRIP_FROM_PATH": "."}
    site = run_doxygen(sources, tmp_path / "docs", **settings)
    options = crawler.Options(pages="all", listings="all")
    graph = asyncio.run(crawler.crawl(base_url=site, options=options)).graph
    names = crawler.load_names(base_url=site)
    copy = checkout(sources, tmp_path / "copy", *flags)
    rows = crawler.top(graph, names=names, unit="lines", unused=True, limit=None).includes
    for row in rows:
        cut = crawler.cut(graph, row.source, row.target, names=names)
        changed = {*losers(graph, row), *(each.file for each in cut.must_add)}
        yield (row.source, row.target), copy.refused_after(cut, sorted(changed))


def losers(graph, row):
    """The files that no longer reach the cut header. All others see the same declarations."""
    digraph = graph.to_networkx()
    digraph.remove_edge(row.source, row.target)
    above = networkx.ancestors(digraph, row.source) | {row.source}
    return above - networkx.ancestors(digraph, row.target) | {row.source}


def assert_all_compile(found, least):
    refused = {include: errors for include, errors in found.items() if errors}
    assert len(found) >= least and not refused


@pytest.mark.slow
def test_each_unused_include_of_the_sample_library_can_go(tmp_path):
    sources, flags = (
        sample_library(tmp_path / "sample"),
        ("-xc++", "-std=c++17", "-Iinclude", "-Isrc"),
    )
    assert_all_compile(dict(verdicts(sources, tmp_path, flags, SOURCE_BROWSER="YES")), 5)


@pytest.mark.slow
def test_each_unused_include_of_libxml2_can_go(tmp_path):
    sources = library("libxml2", "2.13.9") / "libxml2"
    settings = {"EXTRACT_ALL": "NO", "INCLUDE_PATH": "."}
    assert_all_compile(dict(verdicts(sources, tmp_path, ("-xc", "-I."), **settings)), 15)
