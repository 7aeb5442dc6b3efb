"""What stands open where a header is first read. There, a wrong include would still compile."""

import os
import re
from typing import NamedTuple

from crawler.cpp.lexer import COMMENT_OR_LITERAL
from crawler.model.findings import Fix
from crawler.model.known_headers import is_platform_header
from crawler.upgrading.outcome import CompilerOutcome

_DIRECTIVE = re.compile(
    r'(?m)^# \d+ "(?P<file>.*)"(?P<enters> 1)?.*$'
    r"|^#(?P<keyword>define|undef|pragma) +(?P<text>.*)$"
)
_OPENS_REGION = re.compile(r"\b(?:push|begin)\b|^omp declare target")
_CLOSES_REGION = re.compile(r"\b(?:pop|end)\b")
_SETS_LAYOUT = re.compile(r"(?:pack|ms_struct|scalar_storage_order|options align)\b")
_RESETS_LAYOUT = re.compile(r"\(\s*\)|\b(?:off|default|reset)\b")
_ONLY_ABOUT_WARNINGS = re.compile(r"(?:GCC|clang) diagnostic|warning|mark|message|(?:end)?region")


class _Surroundings(NamedTuple):
    """What a header meets."""

    is_enclosed: bool
    """It stands in braces, as of `extern "C"`, or in a pragma region, as of `#pragma pack`."""
    macros: frozenset[tuple[str, str]]
    """The definitions of the user's that are in force."""


def why_unsafe(fix: Fix, control: CompilerOutcome, edited: CompilerOutcome) -> str | None:
    """Why an include that compiles could still change what the code means."""
    was = _surroundings_of(fix.replaces or fix.include, control)
    now = _surroundings_of(fix.include, edited)
    if now is None or (fix.replaces and now == was):
        return None
    if now.is_enclosed:
        return "the include would stand inside braces or a pragma region"
    if was is None or is_platform_header(fix.include):
        return None
    if was.is_enclosed:
        return "your build reads that header inside braces or a pragma region"
    named = {word for path in edited.headers for word in edited.release.sources[path].words}
    differing = sorted({name for name, _ in was.macros ^ now.macros} & named)
    return f"that header would no longer meet the same {differing[0]}" if differing else None


def _surroundings_of(spelled: str, outcome: CompilerOutcome) -> _Surroundings | None:
    """Of the first file with a header's name in the preprocessed text. None if none was read."""
    text, name = os.fsdecode(outcome.preprocessed), spelled.rpartition("/")[2]
    braces = regions = position = 0
    is_packed = is_users = False
    macros: dict[str, str] = {}
    for found in _DIRECTIVE.finditer(text):
        code = COMMENT_OR_LITERAL.sub("", text[position : found.start()])
        braces, position = braces + code.count("{") - code.count("}"), found.end()
        keyword, operand = found["keyword"], found["text"]
        if not keyword:
            if found["enters"] and found["file"].endswith(f"/{name}"):
                return _Surroundings(
                    bool(braces or regions or is_packed), frozenset(macros.items())
                )
            is_users = outcome.identify(found["file"]) in outcome.users
        elif keyword != "pragma":
            macro = re.split(r"\W", operand, maxsplit=1)[0]
            macros.pop(macro, None)
            macros |= {macro: operand.strip()} if keyword == "define" and is_users else {}
        elif not _ONLY_ABOUT_WARNINGS.match(operand):
            if _CLOSES_REGION.search(operand):
                regions -= 1
            elif _OPENS_REGION.search(operand):
                regions += 1
            elif _SETS_LAYOUT.match(operand) and not regions:  # Else the region's `pop` ends it.
                is_packed = not _RESETS_LAYOUT.search(operand)
    return None
