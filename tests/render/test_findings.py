"""Each format of `check` and `upgrade`, read back by a parser that is not the writer."""

import json
import random
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt
from sarif_pydantic import Sarif

from tests.support.answers import graph_of, saved
from tests.support.doxygen import write_files
from tests.support.model import listings_site
from tests.support.named import sources
from tests.support.needs import program

HOSTILE = "a::b,c=d%0A\n::error::x `t` ``u @name #12 <img src=x> [l](http://e) {0} *e* :tada: |"
STALE_NOTES = "stale in the baseline: {0}: {0} -> {0}", "Drop stale entries with --update-baseline."


def forbidden(name, to="private/**"):
    return {"name": name, "kind": "forbidden", "from": "**", "to": to}


@pytest.fixture
def check(crawl):
    """What `check` prints. Each of `stale` becomes a stale baseline entry of the first rule."""

    def run(format, side, rules, *flags, stale=()):
        tables = (
            "[[rule]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in rule.items())
            for rule in rules
        )
        Path("rules.toml").write_text("".join(tables))
        accepted = [{"rule": rules[0]["name"], "from": name, "to": name} for name in stale]
        Path("baseline.json").write_text(json.dumps({"format": 1, "accepted": accepted}))
        files = "--rules", "rules.toml", "--baseline", "baseline.json"
        ran = crawl("check", side, *files, "--format", format, *flags)
        assert ran.code in (0, 4), ran.err
        return ran.out

    return run


@pytest.fixture
def hostile(check):
    """A report whose title, rule, file, message and note all hold `HOSTILE`."""
    graph = graph_of({HOSTILE: [f"private/{HOSTILE}"]}, HOSTILE, lines={HOSTILE: 1})
    return lambda format: check(format, saved(graph), [forbidden(HOSTILE)], stale=[HOSTILE])


@pytest.fixture
def upgrade(crawl):
    """What `upgrade` prints for a user of a library whose format.h loses a name and a `virtual`."""
    shape = 'struct Shape { %svoid draw(const char* = "```"); };\n'
    ranges = "#pragma once\nnamespace fmt { int join(); }\n"
    old = {"format.h": '#pragma once\n#include "ranges.h"\n' + shape % "virtual "}
    new = {"format.h": "#pragma once\n" + shape % ""}
    for version, texts in (("10.2.1", old), ("11.0.2", new)):
        write_files(Path("site", version), listings_site(texts | {"ranges.h": ranges}))

    def run(format, code, *flags, file="app.cpp"):
        write_files(Path("src"), {file: f"#include <format.h>\n{code}\n"})
        versions = "10.2.1", "11.0.2"
        return crawl(
            "upgrade", *versions, "src", "--base-url", "site", "--format", format, *flags
        ).out

    return run


def inline_tokens(markdown):
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    return [token for block in blocks for token in block.children or ()]


def workflow_commands(output):
    """As the runner reads them: the first `::` after the name ends the properties."""
    for line in output.splitlines():
        name, properties, message = re.fullmatch(r"::(\w+) (.*?)::(.*)", line).groups()
        pairs = (pair.split("=", 1) for pair in properties.split(","))
        yield name, {key: unquote(value) for key, value in pairs}, unquote(message)


def sarif_run(output):
    (run,) = Sarif.model_validate_json(output).runs
    return run


def test_markdown_leads_with_the_gravest_finding_and_ends_with_the_notes(upgrade):
    markdown = upgrade("markdown", "int n = fmt::join();", "--no-compile")
    *paragraphs, doubt, _, last_note = markdown.split("\n\n")
    assert paragraphs == [
        "## Upgrade from `10.2.1` to `11.0.2`",
        "`10.2.1` to `11.0.2`, 1 file checked: 1 at risk, 1 cannot be told.",
        "### At risk: `name_not_included`",
        "- `src/app.cpp:2`: `format.h` no longer includes `ranges.h`, which declares `fmt::join`. "
        "Since `11.0.2`. Fix, which works with both versions: `#include <ranges.h>`",
        "### Cannot tell: `not_compiled`",
    ]
    assert doubt.startswith("- `src/app.cpp`: ") and "Not checked" in last_note


