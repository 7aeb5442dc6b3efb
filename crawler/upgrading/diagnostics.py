"""Parses the errors and warnings that GCC and Clang print, each into a `Diagnostic`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.model.names import unqualified

_MAX_MESSAGE_LENGTH = 1000

# The lines of a diagnostic.
_DIAGNOSTIC = re.compile(
    r"(?: +inlined from .* at )?(?P<file>.+?):(?P<line>\d+)(?::\d+)?[:,]"
    r"(?: +(?:(?P<level>(?:fatal )?error|warning|note): )?(?P<text>.*))?$"
)
_INCLUDED_FROM = re.compile(r"(?:In file included| +) from (.+?)(?::(\d+))?(?::\d+)?[,:]$")
_NEW_CONTEXT = re.compile(r"(?:.+?: )?(?:In |At (?:global scope|top level))")
_WITHOUT_PLACE = re.compile(r"[^:]+: (?P<level>(?:fatal )?error): (?P<text>.*)")
_LEADS_HERE = re.compile(r"in (?:expansion of|instantiation of)|.*(?:requested|required) here")

# The message of a diagnostic.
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


class Location(NamedTuple):
    """A line of a file."""

    file: str
    """The absolute path of a file on disk, or the listed path of a release's header."""
    line: int


@dataclass
class Diagnostic:
    """One error or warning, and the lines that the compiler names for it."""

    message: str
    level: str
    """`fatal error`, `error` or `warning`."""
    backtrace: list[Location] = field(default_factory=list)
    """The diagnostic's own line, then the templates and macros that led there, innermost first."""
    includers: list[Location] = field(default_factory=list)
    """The includes that led to the diagnostic's file, innermost first."""
    notes: list[Location] = field(default_factory=list)
    """The lines of the other notes, such as the candidates of a call or an earlier definition."""
    note_text: str = ""
    """The text of all the notes, cut short if it is long."""

    @property
    def option(self) -> str:
        """The warning option behind the diagnostic, as `-Werror=unused-variable`, or else empty."""
        found = _OPTION.search(self.message)
        return found[1] if found else ""

    @property
    def is_error(self) -> bool:
        return self.level != "warning"

    @property
    def subject(self) -> str:
        """The name in the message: `A::draw` for `'void A::draw(int)' marked 'override'`."""
        found = _MEMBER.search(self.message) or QUOTED.search(self.message)
        name = found[1].partition(" [with ")[0] if found else ""
        while (bare := _TEMPLATE_ARGUMENTS.sub("", name)) != name:
            name = bare
        names = re.findall(r"[A-Za-z_][\w:~]*", name.partition("(")[0])
        return names[-1] if names else ""

    @property
    def unqualified_subject(self) -> str:
        """The subject without its scopes: `draw` for `A::draw`."""
        return unqualified(self.subject)

    @property
    def is_undeclared(self) -> bool:
        """Whether the message says that nothing declares its subject."""
        return bool(_UNDECLARED.search(self.message))

    @property
    def may_lack_a_declaration(self) -> bool:
        """Whether one more include could fix the error, even if it names nothing as missing."""
        return self.is_undeclared or bool(_MAY_LACK_A_TYPE.search(self.message))

    @property
    def missing_header(self) -> str | None:
        """The spelling of the header that was not found, or None for any other diagnostic."""
        if self.is_error and (found := _NO_SUCH_HEADER.match(self.message)):
            return found[1] or found[2]
        return None


def parse_diagnostics(output: str, identify: Callable[[str], str]) -> list[Diagnostic]:
    """Return the diagnostics in the output of GCC or Clang, which must quote no source lines.

    `identify` turns each path in the output into a `Location.file`. This is one diagnostic:

        In file included from main.cpp:1:
        lib/a.h: In instantiation of 'int n(T) [with T = int]':
        main.cpp:2:10:   required from here
        lib/a.h:2:41: error: request for member 'size' in 't', which is of non-class type 'int'
    """
    diagnostics: list[Diagnostic] = []
    # A compiler prints the instantiations and the include stack only when they change.
    instantiations: list[Location] = []
    includers: dict[str, list[Location]] = {}
    new_includers: list[Location] = []
    for line in output.replace("\r", "").split("\n"):
        if found := _INCLUDED_FROM.match(line):
            location = Location(identify(found[1]), int(found[2] or 0))
            if line.startswith(" "):  # GCC continues its list outwards, on indented lines.
                new_includers.append(location)
            else:  # Clang starts a new sentence for each include, the outermost first.
                new_includers.insert(0, location)
        elif found := _DIAGNOSTIC.match(line):
            location = Location(identify(found["file"]), int(found["line"]))
            level, text = found["level"], (found["text"] or "")[:_MAX_MESSAGE_LENGTH]
            if not level:
                instantiations.append(location)
                continue
            if new_includers:
                _record_include_stack(includers, location.file, new_includers)
                new_includers = []
            if level != "note" or text.startswith("'#pragma message"):
                level = "warning" if level == "note" else level
                stack = includers.get(location.file, [])
                diagnostics.append(Diagnostic(text, level, [location, *instantiations], stack))
            elif diagnostics:
                _add_note(diagnostics[-1], location, text)
        elif found := _WITHOUT_PLACE.match(line):
            if "treated as errors" not in found["text"]:
                diagnostics.append(Diagnostic(found["text"][:_MAX_MESSAGE_LENGTH], "fatal error"))
        elif _NEW_CONTEXT.match(line):
            instantiations = []
    return diagnostics


def _record_include_stack(
    includers: dict[str, list[Location]], file: str, printed: list[Location]
) -> None:
    """Record the includers of a file, and of each file on the way to it.

    `printed` is the stack that the compiler gave, which may end at a file whose stack is known.
    """
    stack = printed + includers.get(printed[-1].file, [])
    includers[file] = stack
    for depth, includer in enumerate(stack, 1):
        includers.setdefault(includer.file, stack[depth:])


def _add_note(diagnostic: Diagnostic, location: Location, text: str) -> None:
    if _LEADS_HERE.match(text):
        diagnostic.backtrace.append(location)
    else:
        diagnostic.notes.append(location)
    diagnostic.note_text = f"{diagnostic.note_text} {text}"[:_MAX_MESSAGE_LENGTH]
