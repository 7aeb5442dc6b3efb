"""Tells which tool other than Doxygen has made a page."""

from selectolax.lexbor import LexborHTMLParser

from crawler.model.graph import EXHALE
from crawler.text import printable

SPHINX = "Sphinx"

_MARKS = {
    "m.css": (
        "link[href*='documentation.compiled.css'], link[href*='m-documentation.css'], "
        "link[href*='+doxygen.compiled.css'], .m-doc, .m-dox, .m-doc-search-icon, "
        "footer a[href*='mcss.mosra.cz']"
    ),
    EXHALE: (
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
    """A tool that renders Doxygen's XML itself, and so has none of its file lists or maps.

    Doxygen's own pages may link to such docs, or document such a tool.
    """
    if tree.css_first("meta[name=generator i][content^=doxygen i], #titlearea"):
        return None
    return next((name for name, marks in _MARKS.items() if tree.css_first(marks)), None)


def generator_named_by(tree: LexborHTMLParser) -> str | None:
    """Any tool that a page names as its maker. Doxygen's output may still lie below such a page."""
    if tree.css_first("script[src*='documentation_options.js'], script[src*='doctools.js']"):
        return SPHINX  # Its pages name Docutils, if anything.
    meta = tree.css_first("meta[name=generator i]")
    said = " ".join((meta.attributes.get("content") or "").split()) if meta else ""
    return printable(said.partition(",")[0][:60]) or None
