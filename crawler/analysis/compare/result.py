"""What a comparison of two versions gives."""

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


class FirstRelease(msgspec.Struct, frozen=True):
    """The first of the compared versions from which on a change holds."""

    change: Change
    subject: tuple[str, ...]
    """A file or a name, both ends of an include, or a declaration's name and old text."""
    version: str


class CodeEdit(msgspec.Struct, frozen=True):
    """Some statements that a header had, and those that it has in their place."""

    scope: str
    """The class or namespace around them, such as `franka::Robot`."""
    line: int | None
    """In the new header or, if nothing takes their place, in the old. None if it is not known."""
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
    """None unless the external includes of both versions were read."""
    externals_removed: tuple[str, ...] | None
    no_longer_brings_in: tuple[Effect, ...]
    newly_brings_in: tuple[Effect, ...]
    undetermined: tuple[Pair, ...]
    """Includes that one version proves, and the other neither proves nor rules out."""
    undetermined_headers: tuple[str, ...]
    """Headers of which it cannot be told whether they bring in the same files."""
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
    may_no_longer_bring_in: tuple[Effect, ...] = ()
    """As `no_longer_brings_in`, but an unlisted header or unsettled file may make up for it."""
    may_newly_bring_in: tuple[Effect, ...] = ()
    between: tuple[str, ...] = ()
    """The versions in between that `releases` is drawn from."""
    releases: tuple[FirstRelease, ...] = ()
    unlisted: tuple[str, ...] = ()
    """As spelled: the headers that are not on the site, and leave a header's reach undetermined."""
    public_headers_added: tuple[str, ...] = ()
    """Those of `files_added` that users are meant to include."""
    causes: tuple[NameCause, ...] = ()
    """For each of `breaks.names`: the edit that took it away, and the header to include now."""
    successors: tuple[Successor, ...] = ()
    """What to include in place of the public headers among `breaks.headers`."""
    generators: tuple[str | None, str | None] | None = None
    """The two sites' versions of Doxygen, if they differ."""
    prefixes: tuple[Prefixes, ...] = ()
    """Leading folders that the two sites write differently. Paths have the newer ones."""
    inline_namespaces_gone: tuple[str, ...] = ()
    """Such as `lib::v1`, whose loss breaks a user's forward declarations."""
    code: tuple[CodeDiff, ...] | None = None
    """The public headers whose code changed, those that lost lines first. None if not asked for."""
    code_unread: tuple[str, ...] = ()
    """Public headers that are missing from `code`, or whose declarations could not be read."""

    @property
    def has_changes(self) -> bool:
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
                *(each.kind == "deprecated" for each in self.breaks.headers),
                *(each.verdict == "breaks" for each in self.breaks.names),
            )
        )

    @property
    def has_doubts(self) -> bool:
        return any(
            (
                self.unsettled,
                self.undetermined,
                self.undetermined_headers,
                self.undetermined_files,
                self.undetermined_externals,
                self.code_unread,
                *(each.verdict == "cannot_tell" for each in self.breaks.names),
            )
        )
