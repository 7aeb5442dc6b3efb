"""`where`: which header declares a name in each version, and with what text.

Names at namespace scope and macros are looked up in a version's `Names`. Class members are not
recorded there, so they are found by matching the text of the headers. That misses an inherited
member, and one that a macro declares.

After the results and the entry points come the look-up, the search for members, and the extraction
of a declaration's text.
"""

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

_TYPE_KEYWORDS = ("class", "struct", "union", "enum")
_AFTER_A_DECLARED_NAME = ("(", ";", "=", "{", "[", ",", ":", "final", "")
SearchedVersion = tuple[Graph, Names | None] | tuple[Graph, Names | None, Mapping[str, str]]
"""One version to search: its graph, its names if it has listings, and optionally its texts."""
_TEXT_MATCH = "text_match"
_MAX_SUGGESTIONS = 5
_HIDDEN_KINDS = ("using_directive", "members", "specialisation")
"""The kinds of declaration that bear another entity's name, and so give no row."""


class WhereRow(msgspec.Struct, frozen=True):
    """One declaration in one version."""

    version: str
    name: str
    kind: str
    """The kind of declaration, or `text_match` for a member, which is found by its text alone."""
    file: str
    line: int | None
    """The line number, or None if the site does not give line numbers."""
    forward: bool = False
    condition: str | None = None
    code: str | None = None
    """The declaration's text, if texts were given and it differs from the previous version's."""


class Absence(msgspec.Struct, frozen=True):
    """A version in which no header was seen to declare the name."""

    version: str
    answer: Literal["absent", "cannot_tell"]
    doubt: NameDoubt | None = None
    """What may hide the name. With `cannot_tell`, None means that the version has no listings."""


class Where(msgspec.Struct, frozen=True):
    """The declarations of a name, and the versions that show none."""

    name: str
    rows: tuple[WhereRow, ...]
    absences: tuple[Absence, ...]
    suggestions: tuple[str, ...]
    """Similar names, if there are no rows."""


class _DeclaredCode(NamedTuple):
    """The source text of some declarations in one file."""

    text: str
    tokens: tuple[tuple[str, ...], ...]
    """The tokens of each line, for a comparison that ignores comments and layout."""


class _Member(NamedTuple):
    """A class member that was found by its text. `code` has all of its overloads."""

    name: str
    file: str
    line: int
    code: _DeclaredCode


def where(versions: Iterable[SearchedVersion], name: str) -> Where:
    """Find `name`, which may be qualified in full, in part or not at all, in each version.

    A leading `::` asks for exactly that name. A source file is shown only if no header declares the
    name. A version that comes with its texts, from `load_texts`, also gives members and each row's
    code.
    """
    wanted = _parse_name(name)
    rows: list[WhereRow] = []
    absences = []
    known: set[str] = set()
    last_seen: dict[tuple[str, str, bool], _DeclaredCode | None] = {}
    for graph, names, *texts in versions:
        version, providers = graph.versions[0].name, Providers(graph, names)
        found = list(_rows(providers, wanted, texts[0] if texts else {}))
        rows += (_with_changed_code(row, code, last_seen) for row, code in found)
        last_seen = {(row.name, row.file, row.forward): code for row, code in found}
        if found:
            continue
        if names is None:
            absences.append(Absence(version, "cannot_tell"))
            continue
        if doubt := _why_maybe_hidden(providers, wanted):
            absences.append(Absence(version, "cannot_tell", NameDoubt.of(doubt)))
        else:
            absences.append(Absence(version, "absent"))
        known |= providers.lookup.entities
    suggestions = () if rows else _similar_names(wanted, known)
    return Where(wanted, tuple(rows), tuple(absences), suggestions)


def all_declarations(names: Names) -> dict[str, list[Place]]:
    """Map each qualified name of a version to the places that `where` would show for it."""
    by_name: dict[str, list[Place]] = {}
    for path, file in names.files.items():
        for found in file.declarations:
            if found.kind not in _HIDDEN_KINDS:
                by_name.setdefault(found.name, []).append((path, found))
    return {name: _places_to_show(places) for name, places in sorted(by_name.items())}


