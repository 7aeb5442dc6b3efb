"""A source file's bytes as text, and back without the loss of one byte."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from crawler.errors import UsageError
from crawler.files import read_file

MAX_FILE_MB = 20
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class SourceText(NamedTuple):
    """Bytes that are not UTF-8 stay as they are: includes and names are ASCII in any code page."""

    text: str
    encoding: str

    @classmethod
    def read(cls, path: Path) -> "SourceText":
        if path.is_file() and path.stat().st_size > MAX_FILE_MB * 1_000_000:
            raise UsageError(f"{path} is over {MAX_FILE_MB} MB. Leave it out with --exclude.")
        content = read_file(path)
        encoding = _UTF_16.get(content[:2], "utf-8")
        try:
            text = content.decode(encoding, "surrogateescape")
        except UnicodeDecodeError as error:
            raise UsageError(f"{path} is not valid UTF-16. Save it as UTF-8.") from error
        if "\0" in text[:100]:
            raise UsageError(
                f"{path} is binary, UTF-32, or UTF-16 without a byte order mark. "
                "Save it as UTF-8, or leave it out with --exclude."
            )
        return cls(text, encoding)

    def to_bytes(self) -> bytes:
        return self.text.encode(self.encoding, "surrogateescape")

    def plain(self) -> str:
        """Without a byte order mark, and with a line feed for each line end."""
        return self.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def lines(self) -> list[str]:
        """Each with its own line end."""
        return _LINE.findall(self.text.removeprefix("\ufeff"))

    def with_lines(self, lines: list[str]) -> "SourceText":
        mark = "\ufeff" if self.text.startswith("\ufeff") else ""
        return self._replace(text=mark + "".join(lines))
