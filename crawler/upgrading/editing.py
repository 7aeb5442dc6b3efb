"""Edits the includes of one file in memory, in its own style, and leaves every other byte alone."""

import re
from collections import defaultdict
from itertools import takewhile

from crawler.cpp.directives import Form, IncludeDirective
from crawler.cpp.lexer import Piece
from crawler.model.external_headers import is_platform_header
from crawler.model.findings import Fix, delimited
from crawler.upgrading.source import Source

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_INCLUDE_KEYWORD = re.compile(r"[ \t]*#[ \t]*(?:include|import)(?=[\s\"<])[ \t]*")
_BARE_INCLUDE = re.compile(rf'{_INCLUDE_KEYWORD.pattern}["<][^">]*[">]\s*')
"""A line that has an include and nothing else, not even a comment."""
_HARMLESS_PRAGMA = re.compile(r"once|mark|region|endregion|warning|(?:GCC|clang) diagnostic")


class UnsafeEditError(Exception):
    """An edit is not known to be safe. The message says why, as the end of a sentence."""


class Editor:
    """Collects the edits of one file. Line numbers stay those of the original text.

    A header that moved is respelled in place. A new include goes among the includes of its group
    and in their style, or into the `#if` branch of its use. No other byte changes.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._byte_order_mark = "\ufeff" if source.text.startswith("\ufeff") else ""
        self._lines = _LINE.findall(source.text.removeprefix("\ufeff"))
        """The lines with their line ends, and with the replacements made so far."""
        self._includes = {include.line: include for include in source.includes}
        self._spellings = {include.line: include.spelled for include in source.includes}
        """The header that each line includes, after the replacements made so far."""
        self._added: defaultdict[int, dict[str, str]] = defaultdict(dict)
        """The directive for each added header, by the number of the line that it follows."""
        self._preamble = list(takewhile(_is_harmless_directive, source.pieces))
        """The directives above all code, and above any pragma that may affect what follows."""

    def apply(self, fix: Fix, line: int | None) -> None:
        """Fix the include or the use of a name on `line`, or else raise `UnsafeEditError`."""
        if line is None:
            raise UnsafeEditError("the include comes from the command line")
        if fix.replaces:
            self._replace(fix.replaces, fix.include, line)
        elif not self._is_included(fix.include, line):
            self._add(fix.include, line)

    def result(self) -> bytes:
        """Return the edited file. An added line gets the line end of its neighbours."""
        line_ends = [line[len(line.rstrip("\r\n")) :] for line in self._lines]
        lines = []
        for number, line in enumerate(["", *self._lines]):  # An include may follow line 0.
            lines.append(line)
            if added := self._added.get(number):
                end = next(filter(None, line_ends[max(number - 1, 0) :]), "\n")
                lines += (added[header] + end for header in sorted(added))
        return Source(self._byte_order_mark + "".join(lines)).content

    def _is_in_effect(self, line: int, use: int) -> bool:
        """Return whether `line` is compiled before the line `use`, whenever that is compiled."""
        if line > use:
            return False
        branch = self._source.directives.region_at(line)
        if branch is None or use <= branch.last:
            return True
        return self._source.condition_at(line) == self._source.condition_at(use)

    def _is_included(self, header: str, use: int) -> bool:
        """Return whether the edited file includes a header in time for the line `use`."""
        lines = [line + 1 for line, added in self._added.items() if header in added]
        lines += (
            line for line, spelled in self._spellings.items() if spelled == header and line < use
        )
        return any(self._is_in_effect(line, use) for line in lines)

    def _replace(self, spelled: str, header: str, line: int) -> None:
        """Respell the include on a line as `header`, or drop it if that is included already."""
        include = self._includes.get(line)
        if include is None or include.spelled != spelled or include.last_line != line:
            raise UnsafeEditError("the include is spelled by a macro or over several lines")
        text = self._lines[line - 1]
        if self._is_included(header, line) and _BARE_INCLUDE.fullmatch(text):
            self._lines[line - 1] = self._spellings[line] = ""
            return
        name = re.compile(rf'(?<=["<])\s*{re.escape(spelled)}\s*(?=[">])')
        self._lines[line - 1] = name.sub(lambda _: header, text, count=1)
        self._spellings[line] = header

    def _add(self, header: str, use: int) -> None:
        """Add an include of a header that the line `use` needs."""
        preamble = [piece for piece in self._preamble if piece.last_line < use]
        above = [
            self._includes[piece.line]
            for piece in preamble
            if piece.line in self._includes and self._is_in_effect(piece.line, use)
        ]
        branch, condition = self._source.directives.region_at(use), self._source.condition_at(use)
        is_only_for_cpp = "__cplusplus" in condition
        if is_only_for_cpp:
            above = [include for include in above if "__cplusplus" in (include.condition or "")]
        group = [include for include in above if _group_of(include.spelled) == _group_of(header)]
        keyword, name = "#include ", delimited(header)
        if group:
            after, model = self._position_in_group(group, header)
            keyword = self._keyword_of(model)
            if model.form is Form.QUOTES:
                name = f'"{header}"'
        elif branch and condition and (is_only_for_cpp or not is_platform_header(header)):
            # Outside the use's branch, the library may be absent, or the language may be C.
            after = branch.first - 1
        elif above:
            after, keyword = above[-1].last_line, self._keyword_of(above[-1])
        else:
            after = self._position_at_top(preamble)
        self._added[after][header] = keyword + name

    def _position_in_group(
        self, group: list[IncludeDirective], header: str
    ) -> tuple[int, IncludeDirective]:
        """Return the line for a new include to follow, and the include whose style it takes.

        A sorted group stays sorted.
        """
        spellings = [include.spelled for include in group]
        if spellings != sorted(spellings) or not self._are_adjacent(group):
            return group[-1].last_line, group[-1]
        if earlier := [include for include in group if include.spelled < header]:
            return earlier[-1].last_line, earlier[-1]
        first = group[0]
        if is_platform_header(header):
            return first.line - 1, first
        # A library's header stays below the first of its group, which it may need.
        return first.last_line, first

    def _position_at_top(self, preamble: list[Piece]) -> int:
        """Return the line for a new include to follow, where there is no include to go by.

        That is the preamble's last line outside any `#if`, or else the end of the comments that
        head the file. A comment that touches the first code belongs to it, and stays with it.
        """
        for piece in reversed(preamble):
            if self._source.directives.region_at(piece.last_line + 1) is None:
                return piece.last_line
        bare_code = self._source.bare_code
        code = bare_code.lstrip()
        *heading, before_code = self._source.normalized[: len(bare_code) - len(code)].split("\n")
        if before_code.strip():  # A comment ends on the first line of code.
            return 0
        touches_code = bool(heading and heading[-1].strip())
        return len(heading) if code.startswith("#") or not touches_code else 0

    def _keyword_of(self, include: IncludeDirective) -> str:
        """Return an include's text up to its header's name, such as `#  include `."""
        keyword = _INCLUDE_KEYWORD.match(self._lines[include.line - 1])
        return keyword[0] if keyword else "#include "

    def _are_adjacent(self, includes: list[IncludeDirective]) -> bool:
        """Return whether only includes stand between some, so that each meets the same macros."""
        between = range(includes[0].line + 1, includes[-1].line)
        return all(
            piece.line in self._includes for piece in self._preamble if piece.line in between
        )


def _is_harmless_directive(piece: Piece) -> bool:
    """Return whether a piece is a directive, and no pragma that may affect a header below it."""
    if piece.keyword == "#pragma":
        return bool(_HARMLESS_PRAGMA.match(piece.text))
    return bool(piece.keyword)


def _group_of(spelled: str) -> str | None:
    """Return a key that is equal for the platform's headers, and for those of one top folder."""
    if is_platform_header(spelled):
        return None
    folder, slash, _ = spelled.partition("/")
    return folder if slash else ""
