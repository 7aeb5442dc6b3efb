"""`where`: which header declares a name in each version, and with what text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.graph.public import is_header
from crawler.analysis.symbols.provides import NameDoubt, Place, Providers, unparsed_doubt
from crawler.cpp.code_lines import CodeLine, code_lines
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names, unqualified
from crawler.model.paths import is_source_file

_TYPES = ("class", "struct", "union", "enum")
_AFTER_A_DECLARED_NAME = ("(", ";", "=", "{", "[", ",", ":", "final", "")


class DeclaredCode(NamedTuple):
    """Some declarations of one file."""

    text: str
    tokens: tuple[tuple[str, ...], ...]
    """Equal for two excerpts that differ only in comments and layout."""


class Member(NamedTuple):
    """The lines of one class that have a name where a declaration would."""

    name: str
    file: str
    line: int
    excerpt: DeclaredCode


def declarations_at(text: str, name: str, numbers: Iterable[int]) -> DeclaredCode | None:
    """The declarations of `name` that the reader found at these lines of a file."""
    lines, wanted = code_lines(text), set(numbers)
    word = "operator" if unqualified(name).startswith("operator") else unqualified(name)
    starts = [
        n
        for n, line in enumerate(lines)
        if word in line.tokens and not wanted.isdisjoint(range(line.line, line.last_line + 1))
    ]
    # A macro may declare a name that stands nowhere in the text.
    starts = starts or [n for n, line in enumerate(lines) if line.line in wanted]
    return _excerpt(lines, starts) if starts else None


def members(texts: Mapping[str, str], wanted: str) -> Iterator[Member]:
    """Matches of the text only: `Robot::stop` fits `void stop();` inside `class Robot {`."""
    *owners, word = wanted.removeprefix("::").split("::")
    if wanted.startswith("::") and not owners:
        return
    for path in sorted(
        path for path in texts if word.split()[0] in texts[path] and is_header(path)
    ):
        lines, starts = code_lines(texts[path]), dict[str, list[int]]()
        for n, line in enumerate(lines):
            if line.block and line.block.keyword in _TYPES and _declares(line.tokens, word):
                scope = line.scope.split("::")
                is_constructor = word == scope[-1] and owners[-1:] != [word]
                if not is_constructor and _fits(owners, scope):
                    starts.setdefault("::".join([*scope, word]), []).append(n)
        for name, found in starts.items():
            yield Member(name, path, lines[found[0]].line, _excerpt(lines, found))


def _fits(owners: Sequence[str], scope: Sequence[str]) -> bool:
    """A macro may open a namespace, so outer names count only if the text shows one of them."""
    if owners[-1:] not in ([], scope[-1:]):
        return False
    return len(owners) < 2 or len(scope) < 2 or not set(owners[:-1]).isdisjoint(scope[:-1])


def _declares(tokens: Sequence[str], word: str) -> bool:
    """Whether `word` stands as in `int word;`, and not as a type, a parameter or a value."""
    if tokens[0] == "friend" or tokens[0].startswith("#"):
        return False
    if word.startswith("operator") and not word.isidentifier():
        return f"{word.replace(' ', '')}(" in "".join(tokens)
    depth, is_value = 0, False
    for before, token, after in zip(("", *tokens), tokens, (*tokens[1:], ""), strict=False):
        if token in ("(", "{", "[", "<") and before != "operator":
            depth += 1
        elif token in (")", "}", "]", ">") and before != "operator":
            depth = max(depth - 1, 0)
        elif not depth and token in ("=", ",", ":"):
            if token == ":" and before in (")", "noexcept"):
                return False  # The rest is a constructor's initialisers.
            is_value = token == "="
        elif token == word and after == ")" and before == "*" and depth == 1:
            return True  # As in `void (*word)(int);`.
        elif token == word and not (depth or is_value) and after in _AFTER_A_DECLARED_NAME:
            return before != "~"
    return False


def _excerpt(lines: Sequence[CodeLine], starts: Iterable[int]) -> DeclaredCode:
    shown: dict[int, str] = {}
    for start in starts:
        for n, text in _with_body(lines, start):
            shown.setdefault(n, text)
    return DeclaredCode("\n".join(shown.values()), tuple(lines[n].tokens for n in shown))


def _with_body(lines: Sequence[CodeLine], start: int) -> Iterator[tuple[int, str]]:
    """A class or enum comes with its members. The body of a function or namespace is left out."""
    depth, skipping = lines[start].depth, None
    for n in range(start, len(lines)):
        line = lines[n]
        if skipping is None:
            is_skipped = line.opens is not None and line.opens.keyword not in _TYPES
            skipping = line.depth if is_skipped else None
            yield n, line.indented(depth) + " ... }" * is_skipped
        elif line.depth <= skipping:
            skipping = None
        if line.depth <= depth and not line.opens:
            return


Version = tuple[Graph, Names | None] | tuple[Graph, Names | None, Mapping[str, str]]

TEXT_MATCH = "text_match"
_MAX_SUGGESTIONS = 5
_NAMELESS = ("using_directive", "members", "specialisation")


class WhereRow(msgspec.Struct, frozen=True):
    """One declaration in one version."""

    version: str
    name: str
    kind: str
    """`text_match` for a member, which is found by its text alone."""
    file: str
    line: int | None
    """None if the site does not give line numbers."""
    forward: bool = False
    condition: str | None = None
    code: str | None = None
    """Its text, if the version's texts were given and the version before has it otherwise."""


