"""The include graph and its records, in the form in which they are written to JSON.

The records come first, then `Graph`, and last the migration of JSON that release 0.1 wrote. Field
names and their order are a published format. A record's `versions` names the versions of the site
for which the record holds.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from crawler.errors import ParseError
from crawler.model.external_headers import ExternalKind as ExternalKind
from crawler.model.external_headers import ExternalKinds, Spelling
from crawler.model.paths import (
    ListedPaths,
    has_c_extension,
    is_c_family,
    language_with_hidden_imports,
)
from crawler.model.reasons import BOUNDED_REASONS, UNCLEAR_LISTING, Reason

if TYPE_CHECKING:
    import networkx

Status = Literal["known", "partial", "unknown"]
"""Whether a file's direct includes are all known, partly in doubt, or shown by nothing read."""
Certainty = Literal["proven", "possible"]
"""`possible` means that the evidence allows an include but does not prove it."""
ArrowKind = Certainty | Literal["conditional"]


SOURCES = "sources"
"""The `generator` of a version that was read from a folder of sources, or from a Git commit."""
EXHALE = "Exhale"
"""The `generator` of a Sphinx site with Exhale's listings, which lack the files' line numbers."""

_SUREST_KIND_FIRST = ("proven", "conditional", "possible")
_JSON_KEYS = {"source": "from", "target": "to"}
"""`from` is a keyword in Python, so these fields have other names in JSON."""

# Release 0.1 wrote no `reason_code`. These are the first words of its reasons, most severe first.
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


class Version(msgspec.Struct, frozen=True):
    """One release or build of a site."""

    name: str
    """The version's folder below the base URL, or its Git revision."""
    project_number: str | None
    """Doxygen's `PROJECT_NUMBER`, which tells which release a folder such as `latest` holds."""
    generator: str | None
    """`Doxygen` with its version, `EXHALE` or `SOURCES`."""
    complete: bool
    """Whether every resource that the version needs was fetched. Files may still be unsettled."""
    project_name: str | None = None
    unread: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    """For sources only: the submodules, links and templates that may hold or become more files."""

    @property
    def is_from_sources(self) -> bool:
        return self.generator == SOURCES

    @property
    def has_line_numbers(self) -> bool:
        """Whether a line of a listing has the same number as in the real file."""
        return self.generator != EXHALE

    def real_line(self, line: int) -> int | None:
        """Return a listing's line number for display, or None if it may differ from the file's."""
        return line if self.has_line_numbers else None

    def may_have_unread(self, path: str) -> bool:
        """Whether `path` may lie in an `unread` folder, or be generated from an `unread` file."""
        folders, names = _unread_folders_and_names(self.unread or ())
        return path.rpartition("/")[2] in names or path.startswith(folders)


class File(msgspec.Struct, frozen=True, omit_defaults=True):
    """A file in the site's file list. Its path is its identity."""

    path: str
    versions: tuple[str, ...]
    url: str | None
    status: Status
    reason: str | None = None
    """Why the file's includes are unsettled, in words. None if `status` is `known`."""
    notes: tuple[str, ...] = ()
    reason_code: str | None = None
    """The value of a `Reason`. It is a plain string, so that a later release's graph can be read.
    """
    lines: int | None = None
    """The file's length, if its listing was read and is not `unnumbered`."""
    unread_externals: bool = False
    """Whether the file may have external includes that the graph does not name."""
    unnumbered: bool = False
    """Whether the file's listing was read, but shows neither its length nor its line numbers."""

    @property
    def has_listing(self) -> bool:
        """Whether the file's text was read."""
        return self.lines is not None or self.unnumbered

    @property
    def may_include_anything(self) -> bool:
        """Whether the file may have includes that are not even among its `possible` ones."""
        return self.status == "unknown" or (
            self.status == "partial" and self.reason_code not in (None, *BOUNDED_REASONS)
        )

    @property
    def lacks_listing(self) -> bool:
        """Whether this is a C or C++ file known only in the `#if` branches that Doxygen took."""
        return not self.has_listing and is_c_family(self.path)

    def may_include(self, path: str) -> bool:
        """Whether the file may include `path` although the graph has no record of that.

        A file in another language, such as Python, can import only files in that language.
        """
        if self.reason_code == Reason.OTHER_LANGUAGE:
            return language_with_hidden_imports(path) == language_with_hidden_imports(self.path)
        return self.may_include_anything


