"""Which header declares a name, in each version."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Literal

import msgspec
from msgspec.structs import replace

from crawler.analysis.graph.doubts import Doubt
from crawler.analysis.symbols.declared_code import DeclaredCode, declarations_at, members
from crawler.analysis.symbols.name_doubt import NameDoubt, unparsed_doubt
from crawler.analysis.symbols.provides import Place, Providers
from crawler.errors import UsageError
from crawler.model.graph import Graph
from crawler.model.names import Names, unqualified
from crawler.model.paths import is_source_file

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
