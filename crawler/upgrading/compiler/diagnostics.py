"""Reads the errors that GCC and Clang print."""

import re
from collections.abc import Callable

import msgspec

_DIAGNOSTIC = re.compile(
    r"(?P<file>.+?):(?P<line>\d+):(?:\d+:)? +"
    r"(?:(?P<level>(?:fatal )?error|warning|note): )?(?P<text>.*)"
)
_INCLUDED_FROM = re.compile(r"(?:In file included| +) from (.+?):(\d+)(?::\d+)?[,:]$")
_NEW_CONTEXT = re.compile(r".+?: (?:In |At (?:global scope|top level))")
_WITHOUT_PLACE = re.compile(r"[^:]+: (?P<level>(?:fatal )?error): (?P<text>.*)")
_LEADS_HERE = re.compile(r"in (?:expansion of|instantiation of)|.*(?:requested|required) here")
_MEMBER = re.compile(r"member (?:named |function for call to )?'([^']+)'")
QUOTED = re.compile(r"'([^']+)'")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")
_UNDECLARED = re.compile(
    r"(?:was not|has not been) declared|is not a member of|does not name a|undeclared"
    r"|unknown type name|no (?:member|type|template) named '[^']*' in (?:the global )?namespace"
)
_LONGEST_MESSAGE = 1000


class Location(msgspec.Struct, frozen=True):
    """A line of a file on disk, or of one in an overlay."""

    file: str
    """An absolute path, or a place in the overlay."""
    line: int
    code: str = ""
    condition: str = ""
    """An overlay's line and its `#if`. Unlike its number, they hold for each release alike."""


class CompileError(msgspec.Struct):
    """One error, and the places that the compiler names for it."""

    message: str
    is_fatal: bool = False
    trail: list[Location] = []
    """Where it is, and then the templates and macros that led there, innermost first."""
    notes: list[Location] = []
    """Such as the candidates of a call, or an earlier definition."""
    includers: list[Location] = []
    """The includes that led to it, innermost first."""
    remarks: str = ""
    """The start of what its notes say."""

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


def read_errors(output: str, locate: Callable[[str, int], Location]) -> list[CompileError]:
    """The errors in a compiler's output, which quotes no source lines.

    In file included from main.cpp:1:
    lib/a.h: In instantiation of 'int n(T) [with T = int]':
    main.cpp:2:10:   required from here
    lib/a.h:2:41: error: request for member 'size' in 't', which is of non-class type 'int'
    """
    errors: list[CompileError] = []
    current = None
    # Both are printed only when they change.
    context: list[Location] = []
    includers: dict[str, list[Location]] = {}
    pending: list[Location] = []
    for line in output.replace("\r", "").split("\n"):
        if found := _INCLUDED_FROM.match(line):
            # GCC lists the innermost first, and Clang gives each a line, the outermost first.
            pending.insert(len(pending) * line.startswith(" "), locate(found[1], int(found[2])))
        elif found := _DIAGNOSTIC.match(line):
            place, level = locate(found["file"], int(found["line"])), found["level"]
            if not level:
                context.append(place)
                continue
            if pending:
                includers[place.file], pending = pending + includers.get(pending[-1].file, []), []
                for depth, includer in enumerate(chain := includers[place.file], 1):
                    includers.setdefault(includer.file, chain[depth:])
            if level == "warning":
                current = None
            elif level != "note":
                current = _error(found, [place, *context], includers.get(place.file, []))
                errors.append(current)
            elif current:
                (current.trail if _LEADS_HERE.match(found["text"]) else current.notes).append(place)
                current.remarks = f"{current.remarks} {found['text']}"[:_LONGEST_MESSAGE]
        elif _NEW_CONTEXT.match(line):
            context = []
        elif found := _WITHOUT_PLACE.match(line):
            errors.append(current := _error(found, [], []))
    return errors


def _error(found: re.Match[str], trail: list[Location], includers: list[Location]) -> CompileError:
    is_fatal = found["level"] != "error" or not trail
    return CompileError(found["text"][:_LONGEST_MESSAGE], is_fatal, trail, [], includers)