class Include(msgspec.Struct, frozen=True, omit_defaults=True, rename=_JSON_KEYS):
    """A direct `#include` of `target` in `source`."""

    source: str
    target: str
    certainty: Certainty
    evidence: tuple[str, ...]
    """What shows the include: any of `map`, `page`, `listing` and `source`."""
    versions: tuple[str, ...]
    line: int | None = None
    condition: str | None = None
    """The condition of the enclosing `#if` branch, which Doxygen took. Only a listing shows it."""


class Conditional(msgspec.Struct, frozen=True, omit_defaults=True, rename=_JSON_KEYS):
    """An include under an `#if` branch that Doxygen did not take, or is not known to have taken."""

    source: str
    target: str | None
    """The included file's path, or None for an external header."""
    name: str
    """The header as it is spelled in `source`."""
    line: int | None
    condition: str
    versions: tuple[str, ...]
    kind: ExternalKind | None = None
    """Set only for an external header. So are `candidates` and `quoted`; see `External`."""
    candidates: tuple[str, ...] = ()
    quoted: bool = False


class Reach(msgspec.Struct, frozen=True, rename=_JSON_KEYS):
    """A map shows that `source` reaches `target`, but no chain of proven includes explains it."""

    source: str
    target: str
    versions: tuple[str, ...]


class External(msgspec.Struct, frozen=True, omit_defaults=True, rename=_JSON_KEYS):
    """An include that leads to no listed file. `name` is its spelling in `source`."""

    source: str
    name: str
    versions: tuple[str, ...]
    kind: ExternalKind | None = None
    candidates: tuple[str, ...] = ()
    """The listed files that an ambiguous spelling fits."""
    line: int | None = None
    condition: str | None = None
    """The condition of the enclosing `#if` branch, which Doxygen took. Only a listing shows it."""
    quoted: bool = False
    """Whether this is an unlisted header that is included in quotes."""


class Arrow(NamedTuple):
    """An include of any kind, as exports draw it. An external target is in angle brackets."""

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
    """The external includes, or None unless every file's page or listing was read."""
    externals_so_far: tuple[External, ...] = ()
    """While `externals` is None: the external includes of the files that were read."""
    conditional: tuple[Conditional, ...] | None = None
    """The conditional includes, or None if no listing was read."""

    @property
    def named_externals(self) -> tuple[External, ...]:
        """All external includes that the graph names, whether or not there may be more."""
        return self.externals_so_far if self.externals is None else self.externals

    @property
    def complete(self) -> bool:
        """Whether every resource of every version was fetched."""
        return all(version.complete for version in self.versions)

    @property
    def proven_includes(self) -> list[Include]:
        return [include for include in self.includes if include.certainty == "proven"]

    @property
    def unclear_listings(self) -> dict[str, str]:
        """For each path whose code cannot be recovered from its listing, the note that says why."""
        return {
            file.path: note
            for file in self.files
            for note in file.notes
            if note.startswith(UNCLEAR_LISTING)
        }

    def to_json(self) -> bytes:
        """Return the graph as JSON, one record a line, so that line-based diffs read well."""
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
        """Read a graph that this or an earlier release wrote. Raises `ParseError`."""
        try:
            graph = msgspec.json.decode(content, type=cls)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ParseError(f"not a doxycrawl graph: {error}") from error
        if missing := _mentioned_paths(graph) - {file.path for file in graph.files}:
            raise ParseError(f"not a doxycrawl graph: {min(missing)} is not among its files")
        is_from_0_1 = not msgspec.json.decode(content, type=_FormatProbe).externals_so_far
        return _migrate_from_0_1(graph) if is_from_0_1 else graph

    def to_networkx(self, *, possible: bool = False) -> "networkx.DiGraph[str]":
        """Return a NetworkX graph with the files as nodes and the proven includes as edges.

        With `possible`, the possible and conditional includes are edges too, as in `export`.
        """
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        for file in self.files:
            graph.add_node(file.path, status=file.status, url=file.url or "", lines=file.lines)
        for arrow in sorted(self.arrows(), key=lambda arrow: _SUREST_KIND_FIRST.index(arrow.kind)):
            is_wanted = arrow.target in graph and (possible or arrow.kind == "proven")
            if is_wanted and not graph.has_edge(arrow.source, arrow.target):
                facts = {"certainty": arrow.kind, "line": arrow.line, "condition": arrow.condition}
                graph.add_edge(arrow.source, arrow.target, **facts)
        return graph

    def arrows(self) -> Iterator[Arrow]:
        """Yield every include. An ambiguous one also has an arrow to each file that it fits."""

        def arrow(record: Include | External | Conditional, target: str, kind: ArrowKind) -> Arrow:
            return Arrow(
                record.source, target, kind, record.versions, record.line, record.condition
            )

        for include in self.includes:
            yield arrow(include, include.target, include.certainty)
        for external in self.named_externals:
            yield arrow(external, f"<{external.name}>", "proven")
            for path in external.candidates:
                yield arrow(external, path, "possible")
        for conditional in self.conditional or ():
            yield arrow(conditional, conditional.target or f"<{conditional.name}>", "conditional")
            for path in conditional.candidates:
                yield arrow(conditional, path, "conditional")

    def __repr__(self) -> str:
        names = ", ".join(version.name for version in self.versions)
        return f"<Graph of {names}: {len(self.files)} files, {len(self.includes)} includes>"


