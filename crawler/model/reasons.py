"""Why a file's includes are unsettled, or a resource is missing."""

from enum import StrEnum

import msgspec


class Reason(StrEnum):
    """Why a file's includes are unsettled: the values of `File.reason_code`."""

    SOURCE_ONLY = "source_only"
    NO_OWN_PAGE = "no_own_page"
    FETCH_FAILED = "fetch_failed"
    NO_GRAPH = "no_graph"
    NO_GRAPH_NO_LIST = "no_graph_no_list"
    MAP_NOT_GIVEN = "map_not_given"
    UNPROVEN = "unproven"
    DISPUTED = "disputed"
    UNLINKED = "unlinked"
    UNCHECKED = "unchecked"
    LISTING_DIFFERS = "listing_differs"
    LISTING_UNCLEAR = "listing_unclear"
    COMPUTED = "computed"
    MODULES = "modules"
    OTHER_LANGUAGE = "other_language"
    OTHER = "other"

    @property
    def words(self) -> str:
        """The reason as a phrase for `File.reason`. Unlike the code, the phrase may change."""
        return _WORDS[self]


_WORDS = {
    Reason.SOURCE_ONLY: "source-only: the site has no page or graph for it",
    Reason.NO_OWN_PAGE: (
        "no page of its own: Doxygen wrote one for it and a name that differs only in case"
    ),
    Reason.FETCH_FAILED: "fetch failed: its map, page or text could not be had",
    Reason.NO_GRAPH: "no graph: it includes nothing, or too much to draw; its page was not read",
    Reason.NO_GRAPH_NO_LIST: (
        "no graph and no include list: it includes nothing, or too much to draw"
    ),
    Reason.MAP_NOT_GIVEN: "no graph: its own map is not among those given",
    Reason.UNPROVEN: "the maps allow includes that they do not prove",
    Reason.DISPUTED: "maps that show it contradict each other or the pages",
    Reason.UNLINKED: "an unlinked include may name a listed file, or another of that name",
    Reason.UNCHECKED: "its maps may be stale or misleading, and no page could be had to check them",
    Reason.LISTING_DIFFERS: "its listing and its page differ about an include",
    Reason.LISTING_UNCLEAR: "its listing does not show its code for sure",
    Reason.COMPUTED: "it includes a header that a macro names",
    Reason.MODULES: "the site does not show which files its module imports name",
    Reason.OTHER_LANGUAGE: "it is not C or C++, and Doxygen does not show its language's imports",
    Reason.OTHER: "the graph does not say why",
}

UNCLEAR_LISTING = "its listing is unclear"
"""The start of the note that says where and why a file's code cannot be recovered."""

BOUNDED_REASONS = frozenset({Reason.UNPROVEN, Reason.UNLINKED, Reason.LISTING_DIFFERS})
"""The reasons under which an unsettled file includes nothing beyond its `possible` includes."""


class Failure(msgspec.Struct, frozen=True):
    """A resource that could not be fetched. Its name is relative to its build's folder."""

    resource: str
    cause: str
