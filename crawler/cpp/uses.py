"""The names that a text uses: not its comments, literals, members, locals or parameters."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from crawler.cpp.directives import scan_directives
from crawler.cpp.lexer import Piece, blanked, directives_in, with_empty_literals, words_of
from crawler.cpp.macros import Macro
from crawler.cpp.references.callees import BODY_START, Callees, parameters_of
from crawler.cpp.references.completeness import Needs
from crawler.cpp.references.outline import MAX_DEPTH, BraceOutline
from crawler.cpp.references.roles import Mention, mentions
from crawler.cpp.usings import Usings, UsingTable, meanings

__all__ = ["Code", "Use", "WordUsage", "words_of"]

_DEFINE = re.compile(r"#[\s\\]*define[\s\\]+[\w$]+(?:\([^)]*\))?")
_USING = re.compile(r"namespace(?<!\wnamespace)\s++(?:(\w++)\s*+=)?+([\w:\s]++);")
_USING_ENUM = re.compile(r"using(?<!\wusing)\s++enum\b")
_FOLLOWED = re.compile(
    r"(?<![\w.>])(\w++)\s*+(?:\.|->|\[|\+\+)|(?:[=(,;{]\s*+\*|delete)\s*+(?=(\w+))"
)


class Use(NamedTuple):
    """One place where a text names something that it does not declare nearby."""

    name: str
    """As it is written, such as `detail::buffer::size`."""
    line: int
    needs: Needs
    """If it names a class: whether a forward declaration would do."""
    scope: tuple[str, ...] = ()
    usings: tuple[Usings, ...] = ()
    inherits: bool = False
    """It stands in a class that may have more members than the text shows."""
    is_call: bool = False
    argument_of: str | None = None
    """The macro that it is given to, if that may declare, paste, quote or drop an argument."""
    macro: str | None = None
    """The macro in whose body it stands."""
    in_template: bool = False
    is_parsed: bool = True
    """A parse shows that it is a reference, and that the text cannot mean its own name by it."""

    @property
    def candidates(self) -> tuple[str, ...]:
        """The qualified names that it may mean, nearest first. One may go on to a member."""
        return meanings(self.name, self.scope, self.usings)


class MacroDefinition(NamedTuple):
    """A `#define`."""

    line: int
    parameters: tuple[str, ...] | None
    body: str


@dataclass
class WordUsage:
    """What a text does with some words."""

    uses: list[Use] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)
    """Qualified: what it declares at namespace or class scope."""
    forward: set[str] = field(default_factory=set)
    """Qualified: the classes that it declares without a body."""
    members: set[str] = field(default_factory=set)
    """Unqualified: what its classes declare."""
    doubtful: set[str] = field(default_factory=set)
    """The spellings that may mean a name of the text's own, anywhere in it and in its includers.

    A namespace stands here as `word::`: it is no doubt for the names within it.
    """
    local: set[str] = field(default_factory=set)
    """What it declares, or may declare, in a function. A macro's body may mean those."""


def _is_among(name: str, spellings: Container[str]) -> bool:
    """Whether `a::b::c`, `a::b` or `a` is one of `spellings`."""
    parts = name.removeprefix("::").split("::")[:MAX_DEPTH]
    return any(prefix in spellings for prefix in accumulate(parts, "{}::{}".format))


class _Reaches:
    """For each word, the union of some ranges of positions."""

    def __init__(self, found: Iterable[Mention]) -> None:
        self._edges: defaultdict[str, list[int]] = defaultdict(list)
        for each in sorted(found, key=lambda each: each.reach.start):
            edges = self._edges[each.name.rpartition("::")[2]]
            if edges and each.reach.start <= edges[-1]:
                edges[-1] = max(edges[-1], each.reach.stop)
            elif each.reach:
                edges += each.reach.start, each.reach.stop

    def cover(self, mention: Mention) -> bool:
        edges = self._edges.get(mention.name.partition("::")[0], ())
        return bisect_right(edges, mention.position) % 2 == 1


