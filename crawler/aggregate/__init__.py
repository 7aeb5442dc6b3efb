"""Builds the include graph from parsed maps, pages and listings, without I/O.

For one build, in order:

1. `evidence` collects what has been parsed, by file.
2. `solver` proves includes from the maps alone.
3. `resolver` decides each file's includes from that solution, the file's page and its listing.
   `spelling_resolver` tells it which file an `#include` means.
4. `fetch_plan` names the pages that are still worth reading, which starts another round.
5. `assemble` turns the result into a `Graph`.

`merge` combines the graphs of several versions, and `loose` handles maps without a file list.
"""
