"""`crawl supports`, and the same check in `sync`."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

import crawler
from tests.compiler.oar import RELEASES, program
from tests.support.server import status

WAVE = "#include <oar/wave.h>\nint x = swell();\n"


@pytest.fixture
def supports(crawl, oar):
    return lambda *more: crawl("supports", "app", *more, *oar.flags)


def verdicts(ran):
    return {row["version"]: row["verdict"] for row in ran.json["rows"]}


def test_releases_that_work_need_not_form_one_run(oar, supports, spy):
    oar.project({"a.cpp": WAVE}, compiler=spy.path)
    ran = supports("--json")
    assert list(verdicts(ran).values()) == ["compiles", "breaks", "compiles", "compiles"]
    assert (ran.code, ran.json["oldest"], ran.json["newest"]) == (0, "2.0", "2.1")
    first = ran.json["rows"][1]["first"]
    assert (first["file"], first["line"], first["name"]) == ("app/a.cpp", 2, "swell")
    assert first["change"]["new"] == "int surge();"
    assert len(spy.checked()) <= 3  # Three releases share one run.
    ran = supports()
    assert ran.out.splitlines()[1].startswith("1.5\tbreaks\tapp/a.cpp:2: 'swell' was not")
    assert "2.0 to 2.1, and before a gap with 1.0" in ran.err and not spy.checked()


def test_require_is_a_gate_for_a_declared_minimum(oar, supports):
    oar.project({"a.cpp": WAVE})
    assert supports("--require", "--version", "2.0..").code == 0
    assert supports("--require", "--version", "1.5..").code == 4


def test_a_header_of_a_later_release_is_not_taken_from_the_installed_one(oar, supports):
    oar.project({"a.cpp": "#include <oar/late.h>\n"}, installed="2.1")
    ran = supports("--json", "--version", "..1.5")
    assert verdicts(ran) == {"1.0": "breaks", "1.5": "breaks"} and ran.json["oldest"] is None
    code = "#if __has_include(<oar/late.h>)\n#include <oar/late.h>\n#else\n%s#endif\n"
    oar.project({"a.cpp": code % program("member")}, installed="2.1")
    assert set(verdicts(supports("--json")).values()) == {"compiles"}


def test_a_header_that_a_release_includes_is_not_gone_though_unlisted(oar, supports):
    oar.project({"a.cpp": "#include <oar/stay.h>\n#include <oar/rig.h>\n"})
    ran = supports("--json", "--require")
    assert ran.code == 3 and verdicts(ran)["2.1"] == "cannot_tell"


def test_a_release_that_cannot_be_had_is_a_row_and_is_never_spanned(crawl, oar, serve):
    site = oar.home / "site"
    pages = {str(p.relative_to(site)): p.read_bytes() for p in site.rglob("*.html")}
    links = "".join(f'<a href="{name}/">{name}</a>' for name in RELEASES)
    server = serve(pages | {"index.html": f"<html>{links}</html>".encode()})
    server.on(r"^2\.0/", status(403))
    oar.project({"a.cpp": program("default")})
    ran = crawl("supports", "app", "--require", "--json", "--base-url", server.url, "--retries", 0)
    assert list(verdicts(ran).values()) == ["compiles", "compiles", "cannot_tell", "compiles"]
    assert (ran.code, ran.json["oldest"]) == (3, "2.1") and "2.0 could not be had" in ran.err


def test_what_broke_one_release_settles_the_next(oar):
    oar.project({"a.cpp": program("member"), "b.cpp": program("const")})
    heard = set()
    where = {"base_url": oar.home / "site", "cache_dir": oar.home / "cache"}
    job = crawler.supports("app", "2.0..", on_compiled=lambda name, *_: heard.add(name), **where)
    assert [row.verdict for row in asyncio.run(job).rows] == ["breaks"] * 2 and heard == {"2.1"}


def test_an_error_with_every_release_is_blamed_on_none(oar, supports):
    oar.project({"a.cpp": "#include <oar/knot.h>\nint x = typo;\n"})
    ran = supports("--json", "--require")
    assert ran.code == 3 and set(verdicts(ran).values()) == {"cannot_tell"}


def test_the_function_reports_progress(oar):
    oar.project({"a.cpp": WAVE}, installed=None)
    heard = []
    where = {"base_url": oar.home / "site", "cache_dir": oar.home / "cache", "offline": True}
    job = crawler.supports("app", "1.0..1.5", on_compiled=lambda *step: heard.append(step), **where)
    result = asyncio.run(job)
    assert [row.verdict for row in result.rows] == ["compiles", "breaks"]
    assert sorted(heard) == [("1.0", 1, 1), ("1.5", 1, 1)]


def test_sync_tells_once_what_a_new_release_breaks(crawl, oar):
    oar.project({"secret.cpp": program("member"), "old_a.cpp": program("const")})
    site = {"name": "oar", "base_url": "site", "versions": "all", "uses": "1.5"}
    site |= {"sources": ["app/compile_commands.json"], "exclude": ["old_*"]}
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in site.items())
    Path("doxycrawl.toml").write_text(f'metrics_file = "m"\npublish_dir = "www"\n[[site]]\n{keys}')
    shutil.copytree(oar.home / "site/1.5", "site/1.5")
    assert "your code" not in crawl.ok("sync").out

    shutil.copytree(oar.home / "site/2.0", "site/2.0")
    assert "from 1.5 to 2.0, 1 file checked: 1 place breaks" in crawl.ok("sync").out
    Path("app/secret.cpp").write_text("\n" + program("member"))
    assert crawl.ok("sync").out == ""
    assert "secret.cpp:3" in Path("out/oar/2.0.upgrade.md").read_text()
    assert 'doxycrawl_upgrade_breaks{site="oar",version="2.0"} 1\n' in Path("m").read_text()
    assert not any(b"secret" in p.read_bytes() for p in Path("www").rglob("*") if p.is_file())

    Path("app/compile_commands.json").unlink()
    ran = crawl("sync")
    assert ran.code == 3 and "2.0: your code was not checked" in ran.err
    assert 'doxycrawl_upgrade_success{site="oar",version="2.0"} 0\n' in Path("m").read_text()


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [('uses = "1.0"', "both uses and sources"), ('uses = "all"\nsources = "a"', "one release")],
)
def test_sync_refuses_half_a_configuration(crawl, keys, phrase):
    Path("doxycrawl.toml").write_text(f'[[site]]\nname = "oar"\nbase_url = "."\n{keys}\n')
    crawl("sync").failed_with(2, phrase)
