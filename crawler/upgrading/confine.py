"""Makes a site's paths and text safe to give to a compiler.

No listed path may leave the folder that the headers are written to, and no header may make the
compiler read a file outside the library.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from crawler.model.paths import folder_prefix

REFUSAL = "#error doxycrawl refused a directive that could read a file outside the library"
"""The line that replaces an unsafe directive in a rebuilt header."""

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
_MAX_COMMENTS_PER_LINE = 50
"""More comments would make the search for a directive between them quadratic."""


def path_beside(path: str, spelled: str) -> str:
    """Return the path that a quoted include in the file at `path` tries first."""
    return posixpath.normpath(folder_prefix(path) + spelled.replace("\\", "/"))


def stays_inside(path: str) -> bool:
    """Return whether a path is relative, has no `..`, and can stand in an `#include`."""
    for part in path.split("/"):
        if part in ("", "..") or len(part.encode(errors="replace")) > 255:
            return False
    return bool(_PLAIN_PATH.fullmatch(path))


def safe_relative_path(listed: str) -> str | None:
    """Return a listed path as one that stays below a folder, or None if it cannot be made to.

    A site may list absolute paths, or paths such as `../include/a.h`.
    """
    relative = posixpath.normpath(re.sub(r"^(?:[A-Za-z]:)?(?:\.{0,2}/)*", "", listed))
    return relative if stays_inside(relative) and relative != "." else None


def without_unsafe_directives(
    text: str, may_climb: Callable[[str], bool], is_safe: Callable[[str], bool]
) -> str:
    """Return a header's text with an `#error` for each directive that could read a file elsewhere.

    Those are `#embed`, and an include of an absolute path, of a path that climbs out, or of a macro
    that is no plain path. A `#line` is dropped. Every line keeps its number.

    `may_climb` says whether to allow the spelling in a quoted `#include "../x.h"`, and `is_safe`
    whether to allow the macro in `#include CONFIG`.
    """

    def is_allowed(directive: re.Match[str]) -> bool:
        keyword = directive["keyword"]
        if keyword and not keyword.startswith(("include", "import")):
            # `#line` makes the compiler quote another file, and a comment may hide any keyword.
            return False
        is_quoted = directive["quoted"] is not None
        spelled = directive["quoted"] if is_quoted else directive["bracketed"]
        if spelled is None:
            macro = _MACRO.fullmatch(directive["other"])
            return bool(directive["probe"] or (macro and is_safe(macro[1])))
        rest = re.sub(r"^(?:\.\.?/)+", "", spelled)
        if not stays_inside(rest.replace("//", "/").replace("\\", "/")):
            return False
        climbs = ".." in spelled.removesuffix(rest)
        return not climbs or (is_quoted and may_climb(spelled))

    def safe_line(line: str, written: str) -> str:
        if not _MAY_READ.search(line):
            return written
        replacement = REFUSAL
        if line.count("*/") <= _MAX_COMMENTS_PER_LINE:
            if all(map(is_allowed, _DIRECTIVE.finditer(line))):
                return written
            if _LINE_MARKER.match(line):
                replacement = ""
        # The line may have ended one comment or begun another, and so must its replacement.
        if "*/" in line:
            replacement = f"/**/ {replacement}"
        if line.rfind("/*") > line.rfind("*/"):
            replacement += " /*"
        return replacement + "\n" * written.count("\n")

    return "\n".join(safe_line(line, written) for line, written in _logical_lines(text))


def find_header_macros(texts: Iterable[str]) -> dict[str, list[str] | None]:
    """Return what `#include MACRO` may read, for each macro that some texts define.

    `#define CONFIG <lib/config.h>` gives `["<lib/config.h>"]`. A macro has None if one of its
    definitions is no plain path, and so could name any file.
    """
    literals_by_macro = defaultdict(list)
    for text in texts:
        for line, _ in _logical_lines(text):
            if "define" in line and line.count("*/") <= _MAX_COMMENTS_PER_LINE:
                for name, body in _DEFINE.findall(line):
                    literal = _LITERAL.match(body)
                    literals_by_macro[name].append(literal[0] if literal else "")
    return {
        name: literals if all(stays_inside(literal[1:-1]) for literal in literals) else None
        for name, literals in literals_by_macro.items()
    }


def _logical_lines(text: str) -> Iterator[tuple[str, str]]:
    """Yield each logical line twice over: with its continuations joined, and as it is written."""
    for found in re.finditer(rf"(?m)^(?:{_SPLICE.pattern}|.)*+", text.replace("\r", "")):
        yield _SPLICE.sub("", found[0]), found[0]