def _parse_name(typed: str) -> str:
    """Return the name in what a user pasted: `struct uv_loop_s`, `fmt::join()`, `std::set<T>`."""
    scope, keyword, symbol = typed.partition("operator")
    if keyword and symbol and not (symbol[0].isalnum() or symbol[0] == "_"):
        symbol = symbol.strip()
        separator = " " if symbol[:1].isalpha() else ""  # `operator bool`, but `operator+`.
        return f"{scope.strip()}operator{separator}{symbol}"
    without_arguments = typed.split("<")[0].split("(")[0]
    words = "::".join(part.strip() for part in without_arguments.split("::")).split()
    name = words[-1].strip(";*&") if words else ""
    parts = name.removeprefix("::").split("::")
    if not all(part.replace("$", "_").isidentifier() for part in parts):
        raise UsageError(
            f"{typed!r} is no C or C++ name. Give one such as Tensor or armnn::Tensor; "
            "to look for a file, use: crawl files"
        )
    return name


def _rows(
    providers: Providers, wanted: str, texts: Mapping[str, str]
) -> Iterator[tuple[WhereRow, _DeclaredCode | None]]:
    """Yield one version's rows for `wanted`, each with its code if its file's text is known."""
    version = providers.graph.versions[0]
    places = list(_matching_places(providers, wanted))
    seen: set[tuple[str, int]] = set()
    for path, found in _places_to_show(places):
        if found.kind == "namespace":
            numbers = [found.line]
        else:
            numbers = [
                overload.line
                for other_path, overload in places
                if (other_path, overload.name, overload.kind) == (path, found.name, found.kind)
            ]
        code = _code_of_declarations(texts[path], found.name, numbers) if path in texts else None
        seen.update((path, number) for number in numbers)
        line = version.real_line(found.line)
        row = WhereRow(
            version.name, found.name, found.kind, path, line, found.forward, found.condition
        )
        yield row, code
    for member in _find_members(texts, wanted):
        if (member.file, member.line) not in seen:
            line = version.real_line(member.line)
            yield WhereRow(version.name, member.name, _TEXT_MATCH, member.file, line), member.code


def _with_changed_code(
    row: WhereRow,
    code: _DeclaredCode | None,
    last_seen: Mapping[tuple[str, str, bool], _DeclaredCode | None],
) -> WhereRow:
    """Return `row` with the text of `code`, unless the previous version had the same code."""
    previous = last_seen.get((row.name, row.file, row.forward))
    if code is None or (previous and previous.tokens == code.tokens):
        return row
    return replace(row, code=code.text)


def _matching_places(providers: Providers, wanted: str) -> Iterator[Place]:
    spellings = providers.lookup.spellings(wanted.removeprefix("::"))
    tail = f"::{wanted}"
    for path, file in providers.names.files.items():
        for found in file.declarations:
            is_match = found.name in spellings or found.name.endswith(tail)
            if is_match and found.kind not in _HIDDEN_KINDS:
                yield path, found


def _places_to_show(places: Sequence[Place]) -> list[Place]:
    """Return the places that get a row, definitions first.

    A file's overloads share one row, and a namespace has one row for all files. Source files count
    only if no header has a place.
    """

    def order(place: Place) -> tuple[bool, str, str, int]:
        path, found = place
        return found.forward, found.name, path, found.line

    in_headers = [(path, found) for path, found in places if not is_source_file(path)]
    shown: dict[tuple[str, str, str], Place] = {}
    for path, found in sorted(in_headers or places, key=order):
        file_key = "" if found.kind == "namespace" else path
        shown.setdefault((found.name, found.kind, file_key), (path, found))
    return list(shown.values())


def _why_maybe_hidden(providers: Providers, wanted: str) -> Doubt | None:
    """Return why a version may declare a name that was not found, or None if it cannot."""
    name = wanted.removeprefix("::")
    if owner := name.rpartition("::")[0]:
        for path, found in _places_to_show(list(_matching_places(providers, owner))):
            if found.kind in ("class", "enum", "alias", "using"):
                return Doubt("member", path, found.name)
    last = unqualified(name)
    for path, file in providers.names.files.items():
        if is_source_file(path):
            continue
        for part in file.unparsed:
            if part.may_declare(f"{part.scope}::{last}"):
                return unparsed_doubt(path, part, providers.graph.versions[0])
    return providers.anywhere(name).doubt