@lru_cache(8)
def _unread_folders_and_names(unread: tuple[str, ...]) -> tuple[tuple[str, ...], set[str]]:
    """Return the folder prefixes and the file names that the `unread` paths may stand for.

    Each name is also given without its last extension, since `config.h.in` becomes `config.h`.
    """
    names = {path.rpartition("/")[2] for path in unread}
    folders = tuple(f"{path}/" for path in unread if not has_c_extension(path))
    return folders, names | {name.rpartition(".")[0] for name in names}


def _mentioned_paths(graph: Graph) -> set[str]:
    """Return every path to which a record of the graph refers."""
    conditional = graph.conditional or ()
    pairs: tuple[Include | Reach, ...] = (*graph.includes, *graph.reaches)
    spelled: tuple[External | Conditional, ...] = (*graph.named_externals, *conditional)
    paths = {pair.source for pair in pairs} | {pair.target for pair in pairs}
    paths |= {path for record in spelled for path in (record.source, *record.candidates)}
    paths |= {record.target for record in conditional if record.target is not None}
    return paths


class _FormatProbe(msgspec.Struct):
    """A key that every release but 0.1 writes. Its raw text is empty if the JSON lacks the key."""

    externals_so_far: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)


def _migrate_from_0_1(graph: Graph) -> Graph:
    """Fill in the fields that release 0.1 did not write.

    That release did not record quotes, so each external header is classified as if it were in angle
    brackets.
    """
    paths = ListedPaths(file.path for file in graph.files)
    kinds = ExternalKinds(paths, None)

    def classified(external: External) -> External:
        kind = kinds.kind_of(Spelling(external.name, is_quoted=False), external.source)
        if kind != "standard" and len(candidates := paths.ending_in(external.name)) > 1:
            return replace(external, kind="ambiguous", candidates=candidates)
        return replace(external, kind=kind)

    def with_reason_code(file: File) -> File:
        codes = (code for words, code in _REASONS_OF_0_1.items() if words in (file.reason or ""))
        return replace(
            file,
            reason_code=None if file.status == "known" else next(codes, Reason.OTHER).value,
            unread_externals=graph.externals is None or file.status == "unknown",
        )

    return replace(
        graph,
        files=tuple(map(with_reason_code, graph.files)),
        externals=graph.externals and tuple(map(classified, graph.externals)),
    )
