"""A healthy build gives the same graph whatever its host does to it, or its list is made of."""

import os
import re

import pytest

import crawler
from tests.support import model
from tests.support import server as faults
from tests.support.answers import assert_exact, edges
from tests.support.doxygen import run_doxygen, write_files, xml_answer

LIBRARY = {
    "Main.cpp": '#include "net/Socket.h"\n#include "net/Log.h"\n#include <vector>\n',
    "net/Socket.h": '#include "core/deep/er/Log.h"\nstruct Socket {};\n',
    "net/Log.h": '#include "Config.h"\n',
    "core/deep/er/Log.h": '#include "Config.h"\n',
    "Config.h": "int limit;\n",
}
FEW_SUBDIRS = {"CREATE_SUBDIRS": "YES", "CREATE_SUBDIRS_LEVEL": 1}
"""By default Doxygen makes 4,096 folders, which takes seconds."""


def build(home, **settings):
    source = write_files(home / "source", LIBRARY)
    settings = {"INCLUDE_PATH": ".", "PROJECT_NUMBER": "7.1", "HAVE_DOT": "NO", **settings}
    html = run_doxygen(source, home, **settings)
    paths = (path for path in html.rglob("*") if path.is_file())
    return {p.relative_to(html).as_posix(): p.read_bytes() for p in paths}, xml_answer(home)


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    home = tmp_path_factory.mktemp("docs")
    return build(home, HAVE_DOT="YES", GENERATE_TREEVIEW="YES", CASE_SENSE_NAMES="YES")


def without(files, pattern):
    return {name: body for name, body in files.items() if not re.search(pattern, name)}


def below(folder, files):
    return {folder + name: body for name, body in files.items()}


def prettified(files, root="/docs/", fold=str.lower, extension=""):
    """Links start at the root and lose `.html`. Maps keep theirs, as they are no HTML."""

    def link(match):
        return f'href="{root}{fold(match[1].decode())}{extension}'.encode()

    served = {}
    for name, body in files.items():
        if name.endswith(".html"):
            body = re.sub(rb'href="([^":#]+)\.html', link, body)
            served[fold(name).removesuffix(".html")] = body
        served[fold(name)] = body
    return served


def with_crawl_index(files):
    """As Doxygen writes it from 1.10 on."""
    links = "".join(f'<a href="{name}"/>\n' for name in files if name.endswith(".html"))
    return files | {"doxygen_crawl.html": f"<html><body>\n{links}</body></html>".encode()}


@pytest.mark.parametrize(
    "style",
    [{}, {"fold": str}, {"root": ""}, {"root": "{url}docs/", "extension": ".html"}],
    ids=["all three", "case kept", "relative", "absolute"],
)
def test_rewritten_links(crawl, serve, docs, style):
    server = serve()
    root = style.get("root", "/docs/").format(url=server.url)
    server.content |= below("docs/", prettified(docs[0], **{**style, "root": root}))
    from_maps = crawl.graph(server.url + "docs/", "--pages", "none", version=None)
    assert edges(from_maps) >= {("net/Log.h", "Config.h"), ("Main.cpp", "net/Socket.h")}
    graph = crawl.graph(server.url + "docs/", "--pages", "all", version=None)
    assert_exact(graph, docs[1])
    assert [external["name"] for external in graph["externals"]] == ["vector"]


def test_a_copy_of_such_a_site_in_a_folder(crawl, docs, tmp_path):
    files = {name: body for name, body in prettified(docs[0]).items() if "." in name}
    folder = write_files(tmp_path / "copy", files)
    assert_exact(crawl.graph(folder, "--pages", "all", version=None), docs[1])


@pytest.mark.parametrize("pasted", ["1.0/files", "1.0/structsocket#details", "1.0/net_2log_8h"])
def test_a_pasted_url_without_an_extension(crawl, serve, docs, pasted):
    server = serve(below("docs/1.0/", prettified(docs[0], "/docs/1.0/")))
    url = f"{server.url}docs/{pasted}"
    graph = crawl.graph(url, version="1.0")
    assert_exact(graph, docs[1])
    assert graph["site"] == f"{server.url}docs/"
    assert crawl.graph(url, "--offline", version="1.0") == graph


def test_a_folder_that_is_named_like_a_page_stays_the_site(crawl, serve):
    server = serve(model.write_site({"outer.h": ["map"]}))
    server.content |= model.write_site({"inner.h": ["map"]}, prefix="examples/")
    server.content["examples/index.html"] = server.content["files.html"]
    server.on("^examples$", faults.redirect("/examples/"))
    graph = crawl.graph(server.url + "examples", version=None)
    assert [file["path"] for file in graph["files"]] == ["inner.h"]


def test_the_url_of_a_share_keeps_its_server(crawl, tmp_path):
    """`file://tmp/docs` is the folder `//tmp/docs`, which POSIX systems take for `/tmp/docs`."""
    folder = write_files(tmp_path / "docs", model.write_site({"a.h": ["map"]}))
    graph = crawl.graph(folder.as_uri().replace("///", "//"), version=None)
    assert [file["path"] for file in graph["files"]] == ["a.h"]


def test_a_token_in_every_page_and_in_the_catch_all(crawl, serve, docs):
    def answer(request):
        token = os.urandom(8).hex()
        body = request.body or b"<html><body><p>No %s here.</body>" % request.name.encode()
        script = f"<script>r = '{token}'</script><p>Ray {token}</p></body>"
        request.reply(200, body.replace(b"</body>", script.encode()))

    server = serve(docs[0])
    server.on("", answer)
    ran = crawl.fetch(server, version=None)
    assert ran.code == 0 and "catch-all" in ran.err and "going round" not in ran.err
    assert_exact(ran.json, docs[1])


