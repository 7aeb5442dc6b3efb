"""Finds a header's own warning against including it."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from crawler.cpp.conditions import Branch, widest
from crawler.cpp.lexer import Piece, tokens_of
from crawler.model.names import Deprecation

_MESSAGE = re.compile(r"(message|GCC\s+warning|clang\s+warning)\b(.*)", re.DOTALL)
_DEPRECATES = re.compile(
    r"deprecat|obsolete|supersed|renamed|moved|replaced|no longer|instead", re.IGNORECASE
)
_HEADER_DEPRECATED = re.compile(r"HEADER_DEPRECATED|DEPRECATED?_HEADER")


def deprecation_in(steps: Iterable[tuple[Piece, Branch]]) -> Deprecation | None:
    """The likeliest and gravest: an unconditional `#error`, or a warning that says `obsolete`."""
    found = [
        (warning, branch)
        for piece, branch in steps
        if (warning := _warning(piece))
        and (branch.condition is None if warning.fatal else _DEPRECATES.search(warning.message))
    ]
    if not found:
        return None
    warning, _ = min(found, key=lambda pair: (pair[1].rank, not pair[0].fatal, pair[0].is_note))
    branch = widest(branch for _, branch in found)
    return replace(warning, condition=branch.condition, taken=branch.taken)


def _warning(piece: Piece) -> Deprecation | None:
    if piece.keyword in ("#warning", "#error"):
        return Deprecation(piece.line, _unquoted(piece.text), fatal=piece.keyword == "#error")
    if piece.keyword == "#pragma" and (message := _MESSAGE.match(piece.text)):
        return Deprecation(piece.line, _unquoted(message[2]), is_note=message[1] == "message")
    is_suspect = not piece.keyword and "DEPRECATE" in piece.text
    if is_suspect and (call := _HEADER_DEPRECATED.search(piece.text)):
        line = piece.line + piece.text.count("\n", 0, call.start())
        advice = _unquoted(piece.text[call.end() :].partition("\n")[0])
        return Deprecation(line, f"deprecated header: {advice}".strip(": "))
    return None


def _unquoted(message: str) -> str:
    message = message.replace('\\"', "'").strip()
    if message.startswith(("(", '"')):
        strings = [token[1:-1] for token in tokens_of(message) if token[0] == '"']
        message = "".join(strings) or message
    return " ".join(message.split()).strip("()'\" ")
