"""Both the Pages host, through a proxy, and the API are loopback servers."""

import json

import pytest

from tests.support import model
from tests.support import server as faults

SECRET = "s3cr3t-value"
FOLDERS = [{"path": name, "type": "tree"} for name in ("one", "two", "assets")]
TREE = {"tree": FOLDERS}
PUBLISHED_FROM = {
    "gh-pages": {"lib/git/trees/gh-pages": TREE},
    "a branch that the API names": {
        "lib/pages": {"source": {"branch": "site", "path": "/docs"}, "build_type": "legacy"},
        "lib/git/trees/site:docs": TREE,
    },
    "docs/ of the default branch": {
        "lib": {"default_branch": "trunk"},
        "lib/git/trees/trunk:docs": TREE,
    },
    "a folder of the owner's site": {
        "owner.github.io": {"default_branch": "main"},
        "owner.github.io/git/trees/main:lib": TREE,
    },
}


@pytest.fixture
def github(crawl, serve, monkeypatch):
    listing = model.file_list(["a.h"])
    pages = serve({f"lib/{name}/files.html": listing for name in ("one", "two", "latest")})
    api = serve()
    environment = {"HTTP_PROXY": pages.url, "NO_PROXY": "127.0.0.1", "GITHUB_API_URL": api.url}
    for name, value in {**environment, "GITHUB_TOKEN": SECRET}.items():
        monkeypatch.setenv(name, value)

    def versions(answers=None):
        for path, value in (answers or {}).items():
            api.content[f"repos/owner/{path}"] = json.dumps(value).encode()
        ran = crawl.ok("versions", "--base-url", "http://owner.github.io/lib", "--json")
        assert not any("Authorization" in seen.headers for seen in pages.log)
        assert {seen.headers["Authorization"] for seen in api.log} == {f"Bearer {SECRET}"}
        return {version["name"] for version in ran.json["versions"]} - {"latest"}, ran.err

    pages.content["lib/index.html"] = b'<meta http-equiv="refresh" content="0; url=latest/">'
    return api, versions


@pytest.mark.parametrize("source", PUBLISHED_FROM)
def test_each_place_that_pages_are_published_from(github, source):
    api, versions = github
    found, said = versions(PUBLISHED_FROM[source])
    assert found == {"one", "two"}
    assert ("may be incomplete" in said) == (" of the " in source)
    assert len(api.log) == 1 or source != "gh-pages"


def test_a_site_from_actions_or_a_cut_tree_is_said_to_be_incomplete(github):
    _, versions = github
    assert "Actions" in versions({"lib/pages": {"build_type": "workflow"}})[1]
    found, said = versions({"lib/git/trees/gh-pages": {"tree": FOLDERS[:1], "truncated": True}})
    assert found == {"one"} and "may be incomplete" in said


def test_a_renamed_repository_is_followed_within_the_api(github, serve):
    api, versions = github
    api.on("owner/lib/", faults.status(301, {"Location": "/repos/owner/new/git/trees/gh-pages"}), 1)
    assert versions({"new/git/trees/gh-pages": TREE})[0] == {"one", "two"}
    elsewhere = serve()
    api.on("", faults.redirect(elsewhere.url))
    assert "redirects elsewhere" in versions()[1] and not elsewhere.log


@pytest.mark.parametrize("headers", [{}, {"X-RateLimit-Remaining": 0}, {"Retry-After": 60}])
def test_a_403_is_a_rate_limit_only_if_its_headers_say_so(github, headers):
    api, versions = github
    api.on("", faults.status(403, headers))
    said = versions()[1]
    assert "may be incomplete" in said and ("rate limit" in said) == bool(headers)
