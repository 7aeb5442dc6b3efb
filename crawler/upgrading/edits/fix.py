"""Edits the includes of one file, in its own style, and leaves every other byte as it is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from crawler.cpp.directives import (
    Form,
    IncludeDirective,
    scan_directives,
    without_comments_and_literals,
)
from crawler.cpp.uses import Code
from crawler.model.findings import Finding, Fix
from crawler.model.known_headers import is_platform_header
from crawler.upgrading.project.text import SourceText

_HEAD = re.compile(r"[ \t]*#[ \t]*(?:include|import)[ \t]*")
_GUARD = re.compile(r"\s*(?:#\s*pragma\s+once\b|#\s*if.*?(\w+)\W*\n\s*#\s*define\s+\1\b)")


def with_fixes(source: SourceText, findings: Iterable[Finding]) -> SourceText:
    """The text with the fixes of its own findings."""
    replacements: dict[int, Fix] = {}
    users: defaultdict[str, list[int]] = defaultdict(list)
    for finding in findings:
        if finding.fix and finding.line and finding.fix.replaces:
            replacements[finding.line] = finding.fix
        elif finding.fix and finding.line:
            users[finding.fix.include].append(finding.line)
    editor = _Editor(source)
    for line, fix in sorted(replacements.items()):
        editor.replace(line, fix.include)
    for header, lines in sorted(users.items()):
        editor.add(header, lines)
    return source.with_lines(editor.result())


class _Editor:
    """Line numbers stay those of the original text until the result is taken."""

    def __init__(self, source: SourceText) -> None:
        self._plain = source.plain()
        self._lines = source.lines()
        self._directives = scan_directives(self._plain)
        forms = (Form.QUOTES, Form.BRACKETS)
        self._includes = [each for each in self._directives.includes if each.form in forms]
        self._spelled = {include.line: include.spelled for include in self._includes}
        self._added: defaultdict[int, list[str]] = defaultdict(list)
        """The new lines after each line."""
        self._code = Code(self._plain)

    def replace(self, line: int, header: str) -> None:
        include = next(each for each in self._includes if each.line == line)
        text = self._lines[line - 1]
        stands_alone = _HEAD.match(text) and text.rstrip()[-1] in '">'
        if stands_alone and self._is_included(header, [line]):
            self._lines[line - 1] = self._spelled[line] = ""
            return
        for number in range(line - 1, include.last_line):
            pattern = rf'(?<=["<])\s*{re.escape(include.spelled)}\s*(?=[">])'
            self._lines[number] = re.sub(pattern, lambda _: header, self._lines[number], count=1)
        self._spelled[line] = header

    def add(self, header: str, lines: Sequence[int]) -> None:
        """Include `header` where the uses on `lines` see it."""
        if self._is_included(header, lines):
            return
        usable = [
            include
            for include in self._includes
            if self._serves(include, lines)
            and self._code.is_at_file_scope(include.line, in_linkage=_akin(include.spelled, header))
        ]
        kin = [include for include in usable if _akin(include.spelled, header)]
        if not usable:
            self._add_at_the_top(header, min(lines))
            return
        neighbour = _neighbour(kin or usable, header, is_kin=bool(kin))
        head = _HEAD.match(self._lines[neighbour.line - 1])
        is_quoted = bool(kin) and neighbour.form is Form.QUOTES
        name = f'"{header}"' if is_quoted else f"<{header}>"
        goes_first = is_platform_header(header) and header < neighbour.spelled and bool(kin)
        after = neighbour.line - 1 if goes_first else neighbour.last_line
        self._added[after].append((head[0] if head else "#include ") + name)

    def _is_included(self, header: str, lines: Sequence[int]) -> bool:
        return any(
            self._spelled[include.line] == header and self._serves(include, lines)
            for include in self._includes
        )

    def _serves(self, include: IncludeDirective, lines: Sequence[int]) -> bool:
        """Whether an include is compiled before those lines, and whenever one of them is."""
        region = self._directives.region_at(include.line)
        if include.line >= min(lines):
            return False
        if region is None or region.condition is None:
            return True
        others = (self._directives.region_at(line) for line in lines)
        return max(lines) <= region.last or all(
            other and other.condition == region.condition for other in others
        )

    def _add_at_the_top(self, header: str, first_use: int) -> None:
        """Below the opening comments and the include guard."""
        code = without_comments_and_literals(self._plain)
        guard = _GUARD.match(code)
        after = code.count("\n", 0, guard.end()) + 1 if guard else 0
        if after == 0 or self._directives.region_at(after) or after >= first_use:
            after = code.count("\n", 0, len(code) - len(code.lstrip()))
            if after and self._lines[after - 1].strip():
                after = 0  # The comment belongs to the code below it.
        self._added[after].append(f"#include <{header}>")

    def result(self) -> list[str]:
        ends = [line[len(line.rstrip("\r\n")) :] for line in self._lines]
        lines = []
        for number, line in enumerate(["", *self._lines]):
            near = ends[max(number - 1, 0) :] if number in self._added else []
            end = next(filter(None, near), "\n")
            lines += [line, *(text + end for text in self._added.get(number, ()))]
        return lines


def _akin(spelled: str, header: str) -> bool:
    """Whether two headers belong in the same group of includes."""
    if is_platform_header(spelled) or is_platform_header(header):
        return is_platform_header(spelled) and is_platform_header(header)
    return _top_folder(spelled) == _top_folder(header)


def _top_folder(spelled: str) -> str:
    return spelled.partition("/")[0] if "/" in spelled else ""


def _neighbour(
    includes: Sequence[IncludeDirective], header: str, *, is_kin: bool
) -> IncludeDirective:
    """The last, unless they are sorted. Never ahead of all: a header may need the first."""
    spellings = [include.spelled for include in includes]
    if is_kin and spellings == sorted(spellings):
        return next((each for each in includes[::-1] if each.spelled < header), includes[0])
    return includes[-1]
