"""The graph that rules are checked against, with the work that the checkers share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from crawler.analysis.costs.savings import Sizes
from crawler.analysis.graph.doubts import Gap
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.selection import PathMatcher, compile_glob, normal_pattern
from crawler.analysis.graph.typed_paths import bracketed, folders_of, unbracketed
from crawler.analysis.graph.walks import bit_set, closures, members_of
from crawler.analysis.rules.kinds import Patterns
from crawler.errors import UsageError
from crawler.model.external_headers import STANDARD_HEADERS
from crawler.model.graph import Graph
from crawler.model.paths import is_c_or_cpp


class _Glob(NamedTuple):
    pattern: str
    adds: bool
    """False for a pattern that was written with `!`, and so takes its matches out."""


@dataclass(frozen=True)
class NodeSet:
    """The files and external headers that a rule's patterns match."""

    nodes: int
    """The bit set of the matching nodes."""
    has_externals: bool
    """Whether a pattern asks for external headers, even if the graph names none that fits."""
    glob_lists: tuple[tuple[_Glob, ...], ...]
    """The patterns over paths, in one list for each set that was joined into this one."""

    def __or__(self, other: "NodeSet") -> "NodeSet":
        has_externals = self.has_externals or other.has_externals
        return NodeSet(self.nodes | other.nodes, has_externals, self.glob_lists + other.glob_lists)

    def would_match(self, path: str) -> bool:
        """Whether a file at `path` would be in the set, if it were listed."""
        for globs in self.glob_lists:
            # Within one list, the last pattern that matches decides.
            last = next((g for g in reversed(globs) if compile_glob(g.pattern)(path)), None)
            if last and last.adds:
                return True
        return False


class Subject:
    """The version that is being checked. Sets of its nodes are bit sets."""

    def __init__(self, graph: Graph) -> None:
        self.index = Index(graph)
        self._files = PathMatcher(self.index.paths)
        external_names = self.index.nodes[len(self.index.paths) :]
        self._externals = PathMatcher([unbracketed(name) for name in external_names])

    @cached_property
    def hinted_reach(self) -> list[int]:
        """For each node, what it reaches if every include that the site hints at is there."""
        index = self.index
        if index.hinted_edges == index.edges:
            return index.node_reach
        return closures(index.hinted_edges)

    def reach_through(self, gap: Gap) -> int:
        """Return the known nodes that the includes hidden by `gap` could bring in."""
        targets = list(gap.targets)
        if gap.doubt.kind == "unsettled":
            targets += self.index.shown_to_reach.get(gap.source, ())
        bits = 0
        for target in targets:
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
        """Return the nodes that `patterns` match. `rule` names the rule in errors.

        A pattern that matches no file is an error, so that a rename cannot switch a rule off. It is
        enough if it matches in `also`, another version. `externals` allows `<...>` patterns.
        """
        nodes, has_externals, globs = 0, False, []
        pattern_list = [patterns] if isinstance(patterns, str) else patterns
        for typed in pattern_list:
            pattern, adds = typed.removeprefix("!"), not typed.startswith("!")
            if pattern.startswith("<") and pattern.endswith(">"):
                if not externals:
                    raise UsageError(
                        f"Rule {rule!r}: {typed} is an external header, whose own includes are "
                        "not on the site. Name it in `to`, or in a layer."
                    )
                matched = self._matching_externals(rule, normal_pattern(unbracketed(pattern)))
                has_externals |= adds
            else:
                matched = self._matching_files(rule, typed, also)
                globs.append(_Glob(normal_pattern(pattern), adds))
            if adds:
                nodes |= matched
            else:
                nodes &= ~matched
        if not (nodes or has_externals or also):
            raise UsageError(
                f"Rule {rule!r}: {patterns!r} leaves no file. Start with what to keep."
            )
        return NodeSet(nodes, has_externals, (tuple(globs),))

    def other_languages(self, *selections: NodeSet) -> int:
        """Return the files in `selections` that a rule ignores because they are not C or C++.

        A rule that matches any C or C++ file is about those. A Python script that its patterns also
        match neither breaks it nor leaves it in doubt. A rule that matches only files in other
        languages is about those, and ignores nothing.
        """
        paths = self.index.paths
        files = {n for chosen in selections for n in members_of(chosen.nodes) if n < len(paths)}
        others = {file for file in files if not is_c_or_cpp(paths[file])}
        return 0 if others == files else bit_set(others)

    def _matching_files(self, rule: str, typed: str, also: "Subject | None") -> int:
        """Return the listed files that the pattern `typed` matches, or raise `UsageError`."""
        pattern = normal_pattern(typed.removeprefix("!"))
        matched = self._files.numbers(pattern)
        if matched or (also and also._files.numbers(pattern)):
            return bit_set(matched)
        is_external = bracketed(pattern) in self.index.kinds or pattern in STANDARD_HEADERS
        hint = f" Did you mean <{pattern}>?" if is_external else self._files.hint(pattern)
        raise UsageError(
            f"Rule {rule!r}: the pattern {typed!r} matches no file of {self.index.title}.{hint}"
        )

    def _matching_externals(self, rule: str, pattern: str) -> int:
        """Return the external headers that `pattern` matches.

        It may match none, since that is what a rule against a header wants. But it is an error to
        put the name of a listed file in angle brackets.
        """
        matched = self._externals.numbers(pattern)
        if not matched and pattern not in STANDARD_HEADERS and "*" not in pattern:
            listed = self._files.numbers(f"**/{pattern}")
            if listed:
                raise UsageError(
                    f"Rule {rule!r}: <{pattern}> is not external. "
                    f"Give its whole path: {self.index.paths[listed[0]]}."
                )
        return bit_set(matched) << len(self.index.paths)

    def may_be_among(self, gap: Gap, selection: NodeSet) -> bool:
        """Whether `gap` is an include of an unlisted header that could lie in `selection`."""
        if not (gap.is_open and gap.doubt.name):
            return False
        spelling = unbracketed(gap.doubt.name).rpartition("../")[2]
        top = spelling.partition("/")[0]
        # "lib/x.hpp" lies beside the listed files of a folder "lib", if there is one.
        roots = [folder for folder in self._folders if f"{folder}{top}/" in self._folders]
        return any(selection.would_match(folder + spelling) for folder in roots or self._folders)

    @cached_property
    def _folders(self) -> set[str]:
        """Every folder, with a trailing slash and no leading one, and "" for the top."""
        paths = [path.lstrip("/") for path in self.index.paths]
        return {""} | {f"{folder}/" for folder in folders_of(paths)}
