"""Edits the includes of one file, in its own style, and leaves every other byte as it is."""

import re
from collections import defaultdict
from collections.abc import Iterator

from crawler.cpp.directives import Form
from crawler.model.findings import Finding, Fix
from crawler.upgrading.edits.placement import Insertion, Placement, UnsafeEditError, are_akin
from crawler.upgrading.edits.surroundings import Surroundings
from crawler.upgrading.project.text import SourceText
from crawler.upgrading.project.user_files import UserFile

_HEAD = re.compile(r"[ \t]*#[ \t]*(?:include|import)(?=[\s\"<])[ \t]*")
_BARE_INCLUDE = re.compile(rf'{_HEAD.pattern}["<][^">]*[">]\s*')


class Editor:
    """Collects the edits of one file. Line numbers stay those of the original text."""

    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._lines = source.lines()
        self._respelled: dict[int, str] = {}
        self._added: defaultdict[str, list[tuple[Insertion, int]]] = defaultdict(list)
        """By header, each with the line of the use that it is for."""

    def apply(self, finding: Finding, fix: Fix, surroundings: Surroundings) -> None:
        """Raises `UnsafeEditError`, and changes nothing, if the edit is not known to be safe."""
        number = surroundings.numbers[finding.file]
        file, placement = surroundings.files[number], Placement(surroundings, number)
        if finding.line is None:
            raise UnsafeEditError("the include comes from the command line")
        if not fix.replaces:
            self._add(fix.include, finding.line, placement)
            return
        # A header that moved is the same header. Another may not suit the place.
        if finding.kind == "header_removed" and (
            surroundings.is_fragment(number)
            or not surroundings.is_at_file_scope(number, finding.line)
        ):
            raise UnsafeEditError("the include may stand inside braces or a pragma region")
        if finding.verdict != "breaks" and "/" in fix.include and _is_local(file, finding.line):
            raise UnsafeEditError("the include may name a file that your build generates")
        self._replace(fix.include, finding.line, file, placement)

    def _replace(self, header: str, line: int, file: UserFile, placement: Placement) -> None:
        includes = {each.directive.line: each.directive for each in file.includes}
        is_included = any(
            self._respelled.get(at, each.spelled) == header and placement.serves(at, line)
            for at, each in includes.items()
        )
        if is_included and _BARE_INCLUDE.fullmatch(self._lines[line - 1]):
            self._lines[line - 1] = self._respelled[line] = ""
            return
        name = re.compile(rf'(?<=["<])\s*{re.escape(includes[line].spelled)}\s*(?=[">])')
        for at in range(line - 1, includes[line].last_line):
            self._lines[at], count = name.subn(lambda _: header, self._lines[at], count=1)
            if count:
                self._respelled[line] = header
                return
        raise UnsafeEditError("the include is spelled by a macro or over several lines")

    def _add(self, header: str, use: int, placement: Placement) -> None:
        replaced = (line for line, spelled in self._respelled.items() if spelled == header)
        if any(placement.serves(line, use) for line in replaced) or any(
            placement.serves(each.beside, use)
            and each.after < use
            and (not each.condition or placement.condition_at(use) == placement.condition_at(first))
            for each, first in self._added[header]
        ):
            return
        self._added[header].append((placement.place(header, use), use))

    def result(self) -> SourceText:
        added: defaultdict[int, list[str]] = defaultdict(list)
        for header, insertions in sorted(self._added.items()):
            for insertion, _ in insertions:
                added[insertion.after] += self._new_lines(header, insertion)
        ends = [line[len(line.rstrip("\r\n")) :] for line in self._lines]
        lines = []
        for number, line in enumerate(["", *self._lines]):
            near = ends[max(number - 1, 0) :] if number in added else []
            end = next(filter(None, near), "\n")
            lines += [line, *(text + end for text in added.get(number, ()))]
        return self._source.with_lines(lines)

    def _new_lines(self, header: str, insertion: Insertion) -> Iterator[str]:
        model, condition = insertion.model, insertion.condition
        head = model and _HEAD.match(self._lines[model.line - 1])
        is_quoted = model and model.form is Form.QUOTES and are_akin(model.spelled, header)
        if condition:
            yield f"#if {condition}"
        yield (head[0] if head else "#include ") + (f'"{header}"' if is_quoted else f"<{header}>")
        if condition:
            yield "#endif"


def _is_local(file: UserFile, line: int) -> bool:
    """Whether the include on `line` looks like `"config.h"`."""
    include = next(each.directive for each in file.includes if each.directive.line == line)
    return include.form is Form.QUOTES and "/" not in include.spelled
