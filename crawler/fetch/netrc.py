"""Reads a netrc file as curl does. Python's reader refuses the whole file for one unknown word."""

import os
import re
from pathlib import Path

_WORD = r'"(?:[^"\\]|\\.)*+"|(?:\\ |\S)++'
_ITEM = re.compile(
    rf"\s*+(?:#[^\n]*+|macdef\b.*?(?:\n[ \t\r]*+\n|\Z)"
    rf"|(?P<key>machine|login|user|password|account)\s++(?P<value>{_WORD})|(?P<other>{_WORD}))",
    re.DOTALL | re.IGNORECASE,
)


def netrc_login(host: str) -> tuple[str, str] | None:
    """The first user and password for `host`. A `default` entry would go to every site crawled."""
    entry: dict[str, str] | None = None
    for item in _ITEM.finditer(_netrc_text()):
        key = (item["key"] or item["other"] or "").lower()
        if key in ("machine", "default") and entry:
            break
        if key in ("machine", "default"):
            entry = {} if _unquoted(item["value"] or "").lower() == host.lower() else None
        elif item["key"] and entry is not None:
            entry["login" if key == "user" else key] = _unquoted(item["value"])
    return (entry.get("login", ""), entry.get("password", "")) if entry else None


def _netrc_text() -> str:
    named = os.environ.get("NETRC")
    for path in [named] if named else ["~/.netrc", "~/_netrc"]:
        try:
            return Path(path).expanduser().read_text("utf-8-sig", "surrogateescape").rstrip()
        except (OSError, RuntimeError):  # The latter if there is no home folder.
            continue
    return ""


def _unquoted(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] == '"':
        return re.sub(r"\\(.)", r"\1", word[1:-1])
    return word.replace("\\ ", " ")
