"""Uses of a standard or foreign header that the library no longer brings in.

Such headers include one another as each implementation likes, so this is never more than a risk.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache

from crawler.analysis.symbols.provides import Provided
from crawler.cpp.standard_names import STANDARD_NAMES, standard_headers_of
from crawler.model.findings import Fix
from crawler.model.known_headers import STANDARD_HEADERS, SYSTEM_FOLDERS
from crawler.model.names import unqualified
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Header, Versions
from crawler.upgrading.static.inclusion import Nodes, Visible
from crawler.upgrading.static.loss import Loss
from crawler.upgrading.static.places import UserNames, UseSite, prefixes
from crawler.upgrading.static.supply import Supplies, VisibleSymbols

_POSIX_NAMES = {
    "unistd.h": "access chdir close dup dup2 fork getcwd getopt getpid isatty lseek pipe read "
    "sleep sysconf unlink usleep write STDERR_FILENO STDIN_FILENO STDOUT_FILENO",
    "fcntl.h": "fcntl open O_APPEND O_CREAT O_RDONLY O_RDWR O_TRUNC O_WRONLY",
    "strings.h": "strcasecmp strncasecmp",
    "sys/stat.h": "chmod fstat mkdir stat S_ISDIR S_ISREG",
    "sys/time.h": "gettimeofday timeval",
    "sys/types.h": "mode_t off_t pid_t ssize_t",
}
POSIX_HEADERS = {name: header for header, names in _POSIX_NAMES.items() for name in names.split()}


def brought_in(provided: Provided) -> frozenset[str]:
    return provided.externals | provided.perhaps_externals


def suspect_words(
    versions: Versions, headers: Iterable[Header], vocabulary: Set[str]
) -> dict[str, set[str]]:
    """The words of what `headers` stop bringing in, each with headers that would settle it."""
    lost: set[str] = set()
    for header in headers:
        before = versions.old.providers.through(header.old)
        lost |= brought_in(before) - brought_in(versions.new.providers.through(header.new))
    lost = {name for name in lost if not versions.old.has_folder_of(name)}
    suspects: dict[str, set[str]] = {}
    for name, declaring in STANDARD_NAMES.items():
        if unqualified(name) in vocabulary and not lost.isdisjoint(declaring):
            word = unqualified(name)
            suspects[word] = suspects.get(word, set(declaring)) & set(declaring)
    for external in lost - STANDARD_HEADERS:
        stems = _stems(external)
        for word in vocabulary:
            if word.lower().partition("_")[0] in stems or POSIX_HEADERS.get(word) == external:
                suspects[word] = suspects.get(word, {external}) & {external}
    return suspects


class LostExternals:
    """Judges one use at a time, by all that is included before it."""

    def __init__(
        self, versions: Versions, nodes: Nodes, supplies: Supplies, user: UserNames
    ) -> None:
        self._versions = versions
        self._nodes = nodes
        self._supplies = supplies
        self._user = user
        self._loss = cache(self._explain)
        self._unread = {file.path for file in versions.new.graph.files if file.unread_externals}

    def judge(self, place: UseSite, visible: Visible) -> Loss | None:
        supply = self._supplies.of(visible)
        candidates = self._user.candidates(place, visible)
        if self._user.declares(place.use, candidates, visible):
            return None
        if any(supply.new.find(name).declaration for name in candidates):
            return None
        present = brought_in(supply.new).union(self._nodes.spellings_in(visible.maybe))
        for name, declaring in _declaring(candidates, brought_in(supply.old), present):
            if not present.isdisjoint(_with_twins(declaring)):
                return None
            if lost := [each for each in declaring if each in brought_in(supply.old)]:
                return self._loss(name, lost[0], declaring[0], supply)
        return None

    def _explain(self, name: str, lost: str, best: str, supply: VisibleSymbols) -> Loss:
        old, new = self._versions.old, self._versions.new
        header = min(
            each.spelled
            for each in supply.old_headers
            if lost in brought_in(old.providers.through(each.old))
        )

        def is_lost(release: Release) -> bool | None:
            is_known = release.names or release.graph.externals is not None
            return lost not in brought_in(supply.in_release(release)) if is_known else None

        cause = f"{header} no longer brings in <{lost}>, where {name} comes from"
        since = self._versions.since(is_lost)
        loss = Loss("at_risk", "external_lost", name, cause, since, Fix(best, None, True))
        reached = sorted(supply.new.surely | supply.new.perhaps)
        if spot := next(filter(None, map(new.providers.includes.blind_spots.get, reached)), None):
            return loss.doubted(f"It may still be there: {spot.words}", "cannot_tell")
        if unread := next((path for path in reached if path in self._unread), None):
            return loss.doubted(f"The site does not show all that {unread} includes", "cannot_tell")
        if supply.unlisted:
            doubt = f"{supply.unlisted.spelled} is not on the site, and may bring it in"
            return loss.doubted(doubt, "cannot_tell")
        return loss.doubted("Another header may include it, but none has to")


def _declaring(
    candidates: Sequence[str], before: Set[str], present: Set[str]
) -> Iterator[tuple[str, Sequence[str]]]:
    """What a use may mean outside the library, and the headers that declare it."""
    for candidate in candidates:
        if name := next(filter(standard_headers_of, prefixes(candidate)), None):
            yield name, standard_headers_of(name)
        elif candidate in POSIX_HEADERS:
            yield candidate, [POSIX_HEADERS[candidate]]
        elif fitting := _foreign_headers(candidate, before - STANDARD_HEADERS, present):
            yield candidate, fitting


def _foreign_headers(name: str, externals: Set[str], present: Set[str]) -> list[str]:
    """A library names its namespace or its prefix after its folder, or after its one header."""
    first, *rest = name.lower().replace("::", "_").split("_")
    kin = sorted(each for each in externals if rest and first in _stems(each))
    own = [each for each in kin if f"_{_stem(each)}_" in f"_{'_'.join([first, *rest])}_"]
    return own or ([] if any(first in _stems(each) for each in present) else kin)


def _stem(spelled: str) -> str:
    return spelled.rpartition("/")[2].partition(".")[0].lower()


def _stems(spelled: str) -> set[str]:
    folder = spelled.partition("/")[0].partition(".")[0].lower()
    return set() if folder in SYSTEM_FOLDERS else {folder, _stem(spelled)}


def _with_twins(headers: Iterable[str]) -> Iterator[str]:
    """`<cstdint>` and `<stdint.h>` are one header to every implementation."""
    for header in headers:
        yield header
        if header.startswith("c") and f"{header[1:]}.h" in STANDARD_HEADERS:
            yield f"{header[1:]}.h"