def test_markdown_gives_one_cause_once(check):
    graph = graph_of({f"f{n:03}.c": ["private/x.h"] for n in range(1, 201)})
    (entry,) = re.findall("^- .*", check("markdown", saved(graph), [forbidden("r")], "--all"), re.M)
    assert entry.endswith("`f005.c` and 195 more places: Includes `private/x.h`.")


def test_markdown_fits_a_comment_and_counts_what_it_left_out(check):
    includes = {f"é{n}.c": [f"private/ü{n}.h"] for n in range(2000)} | {"z.c": ["last.h"]}
    graph = graph_of(includes, conditional=[("a.c", "private/ü0.h", "X")])
    rules = [forbidden("kept", to="a.c"), forbidden("many"), forbidden("one", to="last.h")]
    stale = [letter * 90_000 for letter in "abcdefghij"]
    markdown = check("markdown", saved(graph), rules, "--all", stale=stale)
    assert 60_000 < len(markdown.encode()) <= 65_536
    shown = len(re.findall("^- ", markdown, re.M))
    assert f"Left out to fit a comment: {2002 - shown:,} findings and 1 note." in markdown
    assert "last.h" in markdown and "Cannot tell" not in markdown


def test_a_sites_text_stays_text_in_markdown(hostile):
    tokens = inline_tokens(hostile("markdown"))
    assert {token.type for token in tokens} == {"text", "code_inline"}
    assert not re.search("[@#<`*|]|:tada", "".join(t.content for t in tokens if t.type == "text"))
    assert sum("@name" in token.content for token in tokens) == 7


def test_markdown_renders_as_the_words_it_was_given(check):
    """A rule's name ends a heading, and starts a note."""
    rng, pieces = random.Random(0), [*"`*_[]()<>@#\\&!~|-+=.:,1a \n", "www.a.com", "&amp;"]
    names = {"".join(rng.choices(pieces, k=rng.randint(1, 10))) for _ in range(150)}
    names = sorted(name for name in names | {"1. a", "1) a"} if name.strip())
    side = saved(graph_of({"a.c": ["private/x.h"], "b.c": ["private/x.h"]}))
    for start in range(0, len(names), 10):
        batch = names[start : start + 10]
        markdown = check("markdown", side, [*map(forbidden, batch)], "--limit", 1)
        tokens = inline_tokens(markdown)
        assert {token.type for token in tokens} <= {"text", "code_inline"}
        blocks = (block for block in MarkdownIt().parse(markdown) if block.children)
        rendered = ["".join(token.content for token in block.children) for block in blocks]
        for name in batch:
            for words in (f"Breaks: {name}", f"{name}: 1 more violation; --all lists them."):
                assert " ".join(words.split()) in rendered


def test_annotations_give_the_place_the_kind_and_the_fix(upgrade):
    output = upgrade("github", "int n = fmt::join();", "--no-compile")
    first, second, note = workflow_commands(output)
    place = {"file": "src/app.cpp", "line": "2", "title": "name_not_included"}
    assert first[:2] == ("warning", place) and first[2].endswith(": #include <ranges.h>")
    assert second[:2] == ("notice", {"file": "src/app.cpp", "title": "not_compiled"})
    assert note[0] == "notice" and "Not checked" in note[2]


def test_annotations_without_notes_have_no_notice(check):
    output = check("github", saved(graph_of({"a.c": ["private/x.h"]})), [forbidden("r")])
    assert output == "::error file=a.c,title=r::Includes private/x.h.\n"