class Absence(msgspec.Struct, frozen=True):
    """A version in which no header was seen to declare the name."""

    version: str
    answer: Literal["absent", "cannot_tell"]
    doubt: NameDoubt | None = None
    """What may hide it. None with `cannot_tell` if the version has no listing at all."""


class Where(msgspec.Struct, frozen=True):
    """The declarations of a name, and the versions that show none."""

    name: str
    rows: tuple[WhereRow, ...]
    absences: tuple[Absence, ...]
    suggestions: tuple[str, ...]
    """Near names, if there are no rows."""


def where(versions: Iterable[Version], name: str) -> Where:
    """Find `name`, which may be qualified in full, in part or not at all, in each version.

    A leading `::` asks for that very name. A source file is shown only if no header declares it.
    A version that comes with its texts, from `load_texts`, also gives members and each row's code.
    """
    wanted = _plain(name)
    rows: list[WhereRow] = []
    absences = []
    known: set[str] = set()
    last_seen: dict[tuple[str, str, bool], DeclaredCode | None] = {}
    for graph, names, *texts in versions:
        version, providers = graph.versions[0].name, Providers(graph, names)
        found = list(_rows(providers, wanted, texts[0] if texts else {}))
        rows += (_with_changed_code(row, excerpt, last_seen) for row, excerpt in found)
        last_seen = {(row.name, row.file, row.forward): excerpt for row, excerpt in found}
        if found:
            continue
        if names is None:
            absences.append(Absence(version, "cannot_tell"))
        else:
            doubt = _doubt(providers, wanted)
            absences.append(
                Absence(
                    version,
                    "cannot_tell" if doubt else "absent",
                    NameDoubt.of(doubt) if doubt else None,
                )
            )
            known |= providers.lookup.entities
    return Where(wanted, tuple(rows), tuple(absences), () if rows else _near(wanted, known))


def _rows(
    providers: Providers, wanted: str, texts: Mapping[str, str]
) -> Iterator[tuple[WhereRow, DeclaredCode | None]]:
    version, places = providers.graph.versions[0], list(_matches(providers, wanted))
    seen: set[tuple[str, int]] = set()
    for path, d in _best(list(places)):
        overloads = (o.line for p, o in places if (p, o.name, o.kind) == (path, d.name, d.kind))
        numbers = [d.line] if d.kind == "namespace" else list(overloads)
        excerpt = declarations_at(texts[path], d.name, numbers) if path in texts else None
        seen.update((path, number) for number in numbers)
        line = version.real_line(d.line)
        yield WhereRow(version.name, d.name, d.kind, path, line, d.forward, d.condition), excerpt
    for each in members(texts, wanted):
        if (each.file, each.line) not in seen:
            line = version.real_line(each.line)
            yield WhereRow(version.name, each.name, TEXT_MATCH, each.file, line), each.excerpt


