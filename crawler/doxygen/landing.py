"""The pages that stand above Doxygen builds and point at them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from crawler.doxygen.filelist import generator_of
from crawler.doxygen.markup import Document, attribute, front_end_of, generator_named_by, plain_text
from crawler.errors import ParseError
from crawler.model.versions import USUAL_VERSION_NAMES

_REFRESH = re.compile(r"""[\d.\s]*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)
_SCRIPTED_REFRESH = re.compile(r"""\blocation(?:\.href)?(?:\s*=|\.replace\()\s*['"]([^'"]+)""")
_QUOTED_PATH = re.compile(r"""["'`]((?:[\w.:+~@/-]|\\/){1,200})["'`]""")
_VERSION_FOLDER = re.compile(r"v\d+|[a-z_-]*\d+(\.(\d+|x))+([-+._]?[a-z]+\d*)?", re.I)
_DOXYGENS_SCRIPT = re.compile(
    r"(^|/)(jquery|dynsections|menu|navtree|resize|search|cookie|clipboard|codefolding|darkmode"
    r"|doxygen-awesome|mathjax)[^/]*$",
    re.I,
)
_MAX_MENTIONS = 300
_VERSION_KEYS = ("version", "name", "path", "url", "folder")


@dataclass(frozen=True, slots=True)
class Landing:
    """A page or script, as far as it points to versions."""

    links: tuple[str, ...]
    """Everything that may name a version, as written."""
    refresh: str | None = None
    generator: str | None = None
    front_end: str | None = None
    scripts: tuple[str, ...] = ()
    """Links to scripts other than Doxygen's own."""
    mentions: tuple[str, ...] = ()
    """Strings in its scripts that look like a version's name or folder."""
    other_generator: str | None = None
    """What made it, if that was not Doxygen."""


def parse_landing(body: bytes) -> Landing:
    document = Document(body)
    meta = document.tree.css_first("meta[http-equiv=refresh i]")
    match = _REFRESH.match(attribute(meta, "content")) if meta else None
    generator = generator_of(document)
    scripts = document.tree.css("script")
    code = " ".join(node.text() for node in scripts)
    if not (match or generator):
        match = _SCRIPTED_REFRESH.search(code)
    refresh = match[1].strip() if match else None
    links = [refresh or ""]
    links += [attribute(node, "src") for node in document.tree.css("iframe, frame")]
    links += [attribute(node, "value") or plain_text(node) for node in document.tree.css("option")]
    links += [attribute(node, "href") for node in document.tree.css("a")]
    sources = [attribute(node, "src") for node in scripts]
    return Landing(
        _distinct(links),
        refresh,
        generator,
        front_end_of(document.tree),
        _distinct([source for source in sources if not _DOXYGENS_SCRIPT.search(source)]),
        _mentions(code),
        None if generator else generator_named_by(document.tree),
    )


def parse_script(body: bytes) -> Landing:
    return Landing((), mentions=_mentions(body.decode(errors="replace")))


def _mentions(code: str) -> tuple[str, ...]:
    paths = (path.replace("\\/", "/") for path in _QUOTED_PATH.findall(code))
    named = [path for path in paths if any(map(_is_version_folder, path.split("/")))]
    return _distinct(named)[:_MAX_MENTIONS]


def _is_version_folder(name: str) -> bool:
    return name in USUAL_VERSION_NAMES or bool(_VERSION_FOLDER.fullmatch(name))


def parse_versions_json(body: bytes) -> Landing:
    """Read a version switcher's data: names, or objects that hold them, in a list or a table."""
    try:
        return Landing(
            _distinct(list(_names_in(msgspec.json.decode(body.lstrip(b"\xef\xbb\xbf")))))
        )
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ParseError("expected a JSON list of versions") from error


def _names_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _names_in(item)
    elif isinstance(value, dict):
        is_one_version = any(isinstance(value.get(key), str) for key in _VERSION_KEYS)
        for key, item in value.items():
            if not is_one_version:
                yield key
            if not is_one_version or key in _VERSION_KEYS or not isinstance(item, str):
                yield from _names_in(item)


def _distinct(links: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, links)))
