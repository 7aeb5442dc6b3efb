"""Hide parts of a library as sites do. What an answer then calls certain must still be true."""

import random
from typing import NamedTuple

import pytest

import crawler
from tests.support.answers import graph_of, naive_reach

FILES = [f"lib/{folder}/f{n}.h" for n in range(4) for folder in "ab"] + ["lib/x.h", "lib/y.h"]
OUTSIDE = ["<vector>", "<zlib.h>"]


class Library(NamedTuple):
    includes: dict
    graph: crawler.Graph


def true_includes(rng):
    return {a: [b for b in FILES + OUTSIDE if a != b and rng.random() < 0.13] for a in FILES}


def published(includes, rng, name="1"):
    """Some headers are left out or unread, and some includes are unlinked or under an #if."""
    hidden = rng.sample(FILES, rng.choice([0, 1, 1, 2]))
    listed = [path for path in FILES if path not in hidden]
    unread = rng.sample(listed, rng.choice([0, 0, 1]))
    proven, externals, conditional = {path: [] for path in listed}, [], []
    for source in listed:
        for target in includes[source]:
            base = target.rpartition("/")[2]
            namesakes = [path for path in listed if path.endswith(f"/{base}")]
            is_guarded = source not in unread and rng.random() < 0.1
            if target in hidden and is_guarded:
                conditional.append((source, f"<{target}>", "X", "unlisted"))
            elif is_guarded:
                conditional.append((source, target, "X"))
            elif target in hidden:
                externals.append((source, target, "unlisted"))
            elif target in OUTSIDE:
                externals.append((source, target[1:-1]))
            elif len(namesakes) > 1 and rng.random() < 0.1:
                externals.append((source, base, "ambiguous", namesakes))
            else:
                proven[source].append(target)
    externals = list({row[:2]: row for row in externals if row[0] not in unread}.values())
    lines = {path: 50 for path in listed if path not in unread}
    options = {"externals": externals, "conditional": conditional, "unread": unread, "lines": lines}
    return Library(includes, graph_of(proven, name, **options))


@pytest.fixture(scope="module")
def libraries():
    return [published(true_includes(rng), rng) for rng in map(random.Random, range(60))]


def within(includes, start, depth):
    found = {start}
    for _ in range(depth or len(includes)):
        found = found.union(*(includes.get(file, ()) for file in found))
    return found - {start}


def test_an_exact_list_is_the_true_one(libraries):
    exact = doubted = 0
    for includes, graph in libraries:
        listed = {file.path for file in graph.files}
        includers = {b: [a for a in FILES if b in includes[a]] for b in FILES}
        for file in listed:
            for ask, edges in ((crawler.deps, includes), (crawler.rdeps, includers)):
                for depth in (1, 2, None):
                    answer = ask(graph, file, transitive=True, depth=depth)
                    truth = within(edges, file, depth)
                    assert set(answer.files) <= truth
                    assert set(answer.files) == truth & listed or not answer.exact
                    if answer.exact and answer.externals is not None and ask is crawler.deps:
                        assert truth & set(OUTSIDE) <= {f"<{name}>" for name in answer.externals}
                    assert answer.exact or answer.doubts
                    exact, doubted = exact + answer.exact, doubted + (not answer.exact)
    assert exact > 1000 and doubted > 500


def test_an_exact_no_path_is_true(libraries):
    denied = 0
    for includes, graph in libraries[:30]:
        paths = [file.path for file in graph.files]
        named = {f"<{external.name}>" for external in graph.named_externals}.intersection(OUTSIDE)
        for source in paths:
            for target in [*paths, *named]:
                answer = crawler.why(graph, source, target)
                if answer.answer == "found" or answer.conditional_chains:
                    assert target in naive_reach(includes, source)
                elif answer.exact:
                    assert target not in naive_reach(includes, source)
                    denied += 1
    assert denied > 500


def test_every_change_in_a_diff_is_real():
    stated = 0
    for rng in map(random.Random, range(150)):
        before, other = true_includes(rng), true_includes(rng)
        after = before | {file: other[file] for file in rng.sample(FILES, 2)}
        old, new = published(before, rng).graph, published(after, rng, "2").graph
        changes = crawler.diff(old, new)
        if None in (old.externals, new.externals) or changes.files_added or changes.files_removed:
            continue  # Nothing shows that an unlisted header exists unless a read file names it.
        for pairs, effects, one, another in (
            (changes.includes_removed, changes.no_longer_brings_in, before, after),
            (changes.includes_added, changes.newly_brings_in, after, before),
        ):
            assert all(b in one[a] and b not in another[a] for a, b in pairs)
            for affected in (header for effect in effects for header in effect.headers):
                real = set(affected.files).intersection(FILES + OUTSIDE)
                assert real.isdisjoint(naive_reach(another, affected.header))
                stated += len(real)
    assert stated > 100
