"""The few words that an upgrade can affect. Only the statements that hold one are ever read."""

import sys
from collections.abc import Sequence

from crawler.cpp.uses import Code, words_of
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.static.inclusion import Inclusion
from crawler.upgrading.static.lost_externals import brought_in, suspect_words
from crawler.upgrading.static.lost_names import suspect_names
from crawler.upgrading.static.supply import Supplies, VisibleSymbols


class Suspects:
    """Those of the whole project, and of each file those that its first includes leave open."""

    def __init__(
        self, versions: Versions, inclusion: Inclusion, supplies: Supplies, codes: Sequence[Code]
    ) -> None:
        self._inclusion = inclusion
        self._supplies = supplies
        self._codes = codes
        nodes = inclusion.nodes
        headers = [header for header in map(versions.header, nodes.spellings) if header.old]
        self._words_by_file = [
            tuple(map(sys.intern, words_of(file.text))) if headers else () for file in nodes.files
        ]
        vocabulary = set[str]().union(*self._words_by_file)
        self._names = suspect_names(versions, headers, vocabulary) if versions.has_names else {}
        self._externals = suspect_words(versions, headers, vocabulary)
        self._words = self._names.keys() | self._externals.keys()

    def in_file(self, file: int) -> set[str]:
        nodes = self._inclusion.nodes
        words = self._words.intersection(self._words_by_file[file])
        if not words:
            return words
        visible = self._inclusion.before(file, self._codes[file].first_line)
        supply = self._supplies.of(visible)
        present = brought_in(supply.new).union(nodes.spellings_in(visible.sure))
        return {
            word
            for word in words
            if not all(_is_whole(supply, name) for name in self._names.get(word, ()))
            or (word in self._externals and present.isdisjoint(self._externals[word]))
        }


def _is_whole(supply: VisibleSymbols, name: str) -> bool:
    return supply.new.find(name, defined=True).answer == "sure"
