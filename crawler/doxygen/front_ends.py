"""Tools that render Doxygen's XML themselves, and leave its include data out."""

from selectolax.lexbor import LexborHTMLParser

_MARKS = {
    "m.css": (
        "link[href*='documentation.compiled.css'], link[href*='m-documentation.css'], "
        "link[href*='+doxygen.compiled.css'], .m-doc, .m-dox, .m-doc-search-icon, "
        "footer a[href*='mcss.mosra.cz']"
    ),
    "Exhale": (
        "[id^=exhale-], a[href*='#exhale-'], a[href*='library_root'], "
        "a[href*='unabridged_orphan'], a[href*='program_listing_file_'], "
        "script[src*='collapsible-lists/'], #file-treeView"
    ),
    "MkDoxy": (
        "a[href*='mkdoxy' i], a[href*='class_member_functions'], "
        "a[href*='namespace_member_functions']"
    ),
}


def front_end_of(tree: LexborHTMLParser) -> str | None:
    """Doxygen's own pages may link to such docs, or document such a tool."""
    if tree.css_first("meta[name=generator i][content^=doxygen i], #titlearea"):
        return None
    return next((name for name, marks in _MARKS.items() if tree.css_first(marks)), None)