def test_annotations_keep_to_ten_a_level_and_show_every_cause(check):
    shared = {"ranges.h": "int join();", "private/x.h": ""}
    shared |= {f"d{n}.h": '#if X\n#include "private/x.h"\n#endif' for n in range(10)}
    old = {f"f{n}.h": '#include "ranges.h"' for n in range(14)} | {"z.h": "int zapAll();"}
    sides = sources("old", shared | old), sources("new", shared | dict.fromkeys(old, ""))
    rules = [{"name": "api", "kind": "keeps-providing", "from": "*.h"}, forbidden("private")]
    output = check("github", sides[1], rules, "--against", sides[0], "--all", stale=["api"])
    said = list(workflow_commands(output))
    assert [name for name, *_ in said] == ["error"] * 10 + ["notice"] * 10
    assert said[0][2] == "No longer provides zapAll."
    errors, notices, *notes = said[-1][2].split("\n")
    assert errors.startswith("5 more errors of 15") and notices.startswith("1 more notice of 10")
    assert notes == [note.format("api") for note in STALE_NOTES]


def test_every_format_shows_the_changed_code_as_text(upgrade):
    program("g++")
    code = "struct Mine : Shape { void draw(const char*) override; };"
    lines = '- virtual void draw(const char* = "```");\n+ void draw(const char* = "```");'
    blocks = MarkdownIt().parse(upgrade("markdown", code))
    assert [(b.info, b.content) for b in blocks if b.type == "fence"] == [("diff", f"{lines}\n")]
    (level, _, message), _ = workflow_commands(upgrade("github", code))
    (result,) = sarif_run(upgrade("sarif", code)).results
    assert (level, result.level.value) == ("error", "error")
    assert message == result.message.text and f"\nChanged in format.h:\n{lines}" in message


def test_a_sites_text_stays_text_in_annotations(hostile):
    notes = "\n".join(STALE_NOTES).format(HOSTILE)
    assert list(workflow_commands(hostile("github"))) == [
        ("error", {"file": HOSTILE, "line": "1", "title": HOSTILE}, f"Includes private/{HOSTILE}."),
        ("notice", {"title": f"Include rules: {HOSTILE}"}, notes),
    ]


def test_sarif_describes_each_rule_and_gives_each_result_a_line(upgrade):
    run = sarif_run(upgrade("sarif", "int n = fmt::join();", "--no-compile"))
    assert [rule.id for rule in run.tool.driver.rules] == ["name_not_included", "not_compiled"]
    assert all(rule.full_description.text and rule.help for rule in run.tool.driver.rules)
    places = [result.locations[0].physical_location for result in run.results]
    assert [(place.artifact_location.uri, place.region.start_line) for place in places] == [
        ("src/app.cpp", 2),
        ("src/app.cpp", 1),
    ]
    assert [result.level.value for result in run.results] == ["warning", "note"]


def test_sarif_without_findings_has_an_empty_list(check):
    graph = graph_of({"private/x.h": []})
    assert sarif_run(check("sarif", saved(graph), [forbidden("r")])).results == []


def test_a_sites_text_stays_text_in_sarif(hostile):
    (result,) = sarif_run(hostile("sarif")).results
    assert r"\[l\](http://e) {{0}}" in result.message.text
    assert re.sub(r"\\(.)", r"\1", result.message.text).format() == f"Includes private/{HOSTILE}."


@pytest.mark.parametrize(
    ("file", "uri"), [("a b/c#d.h", "a%20b/c%23d.h"), ("/x/é.h", "file:///x/%C3%A9.h")]
)
def test_sarif_names_files_by_uri(check, file, uri):
    graph = graph_of({file: ["private/x.h"]})
    (result,) = sarif_run(check("sarif", saved(graph), [forbidden("r")])).results
    assert result.locations[0].physical_location.artifact_location.uri == uri


def test_sarif_keeps_the_bytes_of_a_file_name_that_is_not_utf_8(upgrade):
    output = upgrade("sarif", "int n = fmt::join();", "--no-compile", file="\udce9:.cpp")
    place = sarif_run(output).results[0].locations[0].physical_location
    assert place.artifact_location.uri == "src/%E9%3A.cpp"
