"""A Git repository as a site, whose versions are its tags."""

from pathlib import Path

import pytest

from tests.support.answers import edges
from tests.support.doxygen import sample_library, write_files
from tests.support.git import commit, git, repository, state_of


def release(included):
    headers = {"include/lib/b.h": "struct B {};\n", "include/lib/c.h": "struct C {};\n"}
    return {**headers, "include/lib/a.h": f"#include <lib/{included}>\n"}


@pytest.fixture
def lib():
    """It is called as a version's folder on a site may be."""
    releases = {"v0.1": {"README": "Soon"}, "v1.9": release("b.h"), "v1.10": release("c.h")}
    return repository("main", releases)


def versions(crawl, folder):
    found = crawl.ok("versions", "--base-url", folder, "--json").json
    return [version["name"] for version in found["versions"]], found["notes"]


@pytest.mark.parametrize("is_bare", [False, True])
def test_the_questions_work_on_tags_and_nothing_is_written(crawl, lib, is_bare):
    git(lib, "tag", "--annotate", "-m", "A key", "key", git(lib, "rev-parse", "v0.1:README"))
    git(lib, "clone", "--bare", ".", "../lib.git")
    folder = Path("lib.git") if is_bare else lib
    before = state_of(folder)
    assert versions(crawl, folder) == (["v1.9", "v1.10"], [])
    graph = crawl.graph(folder, version="all")
    assert [each["evidence"] for each in graph["includes"]] == [["source"], ["source"]]
    assert crawl.graph(folder, "--offline", version="all") == graph
    assert "no longer includes include/lib/b.h" in crawl.ok("diff", "v1.9", "v1.10").out
    assert "v1.10" in crawl.ok("history", "a.h").out
    rows = crawl.ok("where", "C", "--version", "all", "--json").json["rows"]
    assert [row["version"] for row in rows] == ["v1.9", "v1.10"]
    assert state_of(folder) == before


def test_a_version_may_be_a_branch_or_a_commit_and_none_is_the_folder_as_it_stands(crawl, lib):
    def included(version):
        return {target for _, target in edges(crawl.graph(lib, version=version))}

    git(lib, "branch", "release/old", "v1.9")
    write_files(lib, {"include/lib/a.h": ""})
    for old in ("release/old", "HEAD~1", git(lib, "rev-parse", "--short", "v1.9")):
        assert included(old) == {"include/lib/b.h"}
    assert (included("trunk"), included(None)) == ({"include/lib/c.h"}, set())
    commit(lib)
    assert included("trunk") == set()


def test_the_repository_of_a_hook_is_not_read_instead(crawl, lib, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(repository("other", {"v5.0": release("b.h")}) / ".git"))
    assert versions(crawl, lib)[0] == ["v1.9", "v1.10"]


def test_a_version_that_is_not_there_is_explained(crawl, lib):
    crawl(lib, "--version", "1.9").failed_with(1, "no tag, branch or commit 1.9", "mean v1.9?")
    crawl(lib, "--version", "v0.1").failed_with(1, "v0.1 of", "has no C or C++ files")
    crawl(lib, "--version=--help").failed_with(1, "no tag, branch or commit --help")
    crawl(lib / "include", "--version", "v1.9").failed_with(1, "top folder of a Git repository")
    git(lib, "clone", "--bare", ".", "../lib.git")
    crawl("lib.git").failed_with(1, "Pick a tag", "Its tags: v1.10, v1.9.")


