"""The names that a text uses: not its comments, literals, members, locals or parameters."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from crawler.cpp.directives import without_comments_and_literals
from crawler.cpp.mentions import Mention, Needs, mentions
from crawler.cpp.scopes import Scope, Scopes
from crawler.cpp.usings import Using, meanings

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)((?:[^\n\\]|\\.?)*)", re.M | re.S)
_DEFINITION = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?(.*)", re.S)
_BRANCHES = {
    **dict.fromkeys(["if", "ifdef", "ifndef"], "if"),
    **dict.fromkeys(["else", "elif", "elifdef", "elifndef"], "else"),
    "endif": "endif",
}
_PASTED = re.compile(r"\w*\s*##\s*\w*|#\s*\w+")
_STATEMENT = re.compile(r"[^;{}]*[;{}]?")
_USING = re.compile(r"namespace\s+(?:(\w+)\s*=\s*)?([\w:\s]+);")
_WORD = re.compile(r"\w+")
_PUNCTUATION = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}
_NESTING = re.compile(r"[(){};]")
_ANOTHER_BODY = re.compile(r"\s*(?:[,{]|else\b|catch\b)")


class Use(NamedTuple):
    """One place where a text names something that it does not declare nearby."""

    name: str
    """As it is written, such as `detail::buffer::size`."""
    line: int
    needs: Needs
    """If it names a class: whether a forward declaration would do."""
    scope: tuple[str, ...] = ()
    usings: tuple[Using, ...] = ()
    inherits: bool = False
    """It stands in a class that may have more members than the text shows."""
    is_call: bool = False
    argument_of: tuple[str, ...] = ()
    macro: str | None = None
    """The macro in whose body it stands."""
    is_local: bool = False
    in_template: bool = False
    is_parsed: bool = True
    """A parse shows that it is a reference, and that the text cannot mean its own name by it."""

    @property
    def candidates(self) -> tuple[str, ...]:
        """The qualified names that it may mean, nearest first. One may go on to a member."""
        return meanings(self.name, self.scope, self.usings)


class Definition(NamedTuple):
    """A `#define`."""

    line: int
    parameters: tuple[str, ...] | None
    body: str


@dataclass
class Usage:
    """What a text does with some words."""

    uses: list[Use] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)
    """Qualified: what it declares at namespace or class scope."""
    forward: set[str] = field(default_factory=set)
    """Qualified: the classes that it declares without a body."""
    members: set[str] = field(default_factory=set)
    """Unqualified: what its classes declare."""


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def words_of(text: str) -> set[str]:
    return set(text.translate(_PUNCTUATION).split())


class Code:
    """A text without its comments, literals and directives. The rest is read only on demand."""

    def __init__(self, text: str) -> None:
        self.macros: list[tuple[str, Definition]] = []
        self.undefined: set[str] = set()
        self._branches: list[tuple[int, str]] = []
        self._text = without_comments_and_literals(text)
        self._code = _DIRECTIVE.sub(self._take_directive, self._text)

    def _take_directive(self, directive: re.Match[str]) -> str:
        if directive[1] in _BRANCHES:
            self._branches.append((directive.start(), _BRANCHES[directive[1]]))
        elif directive[1] == "undef":
            self.undefined.add(directive[2].strip())
        elif directive[1] == "define" and (macro := _DEFINITION.match(directive[2])):
            parameters = None if macro[2] is None else tuple(_WORD.findall(macro[2]))
            line = self._line(directive.start())
            self.macros.append((macro[1], Definition(line, parameters, macro[3])))
        return _blank(directive[0])

    @cached_property
    def _newlines(self) -> list[int]:
        return [newline.start() for newline in re.finditer("\n", self._text)]

    def _line(self, position: int) -> int:
        return bisect_left(self._newlines, position) + 1

    @property
    def first_line(self) -> int:
        """The first line that is more than a directive or a comment."""
        return self._code.count("\n", 0, len(self._code) - len(self._code.lstrip())) + 1

    def is_at_file_scope(self, line: int, *, in_linkage: bool) -> bool:
        """With `in_linkage`, a place inside `extern "C" {` will do."""
        scope = self._scopes.at(self._newlines[line - 2] + 1 if line > 1 else 0)
        is_linkage = scope.around.kind == "namespace" and not scope.around.path
        return scope.parent is None or (in_linkage and is_linkage)

    @cached_property
    def _scopes(self) -> Scopes:
        return Scopes(self._code, self._branches)

    @cached_property
    def _usings(self) -> list[tuple[range, Using, bool]]:
        """Each with the positions where it is in force, and whether it is local."""
        found = []
        for match in _USING.finditer(self._code):
            scope = self._scopes.at(match.start())
            end = scope.end if scope.around.is_local else len(self._code)
            using = Using(scope.around.path, "".join(match[2].split()), match[1])
            found.append((range(match.end(), end), using, scope.around.is_local))
        return found

    @property
    def usings(self) -> tuple[Using, ...]:
        """Those that stay in force for the files that include this one."""
        return tuple(using for _, using, is_local in self._usings if not is_local)

    def usage(self, words: Set[str] | None = None) -> Usage:
        """The uses and declarations of the names that have one of `words` in them, or of all."""
        usage = Usage()
        hidden: dict[str, list[range]] = defaultdict(list)
        pending = []
        for start, scope, mention in self._mentions(words):
            position = start + mention.offset
            if mention.role == "use":
                pending.append((position, scope, mention))
            else:
                hidden[mention.name].append(self._declare(usage, position, scope, mention))
        for position, scope, mention in pending:
            first = mention.name.partition("::")[0]
            if not any(position in extent for extent in hidden.get(first, ())):
                usage.uses.append(self._use(position, scope, mention))
        usage.uses += self._uses_in_macros(words)
        return usage

    def _mentions(self, words: Set[str] | None) -> Iterator[tuple[int, Scope, Mention]]:
        code = self._code
        for start, text in _statements(code, words):
            scope = self._scopes.at(start)
            after_type = code[start - 1 : start] == "}" and (
                self._scopes.at(start - 1).around.kind in ("class", "enum")
            )
            for mention in mentions(text, scope.around.kind, words, after_type=after_type):
                yield start, scope, mention

    def _declare(self, usage: Usage, position: int, scope: Scope, mention: Mention) -> range:
        """Record a declaration, and return the positions where it hides other meanings."""
        if mention.role == "parameter":
            return range(position, self._end_of_statement(position))
        while (
            scope.parent
            and scope.around.kind == "enum"
            and scope.around.path == scope.parent.around.path
        ):
            scope = scope.parent
        if not scope.around.is_local:
            qualified = "::".join((*scope.around.path, mention.name))
            (usage.forward if mention.role == "forward" else usage.declared).add(qualified)
        if scope.around.kind == "class":
            usage.members.add(mention.name)
            return range(scope.start, scope.end)
        return range(position, scope.end) if scope.around.is_local else range(0)

    def _end_of_statement(self, position: int) -> int:
        """The end of the function, loop or template that has a parameter at `position`."""
        in_header = self._code.rfind("for", max(position - 200, 0), position) >= 0
        depth = 0
        while found := _NESTING.search(self._code, position):
            position = found.end()
            depth += (found[0] == "(") - (found[0] == ")")
            if found[0] == "{":
                position = self._scopes.at(position).end + 1
                if depth <= 0 and not _ANOTHER_BODY.match(self._code, position):
                    return position
            elif found[0] == "}" or (found[0] == ";" and (depth < 0 or not in_header)):
                return position
        return len(self._code)

    def _use(self, position: int, scope: Scope, mention: Mention) -> Use:
        around = scope.around
        return Use(
            mention.name,
            self._line(position),
            self._needs(position, scope, mention),
            around.path,
            tuple([using for extent, using, _ in self._usings if position in extent]),
            around.inherits,
            mention.is_call,
            mention.argument_of,
            is_local=around.is_local,
            in_template=around.is_template,
        )

    def _needs(self, position: int, scope: Scope, mention: Mention) -> Needs:
        """A pointer, a reference or an alias needs no definition until it is followed."""
        variable = mention.variable
        if variable is None or not _WORD.fullmatch(variable):
            return mention.needs
        if variable in self._followed:
            is_local = scope.around.is_local and not mention.argument_of
            end = scope.end if is_local else self._end_of_statement(position)
            places = self._followed[variable]
            nearest = bisect_left(places, position)
            is_near = nearest < len(places) and places[nearest] < end
            if is_near or mention.needs != "nothing":
                return "definition" if is_near else "perhaps"
        statement = self._code[self._code.rfind(";", 0, position) + 1 : position]
        is_alias = mention.needs != "nothing" and ("using" in statement or "typedef" in statement)
        return "perhaps" if is_alias and self._counts[variable] > 1 else mention.needs

    @cached_property
    def _followed(self) -> dict[str, list[int]]:
        """Where each variable has a member taken."""
        places = defaultdict(list)
        for match in re.finditer(r"(?<![\w.>])(\w++)(?:\.|->)[^\W\d]", self._code):
            places[match[1]].append(match.start())
        return places

    @cached_property
    def _counts(self) -> dict[str, int]:
        return Counter(self._code.translate(_PUNCTUATION).split())

    def _uses_in_macros(self, words: Set[str] | None) -> Iterator[Use]:
        for name, macro in self.macros:
            if words is not None and words.isdisjoint(words_of(macro.body)):
                continue
            body = _PASTED.sub(lambda match: _blank(match[0]), macro.body).replace("\\", " ")
            for use in Code(f"(){{{body};}}").usage(words).uses:
                if use.name.partition("::")[0] not in (macro.parameters or ()):
                    yield use._replace(
                        line=macro.line + use.line - 1,
                        usings=(*self.usings, *use.usings),
                        macro=name,
                    )


def _statements(code: str, words: Set[str] | None) -> Iterator[tuple[int, str]]:
    """The statements that hold one of `words`, or all, each with its position."""
    if words is not None and not words:
        return
    spaced = code.translate(_PUNCTUATION)
    for match in _STATEMENT.finditer(code):
        start, end = match.span()
        if words is None or not words.isdisjoint(spaced[start:end].split()):
            yield start, match[0]
