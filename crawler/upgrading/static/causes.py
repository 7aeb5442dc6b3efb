"""Works out why a name was lost, and since when."""

from functools import cache

from crawler.analysis.symbols.lost import Loss, Requirement, lost
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Fate, Header, Versions
from crawler.upgrading.static.problem import Cause, Problem
from crawler.upgrading.static.visible_symbols import VisibleSymbols


class LossCauses:
    """Explains each loss once, however many uses suffer it."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self.explain = cache(self._explain)

    def _explain(self, loss: Loss, symbols: VisibleSymbols) -> Problem:
        old, new, name = self._versions.old, self._versions.new, loss.name
        was_in = symbols.old.find(name, defined=True).file or loss.was.file or ""
        there = new.providers.anywhere(name, defined=True)
        if there.file is None and not loss.only_definition:
            there = new.providers.anywhere(name)
        requirement = Requirement(not loss.only_definition, loss.only_definition)

        def is_lost(release: Release) -> bool | None:
            if release.names is None:
                return None
            then = lost(symbols.old, symbols.in_release(release), name, requirement)
            return then is not None and (not then.now.declaration or bool(loss.now.declaration))

        since = self._versions.since(is_lost)
        if there.file is None and not loss.only_definition:
            is_gone = there.answer == "no" and was_in not in self._versions.pair.hidden_files
            cause = Cause.NAME_GONE if is_gone else Cause.NAME_UNSEEN
            successor = self._versions.successor_of(name) or ""
            return Problem(cause, name, since, old.spell(was_in), successor=successor)

        header = self._nearest_include(loss, symbols)
        if loss.only_definition:
            cause = Cause.DEFINITION_NOT_INCLUDED if there.file else Cause.DEFINITION_GONE
        elif header.fate is Fate.REMOVED:
            cause = Cause.CAME_WITH_REMOVED_HEADER
        elif loss.now.file in symbols.new.surely:
            cause = Cause.DECLARED_CONDITIONALLY
        elif there.file == was_in:
            cause = Cause.INCLUDE_DROPPED
        else:
            cause = Cause.DECLARATION_MOVED if was_in in header.old else Cause.NAME_NOT_BROUGHT_IN
        is_a_path = header.spelled in old.spellings.paths
        spelled = old.spell(header.spelled) if is_a_path else header.spelled
        return Problem(cause, name, since, spelled, new.spell(there.file) if there.file else "")

    def _nearest_include(self, loss: Loss, symbols: VisibleSymbols) -> Header:
        """Of the user's includes that gave the name, the one that brought in the least."""
        through = self._versions.old.providers.through
        giving = [
            header
            for header in symbols.old_headers
            if through(header.old).find(loss.name, defined=loss.only_definition).declaration
        ]
        return min(
            giving or symbols.old_headers,
            key=lambda header: (len(through(header.old).surely), header.spelled),
        )
