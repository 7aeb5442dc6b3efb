"""One version's crawl, from its file list to its stored graph."""
