"""The few words that an upgrade can affect. Only the code that holds one is ever parsed."""

import sys
from collections.abc import Sequence

from crawler.cpp.uses import Code, words_of
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.static.inclusion import Inclusion
from crawler.upgrading.static.lost_externals import suspect_words
from crawler.upgrading.static.lost_names import suspect_names
from crawler.upgrading.static.visible_symbols import Includes


class Suspects:
    """The words whose names or external headers some include of the project loses."""

    def __init__(
        self, versions: Versions, inclusion: Inclusion, includes: Includes, codes: Sequence[Code]
    ) -> None:
        self._inclusion = inclusion
        self._includes = includes
        self._codes = codes
        headers = [header for header in includes.headers if header.old]
        self._words_by_file = [
            tuple(map(sys.intern, words_of(file.text))) if headers else ()
            for file in inclusion.nodes.files
        ]
        vocabulary = set[str]().union(*self._words_by_file)
        self._names = suspect_names(versions, headers, vocabulary) if versions.has_names else {}
        self._externals = suspect_words(versions, headers, vocabulary)
        self._words = self._names.keys() | self._externals.keys()

    def in_file(self, file: int) -> set[str]:
        """Those that a file holds, less those that the includes at its top surely provide."""
        words = self._words.intersection(self._words_by_file[file])
        if not words:
            return words
        visible = self._inclusion.before(file, self._codes[file].first_line)
        provided = self._includes.symbols(visible).new
        present = {*provided.possible_externals, *self._inclusion.nodes.spellings_in(visible.sure)}

        def is_whole(name: str) -> bool:
            return provided.find(name, defined=True).answer == "sure"

        return {
            word
            for word in words
            if not all(map(is_whole, self._names.get(word, ())))
            or (word in self._externals and present.isdisjoint(self._externals[word]))
        }
