"""The graph that rules are checked against, with the work that several rules share."""

from dataclasses import dataclass
from functools import cached_property

from crawler.analysis.costs.savings import Sizes
from crawler.analysis.graph.doubts import Gap
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.typed_paths import PathMatcher, matcher, normal_pattern
from crawler.analysis.graph.walks import bit_set, closures, members_of
from crawler.analysis.rules.kinds import Patterns
from crawler.errors import UsageError
from crawler.model.external_headers import STANDARD_HEADERS
from crawler.model.graph import Graph
from crawler.model.paths import is_c_or_cpp


@dataclass(frozen=True)
class NodeSet:
    """The files and external headers that a list of patterns matches."""

    nodes: int
    """A bit set."""
    has_externals: bool
    """A pattern asks for external headers, though the graph may name none that fits."""
    globs: tuple[tuple[tuple[str, bool], ...], ...]
    """For each list of patterns, those over paths, and whether each adds or takes out."""

    def __or__(self, other: "NodeSet") -> "NodeSet":
        has_externals = self.has_externals or other.has_externals
        return NodeSet(self.nodes | other.nodes, has_externals, self.globs + other.globs)

    def would_hold(self, path: str) -> bool:
        """Whether a path would be among them, were it listed."""
        return any(
            next((keeps for glob, keeps in reversed(globs) if matcher(glob)(path)), False)
            for globs in self.globs
        )


class Subject:
    """One version, as bit sets of nodes."""

    def __init__(self, graph: Graph) -> None:
        self.index = Index(graph)
        self._files = PathMatcher(self.index.paths)
        self._externals = PathMatcher([n[1:-1] for n in self.index.nodes[len(self.index.paths) :]])

    @cached_property
    def reach(self) -> list[int]:
        """Per node, itself and all that it is proven to reach."""
        return closures(self.index.edges)

    @cached_property
    def hinted_reach(self) -> list[int]:
        """The same, if every include that the site hints at is there."""
        index = self.index
        return self.reach if index.hinted_edges == index.edges else closures(index.hinted_edges)

    def beyond(self, gap: Gap) -> int:
        """All that the includes hidden by `gap` could bring in."""
        shown = (
            self.index.shown_to_reach.get(gap.source, ()) if gap.doubt.kind == "unsettled" else ()
        )
        bits = 0
        for target in (*gap.targets, *shown):
            bits |= self.hinted_reach[target]
        return bits

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(self.index)

    def select(
        self,
        rule: str,
        patterns: Patterns,
        *,
        externals: bool = False,
        also: "Subject | None" = None,
    ) -> NodeSet:
        """`externals` allows `<...>` patterns. One that matches only in `also` is no error."""
        nodes, has_externals, globs = 0, False, []
        for typed in [patterns] if isinstance(patterns, str) else patterns:
            pattern, keeps = typed.removeprefix("!"), not typed.startswith("!")
            if pattern.startswith("<") and pattern.endswith(">"):
                if not externals:
                    raise UsageError(
                        f"Rule {rule!r}: {typed} is an external header, whose own includes are "
                        "not on the site. Name it in `to`, or in a layer."
                    )
                matched = self._matching_externals(rule, normal_pattern(pattern[1:-1]))
                has_externals |= keeps
            else:
                matched = self._matching_files(rule, typed, also)
                globs.append((normal_pattern(pattern), keeps))
            nodes = nodes | matched if keeps else nodes & ~matched
        if not (nodes or has_externals or also):
            raise UsageError(
                f"Rule {rule!r}: {patterns!r} leaves no file. Start with what to keep."
            )
        return NodeSet(nodes, has_externals, (tuple(globs),))

    def left_out_of(self, *selections: NodeSet) -> int:
        """The files whose own includes are no concern of the rule that has these selections.

        A rule that names any C or C++ file is about those. A Python script that its patterns
        match too neither breaks it nor leaves it open.
        """
        paths = self.index.paths
        files = {n for each in selections for n in members_of(each.nodes) if n < len(paths)}
        others = {file for file in files if not is_c_or_cpp(paths[file])}
        return 0 if others == files else bit_set(others)

    def _matching_files(self, rule: str, typed: str, also: "Subject | None") -> int:
        pattern = normal_pattern(typed.removeprefix("!"))
        matched = self._files.numbers(pattern)
        if matched or (also and also._files.numbers(pattern)):
            return bit_set(matched)
        is_external = f"<{pattern}>" in self.index.kinds or pattern in STANDARD_HEADERS
        hint = f" Did you mean <{pattern}>?" if is_external else self._files.hint(pattern)
        raise UsageError(
            f"Rule {rule!r}: the pattern {typed!r} matches no file of {self.index.title}.{hint}"
        )

    def _matching_externals(self, rule: str, pattern: str) -> int:
        """No match is no error, as the rule forbids the header, unless it names a listed file."""
        matched = self._externals.numbers(pattern)
        if not matched and pattern not in STANDARD_HEADERS and "*" not in pattern:
            for file in self._files.numbers(f"**/{pattern}"):
                raise UsageError(
                    f"Rule {rule!r}: <{pattern}> is not external. "
                    f"Give its whole path: {self.index.paths[file]}."
                )
        return bit_set(matched) << len(self.index.paths)

    def may_be_among(self, gap: Gap, selection: NodeSet) -> bool:
        """Whether an unlisted header could be one of `selection`, wherever it may lie."""
        if not (gap.is_open and gap.doubt.name):
            return False
        spelling = gap.doubt.name[1:-1].rpartition("../")[2]
        top = spelling.partition("/")[0]
        # "lib/x.hpp" lies beside the listed files of a folder "lib", if there is one.
        homes = [folder for folder in self._folders if f"{folder}{top}/" in self._folders]
        return any(selection.would_hold(folder + spelling) for folder in homes or self._folders)

    @cached_property
    def _folders(self) -> set[str]:
        paths = [path.lstrip("/") for path in self.index.paths]
        return {""} | {p[: end + 1] for p in paths for end, char in enumerate(p) if char == "/"}