def test_a_missing_git_is_named(crawl, lib, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for words in ([], ["--version", "v1.9"], ["versions"]):
        crawl(*words, "--base-url", lib).failed_with(1, "Install Git")


def test_a_shallow_clone_says_that_it_may_lack_tags(crawl, lib):
    git(lib, "clone", "--depth", "1", lib.as_uri(), "../shallow")
    names, (note,) = versions(crawl, "shallow")
    assert names == ["v1.10"] and "git fetch --tags --unshallow" in note
    crawl("shallow", "--version", "v1.9").failed_with(1, note)


def test_nothing_is_fetched_for_a_partial_clone(crawl, lib):
    git(lib, "config", "uploadpack.allowFilter", "true")
    git(lib, "clone", "--filter=blob:none", lib.as_uri(), "../partial")
    before = state_of(Path("partial"))
    ran = crawl.fetch("partial", version="v1.9")
    assert ran.code == 3 and "a.h: this clone does not have it" in ran.err
    assert [file["status"] for file in ran.json["files"]] == ["unknown", "known", "known"]
    assert state_of(Path("partial")) == before


def test_a_submodule_is_read_where_it_is_checked_out_and_is_named_elsewhere(crawl, lib):
    write_files(lib, {"common/s.h": "", "include/lib/a.h": '#include "../../common/s.h"\n'})
    commit(lib, "v2.0")
    git(lib, "rm", "-r", "common")
    git(lib, "submodule", "add", repository("sub", {"v1": {"s.h": "", "t.h": ""}}), "common")
    write_files(lib, {"include/lib/a.h": ""})
    commit(lib, "v3.0")
    assert "common/t.h" in crawl.fetch(lib, version=None).out
    git(lib, "clone", ".", "../clone")
    for folder, version in ((lib, "v3.0"), ("clone", None)):
        assert "such as a submodule: common" in crawl.fetch(folder, version=version).err
    crawl.graph(lib, version="v2.0")
    changes = crawl.ok("diff", "v2.0", "v3.0", "--base-url", lib, "--json").json
    assert (changes["files_removed"], changes["undetermined_files"]) == ([], ["common/s.h"])


def test_a_checkout_of_published_docs_stays_a_docs_site(crawl, lib, demo_files):
    git(lib, "switch", "--orphan", "gh-pages")
    commit(write_files(lib, {f"api/{name}": body for name, body in demo_files.items()}))
    assert versions(crawl, lib)[0] == ["api/1.0", "api/2.0"]
    git(lib, "switch", "trunk")
    write_files(lib, {f"docs/{name}": body for name, body in demo_files.items()})
    assert versions(crawl, lib)[0] == ["v1.9", "v1.10"]
    assert crawl.graph(lib, version="docs/1.0")["versions"][0]["generator"].startswith("Doxygen")


def test_sync_tells_of_a_new_tag_and_publishes_it(crawl, tmp_path):
    lib = repository("tidepool", {"v1.0": sample_library(tmp_path / "1", "1.0")})
    site = '[[site]]\nname = "tidepool"\nbase_url = "tidepool"\nversions = "all"\n'
    Path("sync.toml").write_text(f'publish_dir = "public"\n{site}')

    def states():
        (status,) = crawl.ok("sync", "--config", "sync.toml", "--json").json["sites"]
        return {version["name"]: version["status"] for version in status["versions"]}

    assert states() == {"v1.0": "new"}
    repository(lib, {"v2.0": sample_library(tmp_path / "2")})
    assert states() == {"v1.0": "unchanged", "v2.0": "new"}
    assert "tidepool::ReadAll" in Path("out/tidepool/v2.0.diff.md").read_text()
    pages = "".join(page.read_text() for page in Path("public").rglob("*.html"))
    assert "ReadAll" in pages and str(tmp_path) not in pages


def test_what_a_sparse_checkout_leaves_out_is_not_removed(crawl, lib):
    git(lib, "clone", ".", "../sparse")
    git("sparse", "sparse-checkout", "set", "--no-cone", "a.h", "c.h")
    ran = crawl.ok("diff", lib, "./sparse", "--json")
    assert ran.json["undetermined_files"] == ["include/lib/b.h"] and "not checked out" in ran.err


def test_questions_answer_from_the_checkout_rather_than_a_tag(crawl, lib):
    crawl.graph(lib, version="v1.9")
    crawl.graph(lib, version=None)
    assert crawl.ok("deps", "a.h").out == "include/lib/c.h\n"
