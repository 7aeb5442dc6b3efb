"""The result of comparing two versions. Its fields are the keys of the JSON of `diff`."""

from typing import Literal

import msgspec

from crawler.analysis.compare.breaks import Breaks, NameCause, Successor
from crawler.analysis.compare.contrast import Pair
from crawler.analysis.compare.effects import Effect
from crawler.analysis.compare.matching import Prefixes
from crawler.model.graph import Conditional

Change = Literal[
    "file_added",
    "file_removed",
    "include_added",
    "include_removed",
    "conditional_added",
    "conditional_removed",
    "external_added",
    "external_removed",
    "no_longer_brings_in",
    "newly_brings_in",
    "header_deprecated",
    "name_lost",
    "declaration",
]
"""The kinds of change that can be dated to a release."""


class FirstRelease(msgspec.Struct, frozen=True):
    """The earliest compared version from which a change holds in every later one."""

    change: Change
    subject: tuple[str, ...]
    """What changed: a file, a name, both ends of an include, or a declaration's name and text."""
    version: str


class CodeEdit(msgspec.Struct, frozen=True):
    """Some statements of the old header, and the statements that replace them in the new one."""

    scope: str
    """The class or namespace around the statements, such as `franka::Robot`."""
    line: int | None
    """The line in the new header or, for a deletion, in the old one. None if it is not known."""
    old: tuple[str, ...]
    new: tuple[str, ...]


class CodeDiff(msgspec.Struct, frozen=True):
    """One header's changed code, without comments and changes of layout."""

    file: str
    diff: str
    """A unified diff in which each statement is one line. It is for reading, not for `patch`."""
    edits: tuple[CodeEdit, ...]

    @property
    def has_lost_lines(self) -> bool:
        return any(edit.old for edit in self.edits)


class Diff(msgspec.Struct, frozen=True, kw_only=True):
    """What changed from `old` to `new`, and what cannot be told."""

    old: str
    new: str
    files_added: tuple[str, ...]
    files_removed: tuple[str, ...]
    files_moved: tuple[Pair, ...]
    """Removed files, each with the added one that seems to replace it. Sites record no moves."""
    includes_added: tuple[Pair, ...]
    includes_removed: tuple[Pair, ...]
    externals_added: tuple[str, ...] | None
    """The spellings of new external headers. None unless both versions' externals were read."""
    externals_removed: tuple[str, ...] | None
    no_longer_brings_in: tuple[Effect, ...]
    """Each removed include, with the headers that reach less because of it."""
    newly_brings_in: tuple[Effect, ...]
    """Each added include, with the headers that reach more because of it."""
    undetermined: tuple[Pair, ...]
    """Includes that one version proves, and the other neither proves nor rules out."""
    undetermined_headers: tuple[str, ...]
    """Headers that may or may not bring in the same files in both versions."""
    unsettled: tuple[str, ...]
    """Files whose includes either version leaves unsettled, so that changes may be missed."""
    warnings: tuple[str, ...]
    titles: Pair | None = None
    """What headings call the two versions."""
    breaks: Breaks = Breaks((), (), names_compared=False)
    conditional_added: tuple[Conditional, ...] = ()
    conditional_removed: tuple[Conditional, ...] = ()
    undetermined_files: tuple[str, ...] = ()
    """Files that one site lists, and that the other may only leave out."""
    undetermined_externals: tuple[str, ...] = ()
    """External headers that one version includes, and that the other cannot rule out."""
    may_no_longer_bring_in: tuple[Effect, ...] = ()
    """As `no_longer_brings_in`, but an unlisted header or unsettled file may make up for it."""
    may_newly_bring_in: tuple[Effect, ...] = ()
    between: tuple[str, ...] = ()
    """The versions in between that `releases` is drawn from."""
    releases: tuple[FirstRelease, ...] = ()
    unlisted: tuple[str, ...] = ()
    """The spellings of the unlisted headers that the `undetermined_headers` reach."""
    public_headers_added: tuple[str, ...] = ()
    """The files in `files_added` that users are meant to include."""
    causes: tuple[NameCause, ...] = ()
    """For each of `breaks.names`: the edit that took the name away, and the header to include."""
    successors: tuple[Successor, ...] = ()
    """What to include in place of the public headers among `breaks.headers`."""
    generators: tuple[str | None, str | None] | None = None
    """The two sites' versions of Doxygen, if they differ."""
    prefixes: tuple[Prefixes, ...] = ()
    """The leading folders that the two sites write differently. All paths use the newer ones."""
    inline_namespaces_gone: tuple[str, ...] = ()
    """Removed inline namespaces such as `lib::v1`, which break users' forward declarations."""
    code: tuple[CodeDiff, ...] | None = None
    """The public headers whose code changed, those that lost lines first. None if not asked for."""
    code_unread: tuple[str, ...] = ()
    """Public headers that are missing from `code`, or whose declarations could not be read."""

    @property
    def has_changes(self) -> bool:
        """Whether anything has surely changed."""
        return any(
            (
                self.files_added,
                self.files_removed,
                self.includes_added,
                self.includes_removed,
                self.conditional_added,
                self.conditional_removed,
                self.externals_added,
                self.externals_removed,
                self.no_longer_brings_in,
                self.newly_brings_in,
                self.code,
                self.breaks.declarations,
                *(found.kind == "deprecated" for found in self.breaks.headers),
                *(found.verdict == "breaks" for found in self.breaks.names),
            )
        )

    @property
    def has_doubts(self) -> bool:
        """Whether a change may have been missed, because a version does not show enough."""
        return any(
            (
                self.unsettled,
                self.undetermined,
                self.undetermined_headers,
                self.undetermined_files,
                self.undetermined_externals,
                self.code_unread,
                *(found.verdict == "cannot_tell" for found in self.breaks.names),
            )
        )