class Code:
    """A text without its comments, literals and directives. It is parsed only on demand."""

    def __init__(self, text: str) -> None:
        self.macros: list[tuple[str, MacroDefinition]] = []
        self.undefined: set[str] = set()
        self.text = with_empty_literals(text)
        self._conditionals: list[Piece] = []
        parts, position = list[str](), 0
        for each in directives_in(self.text):
            written = self.text[each.start : each.end]
            parts += self.text[position : each.start], blanked(written)
            position = each.end
            if each.keyword.startswith(("#if", "#el", "#endif")):
                self._conditionals.append(each)
            elif each.keyword == "#undef":
                self.undefined.add(each.text)
            elif (head := _DEFINE.match(written)) and (macro := Macro.parse(each.text)):
                line, body = each.line + head[0].count("\n"), written[head.end() :]
                self.macros.append((macro.name, MacroDefinition(line, macro.parameters, body)))
        self._code = "".join(parts) + self.text[position:]

    @property
    def own_macros(self) -> list[Macro]:
        return [Macro(name, found.parameters, found.body) for name, found in self.macros]

    @cached_property
    def _newlines(self) -> list[int]:
        return list(accumulate(len(line) + 1 for line in self.text.split("\n")))

    def _line(self, position: int) -> int:
        return bisect_right(self._newlines, position) + 1

    @cached_property
    def first_line(self) -> int:
        """The first line that is more than a directive or a comment."""
        return self._code.count("\n", 0, len(self._code) - len(self._code.lstrip())) + 1

    def is_at_file_scope(self, line: int) -> bool:
        """A place inside `extern "C" {` counts as such."""
        braces = self._outline.braces_at(self._newlines[line - 2] if line > 1 else 0)
        return braces.is_namespace and not braces.namespace

    @cached_property
    def _outline(self) -> BraceOutline:
        return BraceOutline(self._code, self._conditionals)

    @cached_property
    def _tables(self) -> dict[int, tuple[UsingTable, list[int]]]:
        """By the opening brace of their block, or -1: the `using` lines and where each ends."""
        tables: dict[int, tuple[UsingTable, list[int]]] = {}
        self.__dict__["_tables"] = tables  # A line is resolved by those before it.
        found = list(_USING.finditer(self._code))
        directives = scan_directives(self.text if found and self._conditionals else "")
        for each in found:
            braces, outer = self._outline.braces_at(each.start()), self._usings_at(each.start())
            table, ends = tables.setdefault(braces.block, (UsingTable(), []))
            region = directives.region_at(self._line(each.start()))
            is_conditional = bool(region and (region.condition or region.is_dead))
            alias, target = each[1] or "", "".join(each[2].split())
            table.add(braces.namespace, alias, target, outer, is_conditional=is_conditional)
            ends.append(each.end())
        return tables

    def _usings_at(self, position: int) -> tuple[Usings, ...]:
        blocks = (
            self._outline.blocks_at(position) if len(self._tables) > (-1 in self._tables) else (-1,)
        )
        tables = filter(None, map(self._tables.get, blocks))
        return tuple(Usings(table, bisect_right(ends, position)) for table, ends in tables)

    @cached_property
    def opens_an_enum(self) -> bool:
        """`using enum Color;` declares names that may stand nowhere in the text."""
        return bool(_USING_ENUM.search(self.text))

    @property
    def usings(self) -> tuple[Usings, ...]:
        """Those that stay in force for the files that include this one."""
        return tuple(Usings(t, len(ends)) for t, ends in filter(None, [self._tables.get(-1)]))

    def usage(
        self,
        words: Set[str] | None = None,
        callees: Callees | None = None,
        *,
        may_be_c: bool = False,
    ) -> WordUsage:
        """The uses and declarations of the names that have one of `words` in them, or of all."""
        usage = WordUsage()
        if words is not None and not (words := words_of(self.text) & words if words else words):
            return usage
        callees = callees or Callees([self.text], self.own_macros)
        found = list(mentions(self._code, self._outline, words, callees))
        # The user's own `lib` hides that of `lib::name`.
        qualifiers = {each.name.partition("::")[0] for each in found if "::" in each.name[1:]}
        qualifiers = qualifiers - words if words else set()
        others = mentions(self._code, self._outline, qualifiers, callees, bare=True)
        declaring = [*found, *(m for m in others if m.is_type or m.role == "unexplained")]
        _record(usage, declaring, may_be_c=may_be_c)
        in_macros = list(self._in_macros(usage, words, callees))
        usage.doubtful.update(filter(callees.may_paste, words or ()))
        doubts = _Reaches(each for each in declaring if each.role == "unexplained")
        pointers = self._pointers(found, callees)
        for each in _not_hidden(found, declaring, callees):
            is_parsed = each.role == "reference" and not doubts.cover(each)
            is_parsed &= "::" in each.name or not self.opens_an_enum
            use = _use(each, self._line(each.position), self._needs(each, pointers), is_parsed)
            usage.uses.append(use._replace(usings=self._usings_at(each.position)))
        usage.uses = [
            use._replace(is_parsed=False) if _is_among(use.name, usage.doubtful) else use
            for use in (*usage.uses, *in_macros)
        ]
        # One finding stands for a line, so the surest use goes first.
        usage.uses.sort(key=lambda use: (use.line, not use.is_parsed))
        return usage

    def _in_macros(
        self, usage: WordUsage, words: Set[str] | None, callees: Callees
    ) -> Iterator[Use]:
        for (name, definition), macro in zip(self.macros, self.own_macros, strict=True):
            wanted = words_of(macro.body) - parameters_of(macro)
            if not (wanted := wanted & words if words else wanted):
                continue
            found = callees.in_body(macro, wanted)
            usage.doubtful.update(m.name for m in found if m.role in ("declared", "unexplained"))
            breaks = [each.start() for each in re.finditer("\n", macro.body)]
            for each in _not_hidden(found, found, callees):
                line = definition.line + bisect_left(breaks, each.position - BODY_START)
                is_parsed = each.role == "reference" and "namespace" not in macro.body
                if each.name.partition("::")[0] not in parameters_of(macro):
                    use = _use(each, line, each.requirement.needs, is_parsed)
                    yield use._replace(macro=name, usings=self.usings)

    def _pointers(self, found: list[Mention], callees: Callees) -> dict[str, list[Mention]]:
        """Each mention of the local pointers that are declared with a wanted name and followed."""
        local = {
            m.requirement.variable for m in found if m.requirement.end and m.requirement.variable
        }
        variables = local and local & self._followed.keys()
        pointers = defaultdict(list)
        for each in mentions(self._code, self._outline, variables, callees, bare=True):
            if each.role != "member":
                pointers[each.name].append(each)
        return {name: sorted(each, key=_position) for name, each in pointers.items()}

    def _needs(self, mention: Mention, pointers: dict[str, list[Mention]]) -> Needs:
        """A pointer, a reference or an alias needs no definition until it is followed."""
        needs, variable, alias, end = mention.requirement
        if alias and self._counts[alias] > 1 and alias != mention.name:
            return "perhaps"
        places = self._followed.get(variable, []) if variable else []
        first = bisect_left(places, mention.position) if end else 0
        if first == len(places) or (end and places[first] >= end):
            return needs
        named = pointers.get(variable, []) if end else []
        own, last = (
            bisect_right(named, at, key=_position) for at in (mention.position, places[first])
        )
        is_sure = (
            last > own + 1
            and all(each.role == "reference" for each in named[own + 1 : last][:MAX_DEPTH])
            and _MEMBER_TAKEN.match(self._code, places[first])
            and named[last - 1].scope.in_template == mention.scope.in_template
            and self._branch_at(mention.position) == self._branch_at(places[first])
        )
        return "definition" if is_sure and last - own <= MAX_DEPTH else "perhaps"

    def _branch_at(self, position: int) -> int:
        return bisect_left(self._conditionals, position, key=lambda each: each.start)

    @cached_property
    def _followed(self) -> dict[str, list[int]]:
        """Where each word stands as the `p` of `p->a`, `p.a`, `p[1]`, `p++`, `*p` or `delete p`."""
        places = defaultdict(list)
        for found in _FOLLOWED.finditer(self._code):
            places[found[1] or found[2]].append(found.start(1 if found[1] else 2))
        return places

    @cached_property
    def _counts(self) -> dict[str, int]:
        return Counter(re.findall(r"\w+", self._code))


