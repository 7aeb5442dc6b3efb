"""Rules on graphs made by hand: external headers, budgets, baselines and what cannot be told."""

import random
from pathlib import Path

import pytest

import crawler
from crawler import Accepted, Budget, Forbidden, KeepsProviding, Layers, NoCycles
from tests.support import model, named
from tests.support.answers import graph_of, random_includes, saved
from tests.support.doxygen import write_files

LIBRARY = {"inc/lib/api.h": ["inc/lib/io.h"], "src/a.cpp": ["inc/lib/api.h"], "src/impl.h": []}
LENGTHS = {"inc/lib/api.h": 10, "inc/lib/io.h": 200, "src/a.cpp": 5, "src/impl.h": 70}
EXTERNALS = [("inc/lib/io.h", name) for name in ("iostream", "boost/asio/ip.hpp", "vector")]
PRIVATE = Forbidden("r", "inc/**", "src/**")


def held_to(rule, baseline=frozenset(), includes=LIBRARY, **graph):
    return crawler.check(graph_of(includes, **graph), [rule], baseline)


def updated_baseline(crawl, rule, graph, *flags):
    """Update baseline.json, and return its entries. `rule` is the TOML of the rule `r`."""
    Path("rules.toml").write_text(f'[[rule]]\nname = "r"\n{rule}\n')
    files = "--rules", "rules.toml", "--baseline", "baseline.json"
    crawl("check", saved(graph), *files, "--update-baseline", *flags)
    return crawler.read_baseline("baseline.json")


@pytest.mark.parametrize(
    ("patterns", "found"),
    [
        ("<iostream>", ["<iostream>"]),
        ("<boost/**>", ["<boost/asio/ip.hpp>"]),
        (("<**>", "!<boost/>", "!<iostream>"), ["<vector>"]),
        ("<regex>", []),
        (("**", "!inc/**"), []),
    ],
)
def test_external_headers_in_patterns(patterns, found):
    rule = Forbidden("r", "inc/lib/api.h", patterns, transitive=True)
    result = held_to(rule, externals=EXTERNALS, lines=LENGTHS)
    chains = [("inc/lib/api.h", "inc/lib/io.h", name) for name in found]
    assert [(v.chain, v.line) for v in result.violations] == [(chain, 1) for chain in chains]
    assert result.passed == (not found)


def test_an_external_header_in_a_layer():
    rule = Layers("r", (("src/**", "<iostream>"), "inc/**"))
    (violation,) = held_to(rule, externals=EXTERNALS).violations
    assert violation.entries == {Accepted("r", "inc/lib/io.h", "<iostream>")}


@pytest.mark.parametrize(
    ("rule", "phrase"),
    [
        (Forbidden("r", "<vector>", "src/**"), "Name it in `to`"),
        (Forbidden("r", "src/**", "iostream"), "Did you mean <iostream>?"),
        (Forbidden("r", "src/**", "<lib/io.h>"), "Give its whole path: inc/lib/io.h."),
    ],
)
def test_mistaken_external_patterns(rule, phrase):
    with pytest.raises(crawler.UsageError) as raised:
        held_to(rule, externals=EXTERNALS)
    assert phrase in str(raised.value)


def test_unread_externals_leave_a_rule_about_them_undetermined():
    result = held_to(Forbidden("r", "inc/**", "<regex>"), unread=["inc/lib/io.h", "src/a.cpp"])
    assert not result.passed
    assert [(each.kind, each.file) for each in result.undetermined] == [("unread", "inc/lib/io.h")]
    result = held_to(Forbidden("r", "inc/**", "src/**", True), unread=["inc/lib/io.h"])
    assert result.passed and result.unread == ("inc/lib/io.h",)


@pytest.mark.parametrize(
    ("kind", "hidden"),
    [
        ("conditional", {"conditional": [("inc/lib/io.h", "src/impl.h", "FAST")]}),
        ("ambiguous", {"externals": [("inc/lib/io.h", "impl.h", "ambiguous", ["src/impl.h"])]}),
        ("unlisted", {"externals": [("inc/lib/io.h", "impl.tcc", "unlisted")]}),
        ("unsettled", {"possible": [("inc/lib/io.h", "src/impl.h")]}),
    ],
)
def test_what_the_site_does_not_show_is_undetermined(kind, hidden):
    for rule in (PRIVATE, Forbidden("r", "**/api.h", "src/**", True), Budget("r", "**/api.h", 1)):
        result = held_to(rule, **hidden)
        assert not result.passed and not result.violations
        assert [(each.kind, each.file) for each in result.undetermined] == [(kind, "inc/lib/io.h")]
    assert held_to(Forbidden("r", "**/api.h", "src/**"), **hidden).passed


