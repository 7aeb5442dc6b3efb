"""Says why a name was lost, and since when."""

from collections import defaultdict
from functools import cache, cached_property

from crawler.analysis.graph.public import is_header
from crawler.analysis.symbols.provides import Provision
from crawler.model.names import unqualified
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Fate, Header, Versions
from crawler.upgrading.static.loss import Loss
from crawler.upgrading.static.supply import VisibleSymbols

_UNSEEN = ("unlisted", "unread", "unsettled", "unparsed", "elaborated", "ambiguous", "possible")
"""The doubts that come of the site, and not of a condition in the library."""


class Causes:
    """The words never name a user's file, so that one cause reads the same everywhere."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._explained = cache(self._explain)

    def loss(self, name: str, supply: VisibleSymbols, *, defined: bool, now: Provision) -> Loss:
        """With `defined`, only the definition is lost."""
        return self._explained(name, supply, defined, now)

    def _explain(self, name: str, supply: VisibleSymbols, defined: bool, now: Provision) -> Loss:
        old, new = self._versions.old, self._versions.new
        was = supply.old.find(name, defined=True)
        was = was if was.file else supply.old.find(name)
        there = new.providers.anywhere(name, defined=True)
        there = there if there.file or defined else new.providers.anywhere(name)
        declarer = old.spell(was.file or "")

        def is_lost(release: Release) -> bool | None:
            found = supply.in_release(release).find(name, defined=defined)
            return found.answer != "sure" and _is_as_weak(found, now) if release.names else None

        if there.file is None and not defined:
            kind, cause = "name_removed", self._removal(name, declarer, there)
        else:
            kind = "name_not_included" if there.file else "name_removed"
            cause = self._exclusion(name, supply, was, there, defined=defined)
        loss = Loss("breaks", kind, name, cause, self._versions.since(is_lost))
        if supply.unlisted:
            doubt = f"{supply.unlisted.spelled} is not on the site, and may bring it in"
            return loss.doubted(doubt, "cannot_tell")
        if now.doubt is None:
            return loss
        if now.doubt.kind in _UNSEEN:
            return loss.doubted(f"It may still be there: {now.doubt.words}", "cannot_tell")
        if now.doubt.file in {
            path for each in supply.maybe if each not in supply.sure for path in each.new
        }:
            return loss.doubted("You include that only under an #if")
        return loss.doubted(f"It may still be there: {now.doubt.words}")

    def _removal(self, name: str, declarer: str, there: Provision) -> str:
        gone = "is gone" if there.answer == "no" else "is in no header that the site shows"
        successor = self._versions.renamed.get(name) or self._namesake(name)
        hint = f", and {successor} seems to take its place" if successor else ""
        return f"{name} {gone}: {declarer} declared it{hint}"

    def _namesake(self, name: str) -> str | None:
        found = self._new_names.get(unqualified(name), ())
        return found[0] if len(found) == 1 else None

    @cached_property
    def _new_names(self) -> dict[str, list[str]]:
        """By word, the names that only the new version's headers declare."""
        old, new = self._versions.old.providers, self._versions.new.providers
        names = defaultdict(list)
        for name in sorted(new.lookup.entities - old.lookup.entities):
            if any(is_header(path) for path, _ in new.declared(name)):
                names[unqualified(name)].append(name)
        return names

    def _exclusion(
        self, name: str, supply: VisibleSymbols, was: Provision, there: Provision, *, defined: bool
    ) -> str:
        old, new = self._versions.old, self._versions.new
        header = self._through(name, supply, defined)
        included = (
            header.spelled
            if header.spelled not in old.spellings.paths
            else old.spell(header.spelled)
        )
        now_in = new.spell(there.file) if there.file else None
        if defined:
            definer = f"{now_in} defines it" if now_in else "no header defines it"
            return f"{included} now only forward-declares {name}; {definer}"
        if header.fate is Fate.REMOVED:
            return f"{name} came with {included}, which was removed; {now_in} declares it"
        if there.file in supply.new.surely:
            return f"{now_in} no longer always declares {name}"
        if was.file == there.file:
            return f"{included} no longer includes {now_in}, which declares {name}"
        if was.file in header.old:
            return f"{included} no longer declares {name}; {now_in} does"
        return f"{included} no longer brings in {name}; {now_in} declares it"

    def _through(self, name: str, supply: VisibleSymbols, defined: bool) -> Header:
        """The user's include that was nearest to the name."""
        through = self._versions.old.providers.through
        giving = [
            header
            for header in supply.old_headers
            if through(header.old).find(name, defined=defined).declaration
        ]
        return min(
            giving or supply.old_headers,
            key=lambda header: (len(through(header.old).surely), header.spelled),
        )


def _is_as_weak(found: Provision, now: Provision) -> bool:
    return found.declaration is None or now.declaration is not None