_MEMBER_TAKEN = re.compile(r"\w++\s*+(?:\.|->)\s*+\w")


def _position(mention: Mention) -> int:
    return mention.position


def _not_hidden(found: list[Mention], own: list[Mention], callees: Callees) -> Iterator[Mention]:
    """What may be a use, and is not in the reach of a declaration."""
    declared = [each for each in own if each.role == "declared"]
    by_any, by_types = _Reaches(declared), _Reaches(each for each in declared if each.is_type)
    for each in found:
        may_be_a_use = each.role in ("reference", "unsure", "unexplained")
        if may_be_a_use and not (by_types if each.is_type else by_any).cover(each):
            yield each
        elif callees.is_macro(each.name):  # A macro also replaces a member or a local.
            yield each._replace(role="unsure")


def _use(mention: Mention, line: int, needs: Needs, is_parsed: bool) -> Use:
    scope = mention.scope
    return Use(
        mention.name,
        line,
        needs,
        scope.path,
        inherits=scope.inherits,
        is_call=mention.is_call,
        argument_of=mention.argument_of,
        in_template=scope.in_template,
        is_parsed=is_parsed,
    )


def _record(usage: WordUsage, found: list[Mention], *, may_be_c: bool) -> None:
    tags = {each.name for each in found if each.role == "reference" and each.is_type}
    for each in found:
        scope, name = each.scope, each.name
        parts = (*scope.path, *name.split("::"))
        if each.role in ("forward", "namespace"):
            usage.forward.add("::".join(parts))
        elif each.requirement.needs == "nothing":
            usage.forward.add(name)
        if each.role == "namespace":
            usage.doubtful.update(f"{word}::" for word in name.split("::"))
        if each.role not in ("declared", "unexplained"):
            continue
        if scope.is_local:
            usage.local.add(parts[-1])
        if each.role == "declared" and scope.is_class:
            usage.members.add(name)
        # `struct item item;` leaves `struct item` as it was.
        if each.role == "declared" and not scope.is_local and (each.is_type or name not in tags):
            usage.declared.add("::".join(parts))
        # C gives the types and enumerators of a struct to the scope around it.
        leaves_class = scope.is_class and each.is_type and may_be_c
        if not each.reach or (leaves_class and each.role == "declared"):
            usage.doubtful.update("::".join(parts[at:]) for at in range(len(parts)))