def test_a_doubt_that_cannot_matter_is_not_raised():
    guarded = [("inc/lib/io.h", "src/impl.h", "FAST"), ("inc/lib/io.h", "<windows.h>", "WIN")]
    for rule in (
        NoCycles("r"),
        Budget("r", "inc/**", 2),
        Forbidden("r", "inc/**", "**/*.cpp", True),
    ):
        assert held_to(rule, conditional=guarded).passed
    baseline = {Accepted("r", "inc/lib/io.h", "src/impl.h")}
    result = held_to(PRIVATE, baseline, conditional=guarded)
    assert result.passed and not result.stale
    assert held_to(PRIVATE, externals=[("inc/lib/io.h", "lib/io.tcc", "unlisted")]).passed


def test_a_doubt_is_accepted_only_on_request_and_accepts_no_violation(crawl):
    doubtful = {"conditional": [("inc/lib/io.h", "src/impl.h", "FAST")]}
    rule = 'kind = "forbidden"\nfrom = "inc/**"\nto = "src/**"'
    unsettled = graph_of(LIBRARY, unknown=["inc/lib/io.h"])
    assert updated_baseline(crawl, rule, unsettled, "--accept-undetermined") == set()
    graph = graph_of(LIBRARY, **doubtful)
    assert updated_baseline(crawl, rule, graph) == set()
    baseline = updated_baseline(crawl, rule, graph, "--accept-undetermined")
    assert held_to(PRIVATE, baseline, **doubtful).passed
    assert held_to(PRIVATE, baseline, LIBRARY | {"inc/lib/io.h": ["src/impl.h"]}).violations
    assert held_to(PRIVATE, baseline).stale == tuple(baseline)


def test_no_rule_passes_or_fails_wrongly_when_includes_are_hidden():
    rules = [
        Forbidden("direct", "d0/**", "d1/f1.h"),
        Forbidden("chain", "d0/f0.cpp", "d1/f1.h", True),
        Layers("layers", ("d0/f3.h", "d1/f1.h", "d2/f2.h"), True),
        NoCycles("cycles", ("d1/**", "d2/**")),
        Budget("budget", "d2/f2.h", max_files=4, max_lines=50),
    ]
    outcomes = set()
    for seed in range(100):
        rng = random.Random(seed)
        includes = random_includes(rng)
        pairs = [(a, b) for a in includes for b in includes[a]]
        hidden = rng.sample(pairs, min(4, len(pairs)))
        seen = {a: [b for b in includes[a] if (a, b) not in hidden] for a in includes}
        lines = {file: rng.randint(1, 20) for file in includes}
        graph = graph_of(
            seen,
            lines=lines,
            conditional=[(*pair, "X") for pair in hidden[:2]],
            externals=[(a, "x.h", "ambiguous", [b, "d0/f9.h"]) for a, b in hidden[2:3]],
            possible=hidden[3:],
        )
        for rule in rules:
            truth, result = (
                held_to(rule, includes=includes, lines=lines),
                crawler.check(graph, [rule]),
            )
            assert truth.passed or not result.passed
            assert truth.violations or not result.violations
            outcomes.add((rule.name, result.passed, bool(result.violations)))
    assert len(outcomes) == 3 * len(rules)


def test_a_budget_counts_files_reached_and_lines_with_the_files_own():
    result = held_to(Budget("r", "**/*.*", max_files=1, max_lines=210), lines=LENGTHS)
    assert [(v.chain, v.kind, v.size, v.limit) for v in result.violations] == [
        (("src/a.cpp",), "files", 2, 1),
        (("src/a.cpp",), "lines", 215, 210),
    ]


def test_a_budget_in_lines_needs_every_length():
    known = {"src/a.cpp": 5, "inc/lib/api.h": 10}
    result = held_to(Budget("r", "src/a.cpp", max_lines=100), lines=known)
    assert [(u.kind, u.file) for u in result.undetermined] == [("no_listing", "inc/lib/io.h")]
    assert held_to(Budget("r", "src/a.cpp", max_lines=14), lines=known).violations


def test_a_baseline_lets_a_file_stay_over_budget_but_not_grow(crawl):
    rule = Budget("r", "inc/lib/api.h", max_lines=100)

    def at(length, baseline):
        return held_to(rule, baseline, lines=LENGTHS | {"inc/lib/io.h": length})

    def updated_at(length):
        graph = graph_of(LIBRARY, lines=LENGTHS | {"inc/lib/io.h": length})
        budget = 'kind = "budget"\nfrom = "inc/lib/api.h"\nmax_lines = 100'
        return updated_baseline(crawl, budget, graph)

    baseline = updated_at(200)
    assert baseline == {Accepted("r", "inc/lib/api.h", "lines", 210)}
    assert [at(length, baseline).passed for length in (200, 201, 150)] == [True, False, True]
    assert [entry.size for entry in updated_at(150)] == [160]
    assert at(90, baseline).stale == tuple(baseline)
    assert updated_at(90) == set()


