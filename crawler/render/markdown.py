"""Puts untrusted text into GitHub's Markdown so that it stays text.

GitHub finds mentions, issue numbers and emoji after it has resolved backslashes, so escaping does
not stop them. Only a code span does.
"""

import re

from crawler.text import printable

COMMENT_LIMIT = 65_536
"""The characters that a GitHub comment holds."""

_PLAIN_WORD = re.compile(r"\(?(?:[A-Za-z]+(?:['-][A-Za-z]+)*|[0-9][0-9,]*)[.,;:)]{0,2}|->")
_LIST_MARKER = re.compile(r"^([0-9]+)([.)])")


def code(text: str) -> str:
    """A code span, fenced by more backticks than the text has in a row."""
    text = re.sub(r"[\n\t]", " ", printable(text))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def fenced(text: str, language: str) -> str:
    """A code block, fenced by more backticks than the text has in a row."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{printable(text).removesuffix(chr(10))}\n{fence}\n"


def prose(text: str) -> str:
    """A sentence on one line, in which all but plain words and numbers is set as code."""
    return _LIST_MARKER.sub(r"\1\\\2", " ".join(map(_word, text.split())))


def _word(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    core = word.rstrip(".,;:") or word
    return code(core) + word[len(core) :]
