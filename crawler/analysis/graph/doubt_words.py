"""Each doubt as a clause, for the places that show one."""

from crawler.analysis.graph.doubts import Doubt, DoubtKind

_CLAUSES: dict[DoubtKind, str] = {
    "unsettled": "the includes of {place} are unsettled",
    "unread": "the external includes of {place} were not read",
    "unlisted": "{place} includes {name}, which the site does not list",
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
    "included_if": "you include {place} only under an #if",
    "compiled_if": "it is compiled only if {condition}",
    "file_included_if": "the file is included only under an #if",
    "unknown_flag": "the command has {name}, which we do not follow",
    "not_found": "{name} was not found, and may bring it in",
    "not_on_site": "{name} is not on the site, so it was not checked",
    "not_parsed": "the name may be your own, by code that we could not fully parse",
    "never_expanded": "it stands in a macro that these files never expand",
    "macro_argument": "it is an argument of {name}, which may drop or declare it",
    "using_if": "the using-directive that leads to it may not be in force",
    "adl": "the call may find it through the type of an argument",
    "other_name": "the code may mean {name}",
    "inherited": "the code may mean a member of a base class",
    "forward_may_do": "a forward declaration may do here",
    "template": "it stands in a template, so it fails only if that is instantiated",
    "silent_branch": "the #if may now take another branch, silently",
    "implicit_use": "code uses it without naming it, so only a compiler can tell",
    "implementation": "another header may include it, but none has to",
    "include_path": "it is still found if its new folder is on your include path",
    "generated": "that matters unless the include means a file that your build generates",
    "warning": "that fails a build only under -Werror",
    "note": "that is only a note, and fails no build",
}


def describe(doubt: Doubt) -> str:
    return _CLAUSES[doubt.kind].format(
        place=f"{doubt.file}:{doubt.line}" if doubt.line else doubt.file,
        name=doubt.name,
        condition=doubt.condition,
        candidates=" or ".join(doubt.candidates) or "one of several files",
    )
