"""Edits the includes of the user's files, and writes the result in place or as a patch."""

import asyncio
import difflib
import io
import logging
import os
import re
import stat
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from io import FileIO
from itertools import takewhile
from pathlib import Path

from crawler.cpp.directives import Form, IncludeDirective
from crawler.cpp.lexer import Piece
from crawler.errors import CrawlError, UsageError
from crawler.files import read_file
from crawler.model.external_headers import is_platform_header
from crawler.model.findings import Fix, delimited
from crawler.upgrading.source import Source

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_HEAD = re.compile(r"[ \t]*#[ \t]*(?:include|import)(?=[\s\"<])[ \t]*")
_BARE_INCLUDE = re.compile(rf'{_HEAD.pattern}["<][^">]*[">]\s*')
_SETS_A_REGION = re.compile(r"(?!once|mark|region|endregion|warning|(?:GCC|clang) diagnostic)")


class UnsafeEditError(Exception):
    """An edit is not known to be safe. The message says why, as the end of a sentence."""


class Editor:
    """Collects the edits of one file. Line numbers stay those of the original text."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._mark = "\ufeff" if source.text.startswith("\ufeff") else ""
        self._lines = _LINE.findall(source.text.removeprefix("\ufeff"))
        self._includes = {each.line: each for each in source.includes}
        self._spelled = {line: each.spelled for line, each in self._includes.items()}
        self._added: defaultdict[int, dict[str, str]] = defaultdict(dict)
        """By the line that they follow, the new lines for each header."""
        # The directives above all code, and above any pragma that may pack or hide what follows.
        self._opening = list(takewhile(_is_plain_directive, source.pieces))

    def apply(self, fix: Fix, line: int | None) -> None:
        """Mend the include or the use on `line`, or else raise `UnsafeEditError`."""
        if line is None:
            raise UnsafeEditError("the include comes from the command line")
        if fix.replaces:
            self._replace(fix.replaces, fix.include, line)
        elif not self._is_included(fix.include, line):
            self._add(fix.include, line)

    def result(self) -> bytes:
        ends = [line[len(line.rstrip("\r\n")) :] for line in self._lines]
        lines = []
        for number, line in enumerate(["", *self._lines]):
            lines.append(line)
            if added := self._added.get(number):
                end = next(filter(None, ends[max(number - 1, 0) :]), "\n")
                lines += (added[header] + end for header in sorted(added))
        return Source(self._mark + "".join(lines)).content

    def _serves(self, line: int, use: int) -> bool:
        """Whether `line` is compiled before the line `use`, and whenever that is."""
        region = self._source.directives.region_at(line)
        is_same_branch = region is None or use <= region.last
        return line <= use and (
            is_same_branch or self._source.condition_at(line) == self._source.condition_at(use)
        )

    def _is_included(self, header: str, use: int) -> bool:
        lines = [line + 1 for line, added in self._added.items() if header in added]
        lines += (
            line for line, spelled in self._spelled.items() if spelled == header and line < use
        )
        return any(self._serves(line, use) for line in lines)

    def _replace(self, spelled: str, header: str, line: int) -> None:
        include = self._includes.get(line)
        if include is None or include.spelled != spelled or include.last_line != line:
            raise UnsafeEditError("the include is spelled by a macro or over several lines")
        text = self._lines[line - 1]
        if self._is_included(header, line) and _BARE_INCLUDE.fullmatch(text):
            self._lines[line - 1] = self._spelled[line] = ""
            return
        name = re.compile(rf'(?<=["<])\s*{re.escape(spelled)}\s*(?=[">])')
        self._lines[line - 1] = name.sub(lambda _: header, text, count=1)
        self._spelled[line] = header

    def _add(self, header: str, use: int) -> None:
        opening = [piece for piece in self._opening if piece.last_line < use]
        above = [self._includes[p.line] for p in opening if p.line in self._includes]
        above = [each for each in above if self._serves(each.line, use)]
        branch, condition = self._source.directives.region_at(use), self._source.condition_at(use)
        if is_for_cpp := "__cplusplus" in condition:
            above = [each for each in above if "__cplusplus" in (each.condition or "")]
        if kin := [each for each in above if _group_of(each.spelled) == _group_of(header)]:
            after, model = self._among(kin, header)
            name = f'"{header}"' if model.form is Form.QUOTES else delimited(header)
            self._added[after][header] = self._head_of(model) + name
        elif branch and condition and (is_for_cpp or not is_platform_header(header)):
            # Outside the use's branch, the library may be absent, or the language may be C.
            self._added[branch.first - 1][header] = f"#include {delimited(header)}"
        elif above:
            self._added[above[-1].last_line][header] = self._head_of(above[-1]) + delimited(header)
        else:
            self._added[self._top(opening)][header] = f"#include {delimited(header)}"

    def _among(self, kin: list[IncludeDirective], header: str) -> tuple[int, IncludeDirective]:
        """The line to follow, and the include to look like. A sorted group stays sorted."""
        spellings = [each.spelled for each in kin]
        if spellings != sorted(spellings) or not self._are_adjacent(kin):
            return kin[-1].last_line, kin[-1]
        if earlier := [each for each in kin if each.spelled < header]:
            return earlier[-1].last_line, earlier[-1]
        # A library's header stays below the first of its kin, which it may need.
        return kin[0].line - 1 if is_platform_header(header) else kin[0].last_line, kin[0]

    def _head_of(self, include: IncludeDirective) -> str:
        """Such as `#  include `."""
        head = _HEAD.match(self._lines[include.line - 1])
        return head[0] if head else "#include "

    def _are_adjacent(self, includes: list[IncludeDirective]) -> bool:
        """Whether only other includes stand between them, so that each meets the same macros."""
        between = (p for p in self._opening if includes[0].line < p.line < includes[-1].line)
        return all(piece.line in self._includes for piece in between)

    def _top(self, opening: list[Piece]) -> int:
        """Below the opening directives, or else below the comments that head the file."""
        for piece in reversed(opening):
            if self._source.directives.region_at(piece.last_line + 1) is None:
                return piece.last_line
        code = self._source.bare
        above = self._source.plain[: len(code) - len(code.lstrip())].split("\n")
        is_apart = code.lstrip().startswith("#") or not "".join(above[-2:]).strip()
        return len(above) - 1 if is_apart and not above[-1].strip() else 0


def _is_plain_directive(piece: Piece) -> bool:
    sets_a_region = piece.keyword == "#pragma" and _SETS_A_REGION.match(piece.text)
    return bool(piece.keyword) and not sets_a_region


def _group_of(spelled: str) -> str | None:
    """Equal for headers that belong in one group of includes: the platform's, or one folder's."""
    folder, slash, _ = spelled.partition("/")
    return None if is_platform_header(spelled) else folder * bool(slash)


def patch_root(paths: list[Path]) -> Path:
    """Where to apply a patch: here, else in the files' repository, else in their common folder."""
    here = Path.cwd()
    try:
        common = Path(os.path.commonpath([path.parent for path in paths] or [here]))
    except ValueError:
        raise UsageError("One patch cannot hold files on several drives. Use --fix.") from None
    if common.is_relative_to(here):
        return here
    return next((top for top in (common, *common.parents) if (top / ".git").exists()), common)


