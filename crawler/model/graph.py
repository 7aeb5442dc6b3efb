"""The include graph, as it is written to JSON."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from crawler.errors import ParseError
from crawler.model.external_headers import ExternalKind as ExternalKind
from crawler.model.external_headers import ExternalKinds, Spelling
from crawler.model.paths import ListedPaths, has_c_ending, is_c_family, language_with_hidden_imports
from crawler.model.reasons import BOUNDED, UNCLEAR_LISTING, Reason

if TYPE_CHECKING:
    import networkx

Status = Literal["known", "partial", "unknown"]
Certainty = Literal["proven", "possible"]
ArrowKind = Certainty | Literal["conditional"]
_KINDS = ("proven", "conditional", "possible")
_ENDS = {"source": "from", "target": "to"}


SOURCES = "sources"
"""The `generator` of a version that was read from a folder of sources, or from a Git commit."""
EXHALE = "Exhale"
"""The `generator` of a Sphinx site with Exhale's listings, which lack the files' line numbers."""


class Version(msgspec.Struct, frozen=True):
    """One release or build. It is `complete` if every resource it needs could be had."""

    name: str
    project_number: str | None
    generator: str | None
    complete: bool
    project_name: str | None = None
    unread: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    """Of sources only: the submodules, links and templates that may hold or become more files."""

    @property
    def is_from_sources(self) -> bool:
        return self.generator == SOURCES

    @property
    def has_line_numbers(self) -> bool:
        """Whether a line of a text that was read has the same number in the real file."""
        return self.generator != EXHALE

    def real_line(self, line: int) -> int | None:
        """A line of a text that was read, as it may be shown."""
        return line if self.has_line_numbers else None

    def may_have_unread(self, path: str) -> bool:
        """Whether `path` lies in something `unread`, or may be generated from it."""
        folders, names = _folders_and_names(self.unread or ())
        return path.rpartition("/")[2] in names or path.startswith(folders)


@lru_cache(8)
def _folders_and_names(unread: tuple[str, ...]) -> tuple[tuple[str, ...], set[str]]:
    """Each path as a folder, and as the name of a file with and without a template's ending."""
    names = {path.rpartition("/")[2] for path in unread}
    folders = tuple(f"{path}/" for path in unread if not has_c_ending(path))
    return folders, names | {name.rpartition(".")[0] for name in names}


class File(msgspec.Struct, frozen=True, omit_defaults=True):
    """A listed file. Unless `status` is `known`, `reason` says why its includes are unsettled."""

    path: str
    versions: tuple[str, ...]
    url: str | None
    status: Status
    reason: str | None = None
    notes: tuple[str, ...] = ()
    reason_code: str | None = None
    """A `Reason`. It is a plain string here, so that a later release's graph can be read."""
    lines: int | None = None
    """Its length, if its listing was read and is not `unnumbered`."""
    unread_externals: bool = False
    """It has, or may have, external includes that the graph does not name."""
    unnumbered: bool = False
    """Its listing was read, but shows neither its length nor its line numbers."""

    @property
    def has_listing(self) -> bool:
        """Whether its text was read."""
        return self.lines is not None or self.unnumbered

    @property
    def may_include_anything(self) -> bool:
        """Whether it may have includes that are not even among its `possible` ones."""
        return self.status == "unknown" or (
            self.status == "partial" and self.reason_code not in (None, *BOUNDED)
        )

    @property
    def lacks_listing(self) -> bool:
        """Whether it is C or C++, and only the `#if` branches that Doxygen took are known of it."""
        return not self.has_listing and is_c_family(self.path)

    def may_include(self, path: str) -> bool:
        """Whether `path` may be such an include. A Python file imports only Python files."""
        if self.reason_code == Reason.OTHER_LANGUAGE:
            return language_with_hidden_imports(path) == language_with_hidden_imports(self.path)
        return self.may_include_anything


