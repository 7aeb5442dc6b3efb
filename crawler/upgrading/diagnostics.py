"""Reads the errors and warnings that GCC and Clang print."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

_DIAGNOSTIC = re.compile(
    r"(?: +inlined from .* at )?(?P<file>.+?):(?P<line>\d+)(?::\d+)?[:,]"
    r"(?: +(?:(?P<level>(?:fatal )?error|warning|note): )?(?P<text>.*))?$"
)
_INCLUDED_FROM = re.compile(r"(?:In file included| +) from (.+?)(?::(\d+))?(?::\d+)?[,:]$")
_NEW_CONTEXT = re.compile(r"(?:.+?: )?(?:In |At (?:global scope|top level))")
_WITHOUT_PLACE = re.compile(r"[^:]+: (?P<level>(?:fatal )?error): (?P<text>.*)")
_LEADS_HERE = re.compile(r"in (?:expansion of|instantiation of)|.*(?:requested|required) here")
_MEMBER = re.compile(r"member (?:named |function for call to )?'([^']+)'")
QUOTED = re.compile(r"'([^']+)'")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
_UNDECLARED = re.compile(
    r"(?:was not|has not been) declared|is not a member of|does not name a|undeclared"
    r"|unknown type name|no (?:member|type|template) named '[^']*' in (?:the global )?namespace"
    r"|implicit declaration of|no template named '[^']*'(?! in)|is not a (?:class )?template"
)
_MAY_LACK_A_TYPE = re.compile(
    r"incomplete|storage size|undefined (?:type|template)|^expected |declared void|unknown"
)
_NO_SUCH_HEADER = re.compile(r"(.+): No such file or directory$|'(.+)' file not found")
_OPTION = re.compile(r" \[(-W[^\]]*)\]$")
_LONGEST_MESSAGE = 1000


class Location(NamedTuple):
    """A line of a file."""

    file: str
    """The absolute path of a file on disk, or the listed path of a release's header."""
    line: int


@dataclass
class Diagnostic:
    """One error or warning, and the places that the compiler names for it."""

    message: str
    level: str
    """`fatal error`, `error` or `warning`."""
    trail: list[Location] = field(default_factory=list)
    """Where it is, and then the templates and macros that led there, innermost first."""
    includers: list[Location] = field(default_factory=list)
    """The includes that led to it, innermost first."""
    notes: list[Location] = field(default_factory=list)
    """Such as the candidates of a call, or an earlier definition."""
    remarks: str = ""
    """The start of what its notes say."""

    @property
    def option(self) -> str:
        """The warning that it is or was, such as `-Werror=unused-variable`."""
        found = _OPTION.search(self.message)
        return found[1] if found else ""

    @property
    def is_error(self) -> bool:
        return self.level != "warning"

    @property
    def subject(self) -> str:
        """The name that it is about: `A::draw` for `'void A::draw(int)' marked 'override'`."""
        found = _MEMBER.search(self.message) or QUOTED.search(self.message)
        name = found[1].partition(" [with ")[0] if found else ""
        while (bare := _TEMPLATE_ARGUMENTS.sub("", name)) != name:
            name = bare
        names = re.findall(r"[A-Za-z_][\w:~]*", name.partition("(")[0])
        return names[-1] if names else ""

    @property
    def is_undeclared(self) -> bool:
        """Whether it says that nothing declares its subject."""
        return bool(_UNDECLARED.search(self.message))

    @property
    def may_lack_a_declaration(self) -> bool:
        """Whether one more header could mend it, though it may not name what is missing."""
        return self.is_undeclared or bool(_MAY_LACK_A_TYPE.search(self.message))

    @property
    def missing_header(self) -> str | None:
        found = _NO_SUCH_HEADER.match(self.message) if self.is_error else None
        return found and (found[1] or found[2])


def read_diagnostics(output: str, identify: Callable[[str], str]) -> list[Diagnostic]:
    """Those in a compiler's output, which quotes no source lines. `identify` names each file.

    In file included from main.cpp:1:
    lib/a.h: In instantiation of 'int n(T) [with T = int]':
    main.cpp:2:10:   required from here
    lib/a.h:2:41: error: request for member 'size' in 't', which is of non-class type 'int'
    """
    read: list[Diagnostic] = []
    # Both are printed only when they change.
    context: list[Location] = []
    includers: dict[str, list[Location]] = {}
    pending: list[Location] = []
    for line in output.replace("\r", "").split("\n"):
        if found := _INCLUDED_FROM.match(line):
            # GCC lists the innermost first, and Clang gives each a line, the outermost first.
            place = Location(identify(found[1]), int(found[2] or 0))
            pending.insert(len(pending) * line.startswith(" "), place)
        elif found := _DIAGNOSTIC.match(line):
            place = Location(identify(found["file"]), int(found["line"]))
            level, text = found["level"], (found["text"] or "")[:_LONGEST_MESSAGE]
            if not level:
                context.append(place)
                continue
            if pending:
                includers[place.file], pending = pending + includers.get(pending[-1].file, []), []
                for depth, includer in enumerate(chain := includers[place.file], 1):
                    includers.setdefault(includer.file, chain[depth:])
            if level != "note" or text.startswith("'#pragma message"):
                level = level.replace("note", "warning")
                chain = includers.get(place.file, [])
                read.append(Diagnostic(text, level, [place, *context], chain))
            elif read:
                (read[-1].trail if _LEADS_HERE.match(text) else read[-1].notes).append(place)
                read[-1].remarks = f"{read[-1].remarks} {text}"[:_LONGEST_MESSAGE]
        elif found := _WITHOUT_PLACE.match(line):
            if "treated as errors" not in found["text"]:
                read.append(Diagnostic(found["text"][:_LONGEST_MESSAGE], "fatal error"))
        elif _NEW_CONTEXT.match(line):
            context = []
    return read