@pytest.mark.parametrize(
    ("api", "violations", "undetermined"),
    [
        ('#include "io.h"\nint Added();', [], []),
        ("", [("name", "Read", "io.h")], []),
        ('#ifdef IO\n#include "io.h"\n#endif', [], ["Read"]),
        ('#include "generated.h"', [], ["Read"]),
    ],
)
def test_a_header_keeps_providing_its_public_names(api, violations, undetermined):
    old = {"api.h": '#include "io.h"', "io.h": "int Read();\nnamespace detail { int Peek(); }"}
    new = old | {"api.h": api}
    before, after = named.graph_of(old), named.graph_of(new, "2")
    rule, names = KeepsProviding("r", "api.h"), (named.names_of(old), named.names_of(new))
    result = crawler.check(after, [rule], against=before, names=names)
    assert [(v.kind, v.name, v.now_in) for v in result.violations] == violations
    assert [each.name for each in result.undetermined] == undetermined


def test_a_header_that_the_site_only_stopped_listing_is_not_gone():
    old = graph_of({"a.h": ["b.h"], "c.h": []})
    new = graph_of({"a.h": []}, "2", externals=[("a.h", "b.h", "unlisted")])
    result = crawler.check(new, [KeepsProviding("r", "*.h")], against=old)
    assert [violation.chain for violation in result.violations] == [("c.h",)]
    assert [each.file for each in result.undetermined if each.kind == "name"] == ["b.h"]


def test_a_limit_lists_a_few_and_counts_all():
    chain = {f"h{n:03}.h": [f"h{n + 1:03}.h"] for n in range(300)}
    rule, baseline = Forbidden("r", "**", "**", True), {Accepted("r", "h000.h", "h001.h")}
    result = crawler.check(graph_of(chain), [rule], baseline, limit=2)
    assert [v.chain[-1] for v in result.violations] == ["h002.h", "h003.h"]
    assert [(c.violations, c.accepted) for c in result.counts] == [(301 * 150 - 1, 1)]


def test_direct_includes_come_before_the_chains_through_them():
    includes = {f"inc/h{n}.h": ["inc/z.h"] for n in range(5)}
    includes |= {"inc/z.h": ["src/a.h"], "inc/zz.h": ["mid.h"], "mid.h": ["src/b.h"]}
    rule = Forbidden("r", "inc/**", "src/**", transitive=True)
    chains = [each.chain for each in held_to(rule, includes=includes).violations]
    assert chains[:2] == [("inc/z.h", "src/a.h"), ("inc/zz.h", "mid.h", "src/b.h")]
    assert len(set(chains)) == len(chains) == 7


def test_a_deleted_name_comes_before_the_names_lost_with_a_dropped_include(crawl):
    users = {f"h{n}.h": '#include "core.h"\n' for n in range(11)} | {"aid.h": "struct Aid {};"}
    old, new = users | {"core.h": '#include "aid.h"\nvoid zapAll();'}, users | {"core.h": ""}
    result = crawler.check(
        named.graph_of(new),
        [KeepsProviding("api", "**")],
        against=named.graph_of(old),
        names=(named.names_of(old), named.names_of(new)),
        limit=2,
    )
    assert [(v.chain[0], v.name) for v in result.violations] == [
        ("core.h", "zapAll"),
        ("core.h", "Aid"),
    ]
    Path("rules.toml").write_text('[[rule]]\nname = "api"\nkind = "keeps-providing"\nfrom = "**"\n')
    sides = named.sources("new", new), "--against", named.sources("old", old)
    command = "check", *sides, "--rules", "rules.toml"
    deleted, dropped = crawl(*command, "--limit", 2).out.splitlines()
    assert deleted.startswith("api: core.h no longer provides zapAll; nor do h0.h")
    assert "as it no longer includes aid.h" in dropped and dropped.endswith("#include <aid.h>")
    error, notice = crawl(*command, "--limit", 1, "--format", "github").out.splitlines()
    assert error.startswith("::error file=core.h,") and "zapAll" in error
    assert notice.endswith("::api: 12 more violations; --all lists them.")


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ('kind = "no-cycles"', 0),
        ('kind = "budget"\nfrom = "**"\nmax_files = 1\nmax_lines = 3', 0),
        ('kind = "forbidden"\nfrom = "**"\nto = "<regex>"\ntransitive = true', 0),
        ('kind = "forbidden"\nfrom = "tools/**"\nto = "lib/**"', 0),
        ('kind = "layers"\nlayers = ["lib/**", "tools/**"]', 0),
        ('kind = "forbidden"\nfrom = "tools/**"\nto = "lib/*.py"', 3),
        ('kind = "no-cycles"\nwithin = "**/*.py"', 3),
    ],
)
def test_a_file_in_another_language_blocks_only_a_rule_about_that_language(crawl, rule, code):
    script = "import sys\n" * 9
    texts = {"lib/a.h": '#include "b.h"\n', "lib/b.h": "int b;\n", "lib/gen.py": script}
    texts |= {"tools/plot.py": script, "tools/use.md": "#include <regex>"}
    texts["tools/remote.idl"] = 'import "base.idl";\n'
    write_files(Path("html"), model.listings_site(texts))
    Path("rules.toml").write_text(f'[[rule]]\nname = "r"\n{rule}\n')
    assert crawl("check", "./html", "--rules", "rules.toml").code == code