def _with_changed_code(
    row: WhereRow,
    excerpt: DeclaredCode | None,
    before: Mapping[tuple[str, str, bool], DeclaredCode | None],
) -> WhereRow:
    was = before.get((row.name, row.file, row.forward))
    if excerpt is None or (was and was.tokens == excerpt.tokens):
        return row
    return replace(row, code=excerpt.text)


def all_declarations(names: Names) -> dict[str, list[Place]]:
    """For each qualified name, the places that `where` gives."""
    by_name: dict[str, list[Place]] = {}
    for path, file in names.files.items():
        for found in file.declarations:
            if found.kind not in _NAMELESS:
                by_name.setdefault(found.name, []).append((path, found))
    return {name: _best(places) for name, places in sorted(by_name.items())}


def _plain(typed: str) -> str:
    """A name as it may be pasted: `struct uv_loop_s`, `fmt::join()`, `fmt::formatter<T>`."""
    scope, keyword, symbol = typed.partition("operator")
    if keyword and symbol and not (symbol[0].isalnum() or symbol[0] == "_"):
        symbol = symbol.strip()
        return scope.strip() + (f"operator {symbol}" if symbol[:1].isalpha() else keyword + symbol)
    words = "::".join(part.strip() for part in typed.split("<")[0].split("(")[0].split("::"))
    name = words.split()[-1].strip(";*&") if words.split() else ""
    if not all(
        part.replace("$", "_").isidentifier() for part in name.removeprefix("::").split("::")
    ):
        raise UsageError(
            f"{typed!r} is no C or C++ name. Give one such as Tensor or armnn::Tensor; "
            "to look for a file, use: crawl files"
        )
    return name


def _matches(providers: Providers, wanted: str) -> Iterator[Place]:
    spellings = providers.lookup.spellings(wanted.removeprefix("::"))
    tail = f"::{wanted}"
    for path, file in providers.names.files.items():
        for found in file.declarations:
            is_match = found.name in spellings or found.name.endswith(tail)
            if is_match and found.kind not in _NAMELESS:
                yield path, found


def _best(places: list[Place]) -> list[Place]:
    """Definitions first; one row for a file's overloads, and one for a namespace."""
    places = [place for place in places if not is_source_file(place[0])] or places
    places.sort(key=lambda place: (place[1].forward, place[1].name, place[0], place[1].line))
    best: dict[tuple[str, str, str], Place] = {}
    for path, found in places:
        best.setdefault((found.name, found.kind, path * (found.kind != "namespace")), (path, found))
    return list(best.values())


def _doubt(providers: Providers, wanted: str) -> Doubt | None:
    name = wanted.removeprefix("::")
    owner = name.rpartition("::")[0]
    for path, found in _best(list(_matches(providers, owner))) if owner else ():
        if found.kind in ("class", "enum", "alias", "using"):
            return Doubt("member", path, found.name)
    last = unqualified(name)
    for path, file in providers.names.files.items():
        for part in () if is_source_file(path) else file.unparsed:
            if part.may_declare(f"{part.scope}::{last}"):
                return unparsed_doubt(path, part, providers.graph.versions[0])
    return providers.anywhere(name).doubt


def _near(wanted: str, known: set[str]) -> tuple[str, ...]:
    by_last: dict[str, list[str]] = {}
    for name in sorted(known):
        by_last.setdefault(unqualified(name).casefold(), []).append(name)
    last = unqualified(wanted).casefold()
    close = get_close_matches(last, by_last, _MAX_SUGGESTIONS, cutoff=0.7)
    longer = sorted((other for other in by_last if last in other), key=len)
    found = (name for other in dict.fromkeys([*close, *longer]) for name in by_last[other])
    return tuple(found)[:_MAX_SUGGESTIONS]