@pytest.mark.parametrize("form", ["navigation data", "crawl index"])
def test_without_files_html(crawl, serve, docs, tmp_path, form):
    whole = crawl.graph(serve(docs[0]), "--pages", "all", "--cache-dir", "whole", version=None)
    files = without(docs[0], r"^files\.html")
    if form == "crawl index":
        files = with_crawl_index(without(files, r"\.js$"))
    server = serve(below("1.0/", files))
    graph = crawl.graph(server, "--pages", "all", version="1.0")
    assert_exact(graph, docs[1])
    assert graph["versions"] == [whole["versions"][0] | {"name": "1.0"}]
    assert crawl.graph(server, "--pages", "all", "--offline", version="1.0") == graph
    crawl.ok("cache", "export", "--version", "1.0", "--output", "copy")
    copy = next((tmp_path / "copy").rglob("Config_8h__dep__incl.map")).parent
    assert_exact(crawl.graph(copy, "--cache-dir", "again", version=None), docs[1])


def test_a_listing_that_the_navigation_data_never_promised_is_no_failure(crawl, serve, docs):
    graph = crawl.graph(serve(without(docs[0], r"^files\.html")), "--listings", "all", version=None)
    assert [file["path"] for file in graph["files"] if "lines" not in file] == ["Main.cpp"]


@pytest.mark.parametrize("fault", [faults.status(404), faults.half_with_matching_length])
def test_a_list_that_lacks_a_part_is_not_a_shorter_list(crawl, serve, docs, fault):
    server = serve(without(docs[0], r"^files\.html"))
    server.on(r"^dir_.*\.js", fault)
    crawl.fetch(server, "--retries", 0, version=None).failed_with(
        1, "files_dup.js", "it needs dir_"
    )


@pytest.mark.parametrize("settings", [{"SHORT_NAMES": "YES"}, FEW_SUBDIRS])
def test_the_crawl_index_with_other_names(crawl, serve, tmp_path, settings):
    files, answer = build(tmp_path, **settings)
    server = serve(with_crawl_index(without(files, r"^files\.html")))
    assert_exact(crawl.graph(server, version=None), answer)


def test_any_page_extension(crawl, serve, tmp_path):
    files, answer = build(tmp_path, HTML_FILE_EXTENSION=".page")
    assert_exact(crawl.graph(serve(below("1.0/html/", files)), version="1.0"), answer)
    linked = without(files, r"\.js$") | {
        "index.html": files["Main_8cpp.page"] + b'<a href="files.page">'
    }
    assert_exact(crawl.graph(serve(linked), version=None), answer)


def test_namesakes_in_a_flat_list_are_titled_by_their_base_names(crawl, serve):
    includes = {"pub/log.h": [], "priv/log.h": ["pub/log.h"], "main.c": ["priv/log.h"]}
    files = model.write_site(includes, dialect="no-ids")
    files["files.html"] = re.sub(rb'(\w+/)(<a class="el"[^>]*>)', rb"\2\1", files["files.html"])
    files = {name: re.sub(rb"<title>\w+/", b"<title>", body) for name, body in files.items()}
    assert_exact(crawl.graph(serve(files), "--pages", "all", version=None), model.answer(includes))


FRONT_ENDS = {
    "m.css": b'<link rel="stylesheet" href="m-light+documentation.compiled.css">',
    "Exhale": b'<a class="reference internal" href="api/library_root.html">Library API</a>',
    "MkDoxy": b'<a class="md-nav__link" href="lib/class_member_functions/">Functions</a>',
}


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_another_front_end_is_named_at_once(crawl, serve, name):
    page = b"<html><head><title>lib</title></head><body>%s</body></html>" % FRONT_ENDS[name]
    pages = dict.fromkeys(["index.html", "files.html"][: 1 + (name == "m.css")], page)
    nested = serve(below("1.0/", pages) | {"index.html": b'<a href="1.0/">1.0</a>'})
    for server in (serve(pages), nested):
        for ran in (crawl.fetch(server, version=None), crawl("versions", "--base-url", server.url)):
            ran.failed_with(1, f"made with {name}")
            assert "later" not in ran.err
        assert len(server.asked(r"^(1\.0/)?files\.html")) <= 6 and not server.asked(r"^24\.02")


@pytest.mark.parametrize("tag", ["a", "span"])
@pytest.mark.parametrize("quote", ['"', ""])
def test_text_that_a_cdn_hides_as_a_mail_address_comes_back(crawl, serve, tag, quote):
    keys = iter(range(1, 256))

    def hidden(address):
        key = next(keys)
        code = bytes([key, *(byte ^ key for byte in address[0])]).hex()
        attributes = f'class="__cf_email__" data-cfemail={quote}{code}{quote}'
        return f"<{tag} {attributes}>[email&#160;protected]</{tag}>".encode()

    texts = {"a.h": '#include "icon@2x.hpp"\n#define NODE "queue@node.example.org"\n'}
    files = model.listings_site(texts | {"icon@2x.hpp": "int icon;\n"})
    files = {name: re.sub(rb"\w+@[\w.]+\.(org|hpp)", hidden, body) for name, body in files.items()}
    if not quote:  # As a minifier leaves it.
        files["a_8h_source.html"] = files["a_8h_source.html"].replace(b'"lineno"', b"lineno")
    assert edges(crawl.graph(serve(files), version=None)) == {("a.h", "icon@2x.hpp")}
    assert crawler.load_texts()["a.h"] == texts["a.h"]
