"""Each format, read back by a parser that is not the writer."""

import re
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace
from sarif_pydantic import Sarif

from crawler.model.findings import CodeChange, Finding, Fix
from crawler.render.findings import RENDERERS, FindingsReport
from crawler.render.markdown import prose

HOSTILE = "a::b,c=d%0A\n::error::x `t` ``u @name #12 <img src=x> [l](http://e) {0} *e* :tada: |"
JOIN = Finding(
    "src/app.cpp",
    14,
    "breaks",
    "name_not_included",
    "fmt::join",
    "11.0.2",
    "format.h no longer declares fmt::join; ranges.h does",
    Fix("fmt/ranges.h", None, True),
)
DOUBT = Finding("src/b.h", None, "cannot_tell", "header_removed", "x.h", None, "x.h is not listed")


def render(name, findings, notes=(), title="fmt 10.2.1 to 11.0.2"):
    return RENDERERS[name](FindingsReport(title, "One thing breaks.", findings, notes))


def hostile(name):
    finding = Finding(HOSTILE, 3, "at_risk", HOSTILE, HOSTILE, None, HOSTILE)
    return render(name, [finding], [HOSTILE], HOSTILE)


def inline_tokens(markdown):
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    return [token for block in blocks for token in block.children or ()]


def workflow_commands(output):
    """As the runner reads them: the first `::` after the name ends the properties."""
    for line in output.splitlines():
        name, properties, message = re.fullmatch(r"::(\w+) (.*?)::(.*)", line).groups()
        pairs = (pair.split("=", 1) for pair in properties.split(","))
        yield name, {key: unquote(value) for key, value in pairs}, unquote(message)


def test_markdown_leads_with_what_breaks():
    assert render("markdown", [DOUBT, JOIN], ["Members were not checked."]).splitlines() == [
        "## fmt `10.2.1` to `11.0.2`",
        "",
        "One thing breaks.",
        "",
        "### Breaks: `name_not_included`",
        "",
        "- `src/app.cpp:14`: `format.h` no longer declares `fmt::join`; `ranges.h` does. Since "
        "`11.0.2`. Fix, which works with both versions: `#include <fmt/ranges.h>`",
        "",
        "### Cannot tell: `header_removed`",
        "",
        "- `src/b.h`: `x.h` is not listed.",
        "",
        "Members were not checked.",
    ]


def test_markdown_gives_one_cause_once():
    findings = [Finding(f"f{n}.c", n, "breaks", "k", "x", None, "gone") for n in range(1, 201)]
    (entry,) = re.findall("^- .*", render("markdown", findings), re.M)
    assert entry.endswith("`f5.c:5` and 195 more places: gone.")


def test_markdown_fits_a_comment_and_counts_what_it_left_out():
    findings = [Finding(f"é{n}.c", 1, "breaks", "many", "x", None, f"ü {n}") for n in range(9000)]
    markdown = render("markdown", [DOUBT, *findings, JOIN], ["n" * 90_000] * 12)
    assert 60_000 < len(markdown.encode()) <= 65_536
    shown = len(re.findall("^- ", markdown, re.M))
    assert f"Left out to fit a comment: {9002 - shown:,} findings and 2 notes." in markdown
    assert "fmt::join" in markdown and "Cannot tell" not in markdown


def test_a_sites_text_stays_text_in_markdown():
    tokens = inline_tokens(hostile("markdown"))
    assert {token.type for token in tokens} == {"text", "code_inline"}
    assert not re.search("[@#<`*|]|:tada", "".join(t.content for t in tokens if t.type == "text"))
    assert sum("@name" in token.content for token in tokens) == 5


@given(st.lists(st.sampled_from([*"`*_[]()<>@#\\&!~|-+=.:,1a \n", "www.a.com", "&amp;"])))
def test_prose_renders_as_the_words_it_was_given(pieces):
    text = "".join(pieces)
    tokens = inline_tokens(prose(text))
    assert {token.type for token in tokens} <= {"text", "code_inline"}
    assert "".join(token.content for token in tokens) == " ".join(text.split())


