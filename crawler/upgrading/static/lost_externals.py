"""Uses of a standard or foreign header that the library no longer brings in.

Such headers include one another as each implementation likes, so this is never more than a risk.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache

from crawler.analysis.graph.doubts import Doubt
from crawler.cpp.standard_names import STANDARD_NAMES, standard_headers_of
from crawler.model.findings import Fix
from crawler.model.known_headers import STANDARD_HEADERS, SYSTEM_FOLDERS
from crawler.model.names import unqualified
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Header, Versions
from crawler.upgrading.static.inclusion import Visible
from crawler.upgrading.static.problem import Cause, Problem
from crawler.upgrading.static.use_sites import UserNames, UseSite, prefixes
from crawler.upgrading.static.visible_symbols import Includes, VisibleSymbols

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


def suspect_words(
    versions: Versions, headers: Iterable[Header], vocabulary: Set[str]
) -> dict[str, set[str]]:
    """The words of the externals that `headers` drop, each with the headers that declare it."""
    lost: set[str] = set()
    for header in headers:
        before = versions.old.providers.through(header.old)
        lost |= (
            before.possible_externals.keys()
            - versions.new.providers.through(header.new).possible_externals.keys()
        )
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

    def __init__(self, versions: Versions, includes: Includes, user: UserNames) -> None:
        self._versions = versions
        self._includes = includes
        self._user = user
        self._problem = cache(self._explain)

    def judge(self, site: UseSite, visible: Visible) -> Problem | None:
        symbols = self._includes.symbols(visible)
        candidates = self._user.candidates(site, visible)
        if self._user.declares(site, candidates, visible):
            return None
        if any(symbols.new.find(name).declaration for name in candidates):
            return None
        before = symbols.old.possible_externals.keys()
        present = {*symbols.new.possible_externals, *self._includes.outside(visible)}
        for name, declaring in _declaring(candidates, before, present):
            if not present.isdisjoint(_with_twins(declaring)):
                return None
            if lost := [each for each in declaring if each in before]:
                return self._problem(name, lost[0], declaring[0], symbols)
        return None

    def _explain(self, name: str, lost: str, best: str, symbols: VisibleSymbols) -> Problem:
        through, index = self._versions.old.providers.through, self._versions.new.providers.index
        header = min(
            h.spelled for h in symbols.old_headers if lost in through(h.old).possible_externals
        )

        def is_lost(release: Release) -> bool | None:
            is_known = release.names or release.graph.externals is not None
            return lost not in symbols.in_release(release).possible_externals if is_known else None

        since, fix = self._versions.since(is_lost), Fix(best, None, True)
        unread = (Doubt("unread", p) for p in symbols.new.files if index.number[p] in index.unread)
        return Problem(Cause.EXTERNAL_DROPPED, name, since, header, lost, fix=fix).doubted(
            symbols.new.blind_spot, *unread, symbols.unlisted, Doubt("implementation", "")
        )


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
