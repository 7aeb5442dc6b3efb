"""Parses the landing pages, scripts and JSON files that lead to a site's versions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import msgspec

from crawler.doxygen.filelist import generator_of
from crawler.doxygen.markup import Document, attribute, front_end_of, generator_named_by, plain_text
from crawler.errors import ParseError
from crawler.model.versions import USUAL_VERSION_NAMES

_META_REFRESH = re.compile(r"""[\d.\s]*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)
_SCRIPTED_REFRESH = re.compile(r"""\blocation(?:\.href)?(?:\s*=|\.replace\()\s*['"]([^'"]+)""")
_QUOTED_PATH = re.compile(r"""["'`]((?:[\w.:+~@/-]|\\/){1,200})["'`]""")
_VERSION_FOLDER = re.compile(r"v\d+|[a-z_-]*\d+(\.(\d+|x))+([-+._]?[a-z]+\d*)?", re.I)
_STOCK_SCRIPT = re.compile(
    r"(^|/)(jquery|dynsections|menu|navtree|resize|search|cookie|clipboard|codefolding|darkmode"
    r"|doxygen-awesome|mathjax)[^/]*$",
    re.I,
)
"""A script that comes with Doxygen or a common theme, and so lists no versions."""
_MAX_VERSION_STRINGS = 300
_VERSION_KEYS = ("version", "name", "path", "url", "folder")
"""The keys under which a JSON object that describes one version may name it."""
_UTF8_BOM = b"\xef\xbb\xbf"


@dataclass(frozen=True, slots=True)
class Landing:
    """The parts of a page, script or JSON file that may lead to versions."""

    links: tuple[str, ...]
    """The targets of redirects, frames, menu options and anchors, as they are written."""
    refresh: str | None = None
    """Where the page redirects to, by a `<meta>` tag or a script."""
    generator: str | None = None
    """Doxygen and its version, if Doxygen made the page."""
    front_end: str | None = None
    """The tool that rendered the page from Doxygen's XML, if `front_end_of` recognises it."""
    scripts: tuple[str, ...] = ()
    """The links to the page's scripts, without those that come with Doxygen."""
    version_strings: tuple[str, ...] = ()
    """The string literals in script code that look like a version's name or folder."""
    other_generator: str | None = None
    """The tool that the page names as its generator, if that is not Doxygen."""


def parse_landing(body: bytes) -> Landing:
    """Parse any HTML page for what may lead to versions."""
    document = Document(body)
    tree = document.tree
    generator = generator_of(document)
    scripts = tree.css("script")
    code = " ".join(node.text() for node in scripts)

    meta = tree.css_first("meta[http-equiv=refresh i]")
    redirect = _META_REFRESH.match(attribute(meta, "content")) if meta else None
    if not redirect and not generator:
        redirect = _SCRIPTED_REFRESH.search(code)
    refresh = redirect[1].strip() if redirect else None

    links = [refresh or ""]
    links += [attribute(node, "src") for node in tree.css("iframe, frame")]
    links += [attribute(node, "value") or plain_text(node) for node in tree.css("option")]
    links += [attribute(node, "href") for node in tree.css("a")]
    script_links = [attribute(node, "src") for node in scripts]
    return Landing(
        links=_distinct(links),
        refresh=refresh,
        generator=generator,
        front_end=front_end_of(tree),
        scripts=_distinct(link for link in script_links if not _STOCK_SCRIPT.search(link)),
        version_strings=_version_strings(code),
        other_generator=None if generator else generator_named_by(tree),
    )


def parse_script(body: bytes) -> Landing:
    """Parse a JavaScript file for the strings that look like versions."""
    return Landing((), version_strings=_version_strings(body.decode(errors="replace")))


def parse_versions_json(body: bytes) -> Landing:
    """Parse a version switcher's data: names, or objects that hold them, in a list or a table."""
    try:
        return Landing(_distinct(_names_in(msgspec.json.decode(body.lstrip(_UTF8_BOM)))))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ParseError("expected a JSON list of versions") from error


def _version_strings(code: str) -> tuple[str, ...]:
    paths = (path.replace("\\/", "/") for path in _QUOTED_PATH.findall(code))
    versions = [path for path in paths if any(map(_is_version_folder, path.split("/")))]
    return _distinct(versions)[:_MAX_VERSION_STRINGS]


def _is_version_folder(name: str) -> bool:
    return name in USUAL_VERSION_NAMES or bool(_VERSION_FOLDER.fullmatch(name))


def _names_in(value: object) -> Iterator[str]:
    """Yield each string in a JSON value that may name a version or its folder."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _names_in(item)
    elif isinstance(value, dict):
        is_one_version = any(isinstance(value.get(key), str) for key in _VERSION_KEYS)
        for key, item in value.items():
            if not is_one_version:  # A table may be keyed by the names of versions.
                yield key
            if not is_one_version or key in _VERSION_KEYS or not isinstance(item, str):
                yield from _names_in(item)


def _distinct(links: Iterable[str]) -> tuple[str, ...]:
    """Return the links in order, without repeats and empty strings."""
    return tuple(dict.fromkeys(link for link in links if link))
