"""Each doubt as a clause, for the places that show one."""

from crawler.analysis.graph.doubts import Doubt, DoubtKind

_CLAUSES: dict[DoubtKind, str] = {
    "unsettled": "the includes of {place} are unsettled",
    "unread": "the external includes of {place} were not read",
    "unlisted": "{place} includes {name}, which is not listed",
    "ambiguous": "{place} includes {name}, which may be {candidates}",
    "conditional": "{place} includes {name} only if {condition}",
    "possible": "the site does not prove that {place} includes {name}",
    "no_listing": "the listing of {place} was not read",
    "unparsed": "{place} may declare it in a way that we cannot read",
    "elaborated": "{place} may forward-declare it",
    "declared_if": "{place} has it only if {condition}",
    "undefined": "{place} undefines it",
    "member": "{place} declares {name}, but members are not read",
    "foreign": "{place} includes {name}, which may declare it",
    "reserved": "the compiler itself may define a name like this",
    "specialised": "{place} defines it only for some template arguments",
}


def describe(doubt: Doubt) -> str:
    return _CLAUSES[doubt.kind].format(
        place=f"{doubt.file}:{doubt.line}" if doubt.line else doubt.file,
        name=doubt.name,
        condition=doubt.condition,
        candidates=" or ".join(doubt.candidates) or "one of several files",
    )
