"""Keeps a site's paths and includes from leading out of the folder that its headers are put in."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

REFUSAL = "#error doxycrawl refused a directive that could read a file outside the library"

# These patterns do not use the lexer, on purpose. They see a directive wherever any compiler in
# any mode might, so that no raw string, digraph or trigraph can hide one from them.
_SPLICE = re.compile(r"(?:\\|\?\?/)[^\S\n]*\n")
_GAP = r"(?:[\s\ufeff\0]|/\*.*?\*/)*+"
_HASH = rf"(?:^|(?<=\*/))[\s\ufeff\0]*+(?:#|%:|\?\?=){_GAP}"
_READS = r"include_next|include|import|embed|line|\d+|pragma.*?\bdependency"
_DIRECTIVE = re.compile(
    rf"(?=(?:{_HASH}(?P<keyword>(?:{_READS})\b|/\*)|(?P<word>^\s*+(?:export\s++)?import(?=\s*[\"<]))"
    rf"|\b(?P<probe>__has_(?:include_next|include|embed)){_GAP}\(){_GAP}"
    r'(?:"(?P<quoted>[^"]*)"|<(?P<bracketed>[^>]*)>|(?P<other>.{0,200})))'
)
_DEFINE = re.compile(rf"(?={_HASH}define{_GAP}(\w+){_GAP}(.{{0,500}}))")
_LITERAL = re.compile(r'"[^"]+"|<[^>]+>')
_MACRO = re.compile(r"([A-Za-z]\w*)\s*(?:/[/*].*)?")
_PLAIN_PATH = re.compile(r'[^\0-\x1f"<>:?\\]{1,1000}')
_LINE_MARKER = re.compile(r"\s*#\s*(?:line\b|\d)")
_MAY_READ = re.compile(r"include|import|embed|#|%:|\?\?=")
_MOST_COMMENTS = 50
"""On one line. More would make the search for a directive between them quadratic."""


def stays_inside(path: str) -> bool:
    """Whether a path is relative, does not climb, and can stand in an `#include`."""
    parts = path.split("/")
    are_names = all(part != ".." and 0 < len(part.encode(errors="replace")) < 256 for part in parts)
    return are_names and bool(_PLAIN_PATH.fullmatch(path))


def place_of(listed: str) -> str | None:
    """Where a listed file goes in our folder. A site may list absolute paths, or `../include`."""
    place = posixpath.normpath(re.sub(r"^(?:[A-Za-z]:)?(?:\.{0,2}/)*", "", listed))
    return place if stays_inside(place) and place != "." else None


def header_macros(texts: Iterable[str]) -> dict[str, list[str] | None]:
    """For `#define CONFIG <lib/config.h>`, what `#include CONFIG` may read.

    A macro has None if one of its definitions is no plain path, and so could name any file.
    """
    bodies = defaultdict(list)
    for text in texts:
        for line, _ in _logical_lines(text):
            if "define" in line and line.count("*/") <= _MOST_COMMENTS:
                for name, body in _DEFINE.findall(line):
                    literal = _LITERAL.match(body)
                    bodies[name].append(literal[0] if literal else "")
    return {
        name: found if all(stays_inside(each[1:-1]) for each in found) else None
        for name, found in bodies.items()
    }


def confined(text: str, may_climb: Callable[[str], bool], is_safe: Callable[[str], bool]) -> str:
    """The text, with an `#error` for each line such as `#include "/etc/passwd"`.

    `may_climb` judges a quoted `../x.h`, and `is_safe` the macro in `#include CONFIG`. Every line
    keeps its number.
    """

    def is_allowed(found: re.Match[str]) -> bool:
        keyword, quoted = found["keyword"] or "", found["quoted"]
        if keyword and not keyword.startswith(("include", "import")):
            # `#line` makes the compiler quote another file, and a comment may hide any keyword.
            return False
        if (spelled := found["bracketed"] if quoted is None else quoted) is None:
            macro = _MACRO.fullmatch(found["other"])
            return bool(found["probe"] or (macro and is_safe(macro[1])))
        rest = re.sub(r"^(?:\.\.?/)+", "", spelled)
        climbs = ".." in spelled.removesuffix(rest)
        return stays_inside(rest.replace("//", "/").replace("\\", "/")) and (
            not climbs or (quoted is not None and may_climb(spelled))
        )

    def kept(line: str, raw: str) -> str:
        if not _MAY_READ.search(line):
            return raw
        instead = REFUSAL
        if line.count("*/") <= _MOST_COMMENTS:
            if all(map(is_allowed, _DIRECTIVE.finditer(line))):
                return raw
            instead = "" if _LINE_MARKER.match(line) else REFUSAL
        # The line may have ended one comment, or begun another.
        opens, closes = line.rfind("/*"), line.rfind("*/")
        instead = "/**/ " * (closes >= 0) + instead + " /*" * (opens > closes)
        return instead + "\n" * raw.count("\n")

    return "\n".join(kept(line, raw) for line, raw in _logical_lines(text))


def _logical_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line with its continuations joined, and as it is written."""
    for found in re.finditer(rf"(?m)^(?:{_SPLICE.pattern}|.)*+", text.replace("\r", "")):
        yield _SPLICE.sub("", found[0]), found[0]