class Include(msgspec.Struct, frozen=True, omit_defaults=True, rename=_ENDS):
    """A direct `#include` of `target` in `source`."""

    source: str
    target: str
    certainty: Certainty
    evidence: tuple[str, ...]
    versions: tuple[str, ...]
    line: int | None = None
    condition: str | None = None
    """That of the branch it stands under, which Doxygen took. Only a listing shows it."""


class Conditional(msgspec.Struct, frozen=True, omit_defaults=True, rename=_ENDS):
    """An include under a branch that Doxygen did not take, or is not known to have taken."""

    source: str
    target: str | None
    """None for an external header."""
    name: str
    line: int | None
    condition: str
    versions: tuple[str, ...]
    kind: ExternalKind | None = None
    """With `candidates` and `quoted`, as for an `External`, where there is no `target`."""
    candidates: tuple[str, ...] = ()
    quoted: bool = False


class Reach(msgspec.Struct, frozen=True, rename=_ENDS):
    """A map shows that `source` reaches `target`, but no chain of proven includes explains it."""

    source: str
    target: str
    versions: tuple[str, ...]


class External(msgspec.Struct, frozen=True, omit_defaults=True, rename=_ENDS):
    """An include that the site does not resolve, as it is spelled in `source`."""

    source: str
    name: str
    versions: tuple[str, ...]
    kind: ExternalKind | None = None
    candidates: tuple[str, ...] = ()
    """The listed files that an ambiguous spelling fits."""
    line: int | None = None
    condition: str | None = None
    """As for an `Include`."""
    quoted: bool = False
    """It is an unlisted header, and is written in quotes."""


class Arrow(NamedTuple):
    """An include as exports draw it. An external header is in angle brackets."""

    source: str
    target: str
    kind: ArrowKind
    versions: tuple[str, ...]
    line: int | None
    condition: str | None


class Graph(msgspec.Struct, frozen=True, kw_only=True):
    """The include graph of one or more versions of a site. Equal sites give equal graphs."""

    schema: Literal[1] = 1
    site: str | None
    versions: tuple[Version, ...]
    files: tuple[File, ...]
    includes: tuple[Include, ...]
    reaches: tuple[Reach, ...]
    externals: tuple[External, ...] | None
    """None unless every file's page was read."""
    externals_so_far: tuple[External, ...] = ()
    """While `externals` is None: those of the files whose page or listing was read."""
    conditional: tuple[Conditional, ...] | None = None
    """None if no listing was read."""

    @property
    def named_externals(self) -> tuple[External, ...]:
        return self.externals_so_far if self.externals is None else self.externals

    @property
    def complete(self) -> bool:
        return all(version.complete for version in self.versions)

    @property
    def proven_includes(self) -> list[Include]:
        return [include for include in self.includes if include.certainty == "proven"]

    @property
    def unclear_listings(self) -> dict[str, str]:
        """By path, a note with the line and the cause for each file whose code cannot be told."""
        return {
            file.path: note
            for file in self.files
            for note in file.notes
            if note.startswith(UNCLEAR_LISTING)
        }

    def to_json(self) -> bytes:
        """The graph as JSON, one record a line, so that line-based diffs read well."""
        members = []
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if isinstance(value, tuple) and value:
                text = b"[\n  " + b",\n  ".join(map(msgspec.json.encode, value)) + b"\n ]"
            else:
                text = msgspec.json.encode(value)
            members.append(b' "%s": %s' % (name.encode(), text))
        return b"{\n" + b",\n".join(members) + b"\n}\n"

    @classmethod
    def from_json(cls, content: bytes | str) -> "Graph":
        try:
            graph = msgspec.json.decode(content, type=cls)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ParseError(f"not a doxycrawl graph: {error}") from error
        pairs: tuple[Include | Reach, ...] = (*graph.includes, *graph.reaches)
        named = {pair.source for pair in pairs} | {pair.target for pair in pairs}
        others: tuple[External | Conditional, ...] = (
            *graph.named_externals,
            *(graph.conditional or ()),
        )
        named |= {path for other in others for path in (other.source, *other.candidates)}
        named |= {each.target for each in graph.conditional or () if each.target is not None}
        if unlisted := named - {file.path for file in graph.files}:
            raise ParseError(f"not a doxycrawl graph: {min(unlisted)} is not among its files")
        has_later_keys = msgspec.json.decode(content, type=_LaterKeys).externals_so_far
        return graph if has_later_keys else _migrate_from_0_1(graph)

    def to_networkx(self, *, possible: bool = False) -> "networkx.DiGraph[str]":
        """Files as nodes and proven includes as edges.

        With `possible`, it has the possible and the conditional ones too, as `export` does.
        """
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        for file in self.files:
            graph.add_node(file.path, status=file.status, url=file.url or "", lines=file.lines)
        for arrow in sorted(self.arrows(), key=lambda arrow: _KINDS.index(arrow.kind)):
            is_wanted = arrow.target in graph and (possible or arrow.kind == "proven")
            if is_wanted and not graph.has_edge(arrow.source, arrow.target):
                facts = {"certainty": arrow.kind, "line": arrow.line, "condition": arrow.condition}
                graph.add_edge(arrow.source, arrow.target, **facts)
        return graph

    def arrows(self) -> Iterator["Arrow"]:
        """Every include. An ambiguous one also has an arrow to each file that it fits."""
        for i in self.includes:
            yield Arrow(i.source, i.target, i.certainty, i.versions, i.line, i.condition)
        for e in self.named_externals:
            yield Arrow(e.source, f"<{e.name}>", "proven", e.versions, e.line, e.condition)
            for path in e.candidates:
                yield Arrow(e.source, path, "possible", e.versions, e.line, e.condition)
        for c in self.conditional or ():
            for target in (c.target or f"<{c.name}>", *c.candidates):
                yield Arrow(c.source, target, "conditional", c.versions, c.line, c.condition)

    def __repr__(self) -> str:
        names = ", ".join(version.name for version in self.versions)
        return f"<Graph of {names}: {len(self.files)} files, {len(self.includes)} includes>"