def _similar_names(wanted: str, known: set[str]) -> tuple[str, ...]:
    """Return a few `known` names whose last part is close to that of `wanted`, or contains it."""
    by_last: dict[str, list[str]] = {}
    for name in sorted(known):
        by_last.setdefault(unqualified(name).casefold(), []).append(name)
    last = unqualified(wanted).casefold()
    close = get_close_matches(last, by_last, _MAX_SUGGESTIONS, cutoff=0.7)
    longer = sorted((other for other in by_last if last in other), key=len)
    found = (name for other in dict.fromkeys([*close, *longer]) for name in by_last[other])
    return tuple(found)[:_MAX_SUGGESTIONS]


def _find_members(texts: Mapping[str, str], wanted: str) -> Iterator[_Member]:
    """Yield the members whose text fits: `Robot::stop` fits `void stop();` in `class Robot {`."""
    *owners, word = wanted.removeprefix("::").split("::")
    if not word.strip() or (wanted.startswith("::") and not owners):
        return
    asks_for_constructor = bool(owners) and owners[-1] == word
    headers = [path for path in texts if word.split()[0] in texts[path] and is_header(path)]
    for path in sorted(headers):
        lines = code_lines(texts[path])
        starts: dict[str, list[int]] = {}
        for position, line in enumerate(lines):
            is_in_type = line.block and line.block.keyword in _TYPE_KEYWORDS
            if not (is_in_type and _declares(line.tokens, word)):
                continue
            scope = line.scope.split("::")
            is_constructor = word == scope[-1]
            if (asks_for_constructor or not is_constructor) and _scope_fits(owners, scope):
                starts.setdefault("::".join([*scope, word]), []).append(position)
        for name, positions in starts.items():
            yield _Member(name, path, lines[positions[0]].line, _code_at(lines, positions))


def _scope_fits(owners: Sequence[str], scope: Sequence[str]) -> bool:
    """Whether the qualifiers that the user typed, `owners`, fit the `scope` of a line.

    The class must match. A macro may open a namespace unseen, so of the outer names one match is
    enough, and none is needed if either side has no outer name.
    """
    if not owners:
        return True
    if owners[-1] != scope[-1]:
        return False
    return len(owners) < 2 or len(scope) < 2 or not set(owners[:-1]).isdisjoint(scope[:-1])


def _declares(tokens: Sequence[str], word: str) -> bool:
    """Whether `tokens` declare `word`, as `int word;` does.

    A use of `word` as a type, a parameter or a value does not count.
    """
    if not tokens or tokens[0] == "friend" or tokens[0].startswith("#"):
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


def _code_of_declarations(text: str, name: str, numbers: Iterable[int]) -> _DeclaredCode | None:
    """Return the code that declares `name` at the line `numbers` of a file's `text`, if any."""
    lines, wanted = code_lines(text), set(numbers)
    word = "operator" if unqualified(name).startswith("operator") else unqualified(name)
    starts = [
        n
        for n, line in enumerate(lines)
        if word in line.tokens and not wanted.isdisjoint(range(line.line, line.last_line + 1))
    ]
    # A macro may declare a name that stands nowhere in the text.
    starts = starts or [n for n, line in enumerate(lines) if line.line in wanted]
    return _code_at(lines, starts) if starts else None


def _code_at(lines: Sequence[CodeLine], starts: Iterable[int]) -> _DeclaredCode:
    """Return the code of the declarations that begin at the positions `starts` in `lines`."""
    shown: dict[int, str] = {}
    for start in starts:
        for n, text in _declaration_lines(lines, start):
            shown.setdefault(n, text)
    return _DeclaredCode("\n".join(shown.values()), tuple(lines[n].tokens for n in shown))


def _declaration_lines(lines: Sequence[CodeLine], start: int) -> Iterator[tuple[int, str]]:
    """Yield the position and text of each line of the declaration that begins at `start`.

    A class or enum comes with its members. The body of a function or namespace is left out.
    """
    depth = lines[start].depth
    skipped_depth = None  # While a body is being left out, the depth of its opening line.
    for position in range(start, len(lines)):
        line = lines[position]
        if skipped_depth is None:
            text = line.indented(depth)
            if line.opens is not None and line.opens.keyword not in _TYPE_KEYWORDS:
                skipped_depth = line.depth
                text += " ... }"
            yield position, text
        elif line.depth <= skipped_depth:
            skipped_depth = None
        if line.depth <= depth and not line.opens:
            return