def test_annotations():
    first, second, note = workflow_commands(render("github", [DOUBT, JOIN], ["A note."]))
    assert first[:2] == ("error", {"file": "src/app.cpp", "line": "14", "title": JOIN.kind})
    assert first[2].endswith(": #include <fmt/ranges.h>")
    assert second[:2] == ("notice", {"file": "src/b.h", "title": DOUBT.kind})
    assert note[::2] == ("notice", "A note.")


def test_annotations_keep_to_ten_a_level_and_show_every_cause():
    echoes = [replace(JOIN, file=f"f{n}.cpp") for n in range(14)]
    deleted = Finding("z.cpp", 1, "breaks", JOIN.kind, "zap", None, "zap is gone")
    doubts = [replace(DOUBT, file=f"d{n}.h") for n in range(10)]
    said = list(workflow_commands(render("github", [*doubts, *echoes, deleted], ["A note."])))
    assert [name for name, *_ in said] == ["error"] * 10 + ["notice"] * 10
    assert said[0][2] == "zap is gone."
    errors, notices, note = said[-1][2].split("\n")
    assert errors.startswith("5 more errors of 15") and notices.startswith("1 more notice of 10")
    assert note == "A note."


def test_every_format_shows_the_changed_code_as_text():
    change = CodeChange("a.h", "virtual void draw();\n```\n# <b>", "void draw();")
    finding = Finding("x.cpp", 3, "breaks", "compile_error", "draw", None, "no", change=change)
    lines = "- virtual void draw();\n- ```\n- # <b>\n+ void draw();"
    blocks = MarkdownIt().parse(render("markdown", [finding, DOUBT]))
    assert [(b.info, b.content) for b in blocks if b.type == "fence"] == [("diff", f"{lines}\n")]
    ((_, _, message),) = workflow_commands(render("github", [finding]))
    (result,) = Sarif.model_validate_json(render("sarif", [finding])).runs[0].results
    assert message == result.message.text == f"no.\nChanged in a.h:\n{lines}"


def test_a_sites_text_stays_text_in_annotations():
    assert list(workflow_commands(hostile("github"))) == [
        ("warning", {"file": HOSTILE, "line": "3", "title": HOSTILE}, f"{HOSTILE}."),
        ("notice", {"title": HOSTILE}, HOSTILE),
    ]


def test_sarif():
    (run,) = Sarif.model_validate_json(render("sarif", [DOUBT, JOIN], ["A note."])).runs
    assert [rule.id for rule in run.tool.driver.rules] == [JOIN.kind, DOUBT.kind]
    assert all(rule.full_description.text and rule.help for rule in run.tool.driver.rules)
    places = [result.locations[0].physical_location for result in run.results]
    assert [(place.artifact_location.uri, place.region.start_line) for place in places] == [
        ("src/app.cpp", 14),
        ("src/b.h", 1),
    ]
    assert [result.level.value for result in run.results] == ["error", "note"]
    assert Sarif.model_validate_json(render("sarif", [])).runs[0].results == []


def test_a_sites_text_stays_text_in_sarif():
    (result,) = Sarif.model_validate_json(hostile("sarif")).runs[0].results
    assert r"\[l\](http://e) {{0}}" in result.message.text
    assert re.sub(r"\\(.)", r"\1", result.message.text).format() == f"{HOSTILE}."


@pytest.mark.parametrize(
    ("file", "uri"),
    [("./a b/c#d.h", "a%20b/c%23d.h"), ("/x/é.h", "file:///x/%C3%A9.h"), ("\udce9:.h", "%E9%3A.h")],
)
def test_sarif_names_files_by_uri(file, uri):
    finding = Finding(file, 1, "breaks", "k", "x", None, file)
    (result,) = Sarif.model_validate_json(render("sarif", [finding])).runs[0].results
    assert result.locations[0].physical_location.artifact_location.uri == uri
