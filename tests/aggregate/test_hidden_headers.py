"""Random headers are left off a library's site. No answer that is called exact is then wrong."""

import random
from collections import Counter

import pytest

import crawler
from tests.support import model
from tests.support.answers import naive_reach
from tests.support.builds import graph_of_site

FOLDERS = ["include/pond", "include/pond/detail", "src", "src/disk"]


def random_library(rng):
    paths = [f"{rng.choice(FOLDERS)}/h{n}.h" for n in range(rng.randrange(4, 12))]
    return {
        path: [other for other in paths[n + 1 :] if rng.random() < 0.3]
        for n, path in enumerate(paths)
    }


def spelled(rng, includer, path):
    folder, _, name = path.rpartition("/")
    if folder == includer.rpartition("/")[0] and rng.random() < 0.5:
        return f'"{name}"'
    below_root = path.partition("/")[2]
    return f"<{below_root}>" if path.startswith("include") else f'"{below_root}"'


def listings_alone(rng, includes, hidden):
    texts = {
        path: "".join(f"#include {spelled(rng, path, target)}\n" for target in targets)
        + "#include <vector>\n#include <unistd.h>\n"
        for path, targets in includes.items()
        if path not in hidden
    }
    return model.listings_site(texts)


def maps_and_pages(_, includes, hidden):
    return model.write_site(includes, hidden=hidden)


@pytest.mark.parametrize("write_site", [listings_alone, maps_and_pages])
def test_no_answer_called_exact_is_wrong(write_site):
    checked = Counter()
    for seed in range(60):
        rng = random.Random(seed)
        includes = random_library(rng)
        hidden = rng.sample(sorted(includes), rng.randrange(3))
        listed = sorted(includes.keys() - set(hidden))
        graph = graph_of_site(write_site(rng, includes, hidden), "2")
        if graph is None:
            continue
        reach = {path: naive_reach(includes, path).intersection(listed) for path in listed}
        for path in listed:
            for answer, truth in (
                (crawler.deps(graph, path, transitive=True), reach[path]),
                (
                    crawler.rdeps(graph, path, transitive=True),
                    {other for other in listed if path in reach[other]},
                ),
            ):
                found = set(answer.files)
                assert found == truth if answer.exact else found <= truth, (seed, path)
                checked[answer.exact] += 1
            target = rng.choice([other for other in listed if other != path])
            said = crawler.why(graph, path, target).answer
            assert said != ("no_path" if target in reach[path] else "found"), (seed, path, target)
            checked[said] += 1

        whole = graph_of_site(write_site(rng, includes, []), "1")
        changes = crawler.diff(whole, graph)
        assert not [pair for pair in changes.includes_removed if set(pair) <= set(listed)], seed
        for effect in changes.no_longer_brings_in:
            assert not any(set(header.files) & set(listed) for header in effect.headers), seed
    assert min(checked[each] for each in (True, False, "no_path", "cannot_tell")) >= 15, checked
