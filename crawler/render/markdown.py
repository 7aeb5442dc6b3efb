"""Quotes untrusted text for GitHub's Markdown, and states what fits in a GitHub comment.

GitHub finds mentions, issue numbers and emoji after it has resolved backslashes, so escaping does
not stop them. Only a code span does.
"""

import re

from crawler.text import printable

COMMENT_LIMIT = 65_536
"""The most characters in a GitHub comment. We count UTF-8 bytes, which are never fewer."""
NOTE_SIZE = 200
"""The part of a comment that is kept free for the note on what was left out."""
MOST_NOTES = 10

_PLAIN_WORD = re.compile(r"\(?(?:[A-Za-z]+(?:['-][A-Za-z]+)*|[0-9][0-9,]*)[.,;:)]{0,2}|->")
_LIST_MARKER = re.compile(r"^([0-9]+)([.)])")


def code(text: str) -> str:
    """Return `text` as a code span, fenced by more backticks than it has in a row."""
    text = re.sub(r"[\n\t]", " ", printable(text))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def code_block(text: str, language: str) -> str:
    """Return `text` as a code block, fenced by more backticks than it has in a row."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return "\n".join([fence + language, printable(text).removesuffix("\n"), fence]) + "\n"


def prose(text: str) -> str:
    """Return `text` on one line, with everything but plain words and numbers set as code."""
    return _LIST_MARKER.sub(r"\1\\\2", " ".join(map(_quote_word, text.split())))


def _quote_word(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    core = word.rstrip(".,;:") or word
    return code(core) + word[len(core) :]
