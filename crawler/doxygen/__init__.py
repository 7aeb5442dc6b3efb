"""Parsers for everything that a documentation site serves: bytes in, frozen values out, no I/O.

- The list of a build's files: `filelist` reads `files.html`, and `list_parts` assembles a list
  from other resources where that page is missing or incomplete.
- A file's include graphs and documentation: `maps` and `page`.
- A file's text: `texts` picks the parser. Doxygen's listings are read by `listing`, with
  `listing_markup` and `listing_repair`; Sphinx's by `exhale`; plain source files by `sources`.
- The pages that lead to a site's versions: `landing`.
- Shared by the parsers: `markup` (HTML), `links` (hrefs) and `stems` (Doxygen's file names).

A "build" is the output of one run of Doxygen, which is one version of a site.
"""
