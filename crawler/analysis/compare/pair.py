"""Two versions side by side: their names, and what became of each file."""

from collections.abc import Set
from functools import cached_property

from crawler.analysis.compare.align import align
from crawler.analysis.compare.contrast import Contrast
from crawler.analysis.compare.moves import Move, NamesPair, find_moves
from crawler.analysis.symbols.provides import Providers
from crawler.model.graph import Graph


class VersionPair:
    """`old` has its paths as `new` writes them."""

    def __init__(self, old: Graph, new: Graph, names: NamesPair) -> None:
        aligned = align(old, new, names[0])
        self.old = Providers(aligned.graph, aligned.names)
        self.new = Providers(new, names[1])
        self.names: NamesPair = aligned.names, names[1]
        self.prefixes, self.renamed = aligned.prefixes, aligned.renamed
        self.has_names = None not in names

    @cached_property
    def moves(self) -> dict[str, Move]:
        """By old path."""
        found = find_moves(self.old.graph, self.new.graph, names=self.names)
        return {move.old: move for move in found}

    @cached_property
    def contrast(self) -> Contrast:
        return Contrast(self.old.index, self.new.index, self.moves)

    @property
    def hidden_files(self) -> Set[str]:
        """The old files that the new site may only have stopped listing."""
        return self.contrast.hidden_files