def unified_diff(changes: Mapping[Path, tuple[bytes, bytes]], root: Path) -> bytes:
    return b"".join(
        line
        for path, (before, after) in sorted(changes.items())
        for line in _lines(os.fsencode(path.relative_to(root).as_posix()), before, after)
    )


def _lines(name: bytes, before: bytes, after: bytes) -> Iterator[bytes]:
    name += b"\t" if b" " in name else b""
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, b"a/" + name, b"b/" + name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


log = logging.getLogger(__name__)

Changes = Mapping[Path, tuple[bytes, bytes]]
"""Each file's bytes as they were analysed, and as they are to be."""


def is_read_only(path: Path) -> bool:
    # The mode counts too, since root may write to any file.
    return not os.access(path, os.W_OK) or not path.stat().st_mode & stat.S_IWUSR


async def write_changes(changes: Changes, shown: Callable[[Path], str]) -> None:
    """Writes each file whole or not at all. If it cannot finish, it names those that it wrote."""
    written: list[str] = []

    def so_far() -> str:
        return f"Changed so far: {', '.join(written)}." if written else "No file was changed."

    for path, (before, _) in changes.items():
        if read_file(path) != before:
            raise CrawlError(f"{shown(path)} was saved meanwhile. {so_far()} Run it again.")
    for path, (before, after) in sorted(changes.items()):
        try:
            await asyncio.sleep(0)  # A stop takes effect here, between two files.
            _rewrite(path, before, after)
        except (asyncio.CancelledError, KeyboardInterrupt):
            log.warning(so_far())
            raise
        except OSError as error:
            cause = f"Cannot write {shown(path)}: {error.strerror}"
            raise CrawlError(f"{cause}. {so_far()} Mend that, and run it again.") from error
        written.append(shown(path))


def _rewrite(path: Path, before: bytes, after: bytes) -> None:
    """Writes in place, since a new file would lose the owner, hard links and attributes.

    Until the new bytes are on disk, a copy of the old ones lies beside the file.
    """
    with FileIO(path, "r+") as stream:
        backup = _backup(path.resolve(), before)
        current = stream.readall()
        try:
            if current == before:
                _overwrite(stream, after)
        except BaseException:
            try:
                _overwrite(stream, before)
            except OSError as error:
                raise OSError(error.errno, f"{error.strerror}; its text is in {backup}") from error
            backup.unlink()
            raise
        backup.unlink()
    if current not in (before, after):  # The second is a hard link that was just written.
        raise OSError(0, "it was saved meanwhile")


def _backup(path: Path, content: bytes) -> Path:
    descriptor, name = tempfile.mkstemp(".orig", f"{path.name[:50]}.", path.parent)
    try:
        with FileIO(descriptor, "w") as stream:
            _overwrite(stream, content)
    except BaseException:
        Path(name).unlink()
        raise
    return Path(name)


def _overwrite(stream: FileIO, content: bytes) -> None:
    stream.seek(0)
    rest = memoryview(content)
    while rest:
        rest = rest[stream.write(rest) :]
    stream.truncate()
    os.fsync(stream.fileno())