# Release 0.1 wrote no codes. These are its sentences' first words, the gravest first.
_REASONS_OF_0_1 = {
    "source-only: ": Reason.SOURCE_ONLY,
    "no page of its own: ": Reason.NO_OWN_PAGE,
    "fetch failed: ": Reason.FETCH_FAILED,
    "no graph: it includes nothing": Reason.NO_GRAPH,
    "no graph and no include list: ": Reason.NO_GRAPH_NO_LIST,
    "no graph: its own map": Reason.MAP_NOT_GIVEN,
    "maps that show it contradict": Reason.DISPUTED,
    "the maps allow includes": Reason.UNPROVEN,
    "an unlinked include may": Reason.UNLINKED,
}


class _LaterKeys(msgspec.Struct):
    """A key that release 0.1 did not write."""

    externals_so_far: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)


def _migrate_from_0_1(graph: Graph) -> Graph:
    """Work out what a graph of release 0.1 does not say: it has no quotes or brackets to go by."""
    paths = ListedPaths(file.path for file in graph.files)
    kinds = ExternalKinds(paths, None)

    def classified(external: External) -> External:
        kind = kinds.kind_of(Spelling(external.name, is_quoted=False), external.source)
        if kind != "standard" and len(candidates := paths.ending_in(external.name)) > 1:
            return replace(external, kind="ambiguous", candidates=candidates)
        return replace(external, kind=kind)

    def completed(file: File) -> File:
        codes = (code for words, code in _REASONS_OF_0_1.items() if words in (file.reason or ""))
        return replace(
            file,
            reason_code=None if file.status == "known" else next(codes, Reason.OTHER).value,
            unread_externals=graph.externals is None or file.status == "unknown",
        )

    return replace(
        graph,
        files=tuple(map(completed, graph.files)),
        externals=graph.externals and tuple(map(classified, graph.externals)),
    )
