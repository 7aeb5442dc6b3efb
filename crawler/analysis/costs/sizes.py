"""The lengths of files, and which of them are compiled."""

from crawler.analysis.costs.tally import Tally
from crawler.analysis.graph.index import Index
from crawler.analysis.graph.walks import bit_set
from crawler.model.paths import is_source_file


class Sizes:
    """Adds up lines over bit sets of files. A file whose listing was not read counts as 0."""

    def __init__(self, index: Index) -> None:
        self.lengths = [file.lines or 0 for file in index.graph.files]
        self.unmeasured = bit_set(n for n, f in enumerate(index.graph.files) if f.lines is None)
        self.any_known = self.unmeasured.bit_count() < len(self.lengths)
        self._tally = Tally.of(self.lengths)

    def lines(self, files: int) -> int:
        return self._tally.within(files).total()


def sources_of(index: Index, left_out: frozenset[int] = frozenset()) -> list[int]:
    """The files that get compiled; in a header-only library, those that nothing includes."""
    files = [file for file in range(len(index.paths)) if file not in left_out]
    compiled = [file for file in files if is_source_file(index.paths[file])]
    return compiled or [file for file in files if left_out.issuperset(index.includers[file])]
