"""Reads a published folder as a browser and a feed reader would."""

from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import feedparser
from selectolax.lexbor import LexborHTMLParser


def page(path):
    return LexborHTMLParser(Path(path).read_text("utf-8"))


def words(path, selector="main"):
    return " ".join(" ".join(node.text() for node in page(path).css(selector)).split())


def feed(folder):
    parsed = feedparser.parse(Path(folder, "feed.xml").read_bytes())
    assert not parsed.bozo and parsed.version == "atom10"
    assert len({entry.id for entry in parsed.entries}) == len(parsed.entries)
    return parsed


def ids(folder):
    """By title, newest first."""
    return {entry.title: entry.id for entry in feed(folder).entries}


def files(folder):
    """Enough of each file to tell whether it was written again."""
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {p.relative_to(folder).as_posix(): (p.stat().st_ino, p.read_bytes()) for p in found}


def rewritten(before, after):
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def assert_links_resolve(folder):
    """Returns how many there are. Only a plain link may lead out of the folder."""
    folder = Path(folder).absolute()
    links = [
        (path, node.tag, node.attributes.get("href") or node.attributes["src"])
        for path in folder.rglob("*.html")
        for node in page(path).css("[href], [src]")
    ]
    if (folder / "feed.xml").exists():
        links += [(folder / "feed.xml", "entry", entry.link) for entry in feed(folder).entries]
    for path, tag, link in links:
        if link.startswith("data:") or (tag == "a" and link.startswith("http")):
            continue
        assert not link.startswith("/") and not urlsplit(link).scheme, link
        url = urlsplit(urljoin(path.as_uri(), link))
        target = Path(unquote(url.path))
        assert target.is_file() and target.is_relative_to(folder), (path, link)
        if url.fragment and target.name != "explorer.html":
            assert page(target).css_first(f'[id="{url.fragment}"]'), (path, link)
    return len(links)
