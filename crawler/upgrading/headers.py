"""The public entry point `headers`: writes a release's headers, rebuilt from its listings."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

import msgspec

from crawler.analysis.graph.public import is_header, public_headers
from crawler.cpp.lexer import directives_in
from crawler.crawling.results import Progress
from crawler.errors import CrawlError, UsageError
from crawler.fetch.credentials import Credentials
from crawler.files import write_atomically
from crawler.model.known_headers import is_platform_header
from crawler.model.listed_paths import INCLUDE_FOLDERS
from crawler.model.options import Options
from crawler.model.versions import is_selector
from crawler.text import counted, some_of
from crawler.upgrading.compiler.confine import REFUSAL, confined, place_of, stays_inside
from crawler.upgrading.compiler.library import no_listings
from crawler.upgrading.compiler.overlay import forwarder
from crawler.upgrading.compiler.release import RebuiltRelease, beside
from crawler.upgrading.compiler.source import Source
from crawler.upgrading.library.fetch import open_releases
from crawler.upgrading.library.release import is_example
from crawler.upgrading.result import Headers

_RECORD = ".doxycrawl-headers.json"
"""The digest of each file that was written. Only those are ever replaced or deleted."""
_FORWARDERS = ".doxycrawl-include"


async def headers(
    version: str,
    output: str | Path,
    *,
    base_url: str | Path | None = None,
    cache_dir: str | Path | None = None,
    offline: bool = False,
    options: Options | None = None,
    credentials: Credentials | None = None,
    on_progress: Progress | None = None,
) -> Headers:
    """Write a version's headers, each at its listed path below `output`.

    They replace those of an earlier call. Any other file in their way is an error.

        result = await headers("22.02", "armnn-22.02", base_url=URL)
        flags = [f"-I{folder}" for folder in result.include_dirs]
    """
    if is_selector(version):
        raise UsageError(f"Give one version, not {version}. See: crawl versions")
    async with open_releases(
        base_url=base_url,
        cache_dir=cache_dir,
        offline=offline,
        options=options,
        credentials=credentials,
        on_progress=on_progress,
    ) as releases:
        release = RebuiltRelease(await releases.whole(version))
        layout = _Layout(release)
        if not (layout.files or release.fetched.has_listings):
            raise no_listings(release.version)
    folder = Path(output).expanduser()
    _write(folder, layout.files | layout.forwarders)
    gaps = list(layout.gaps())
    return Headers(
        release.version,
        tuple(sorted(layout.files)),
        tuple(str(folder / root) for root in layout.roots),
        tuple(sorted(layout.missing)),
        complete=not gaps,
        notes=(*releases.warnings, *gaps),
    )


class _Layout:
    """The headers and what they include, and the include folders that their spellings need."""

    def __init__(self, release: RebuiltRelease) -> None:
        self.files: dict[str, Source] = {}
        self.forwarders: dict[str, Source] = {}
        """They let `<lib/a.h>` find a header that is listed as `a.h`."""
        self.missing: set[str] = set()
        self._release = release
        self._unread: set[str] = set()
        self._roots: Counter[str] = Counter()
        self._dropped: set[str] = set()
        self._is_dropped = cache(self._holds_most_includes)
        queue = list(filter(is_header, release.paths))
        for path in queue:
            if path not in self.files:
                queue += self._add(path)
        self.missing |= self._unread
        for dropped in self._dropped:
            for path in self.files:
                at = f"{_FORWARDERS}/{dropped}{path}"
                self.forwarders[at] = forwarder(at, path)

    @property
    def roots(self) -> list[str]:
        """The most used first. A public header that nothing includes needs one too."""
        roots = [root for root, _ in self._roots.most_common()]
        public = filter(None, map(place_of, public_headers(self._release.fetched.graph)))
        for path in sorted(public, key=lambda path: (path.count("/"), path)):
            if not any(path.startswith(root) for root in roots):
                folders = path.split("/")[:-1]
                depth = max(
                    (n for n, f in enumerate(folders, 1) if f in INCLUDE_FOLDERS), default=0
                )
                roots.append("".join(f"{folder}/" for folder in folders[:depth]))
        return [_FORWARDERS] * bool(self.forwarders) + roots

    def _add(self, path: str) -> Iterator[str]:
        """Yields the listed files that it includes, which may have any ending."""
        release = self._release
        if (text := release.text(path)) is None:
            self._unread.add(path)
            return
        self.files[path] = Source(confined(text, partial(self._has_beside, path), release.is_safe))
        for spelled, is_quoted, _, is_probe in release.includes(Source(text)):
            folder, _, rest = spelled.partition("/")
            if is_quoted and beside(path, spelled) in release.paths:
                yield beside(path, spelled)
            elif is_platform_header(spelled):
                continue
            elif stays_inside(spelled) and (fitting := release.fitting(spelled)):
                if not is_example(path):
                    self._roots[fitting[0].removesuffix(spelled)] += 1
                yield fitting[0]
            elif stays_inside(spelled) and rest in release.paths and self._is_dropped(folder):
                self._dropped.add(f"{folder}/")
                yield rest
            elif spelled in release.unlisted and not is_probe:
                self.missing.add(spelled)

    def _has_beside(self, path: str, spelled: str) -> bool:
        """Else the compiler would try `../x.h` from each include folder, and leave them."""
        target = beside(path, spelled)
        return target in self._release.paths and self._release.text(target) is not None

    def _holds_most_includes(self, folder: str) -> bool:
        """Whether the file list starts below a folder, rather than share a name with another's."""
        release = self._release
        if release.has_folder(folder):
            return False
        includes = (each for path in release.paths for each in self._includes_of(path))
        below = {spelled for spelled in includes if spelled.startswith(f"{folder}/")}
        listed = [spelled for spelled in below if spelled.partition("/")[2] in release.paths]
        return 2 * len(listed) > len(below)

    def _includes_of(self, path: str) -> list[str]:
        source = self._release.source(path)
        return [each.spelled for each in source.includes] if source else []

    def gaps(self) -> Iterator[str]:
        if unread := sorted(self._unread):
            named = some_of([self._release.explained(path) for path in unread])
            yield f"The site gave no text for {counted(len(unread), 'header')}: {named}."
        if paths := self._release.refused_paths:
            yield f"Left out what would not lie below the folder: {some_of(paths)}."
        if refused := [path for path, source in self.files.items() if _is_refused(source)]:
            yield (
                "An #error stands for each directive that could read a file outside the folder, "
                f"in {some_of(sorted(refused))}."
            )


def _is_refused(source: Source) -> bool:
    """One that stands in a comment does no harm."""
    directives = directives_in(source.text) if REFUSAL in source.text else ()
    return any(f"{each.keyword} {each.text}" == REFUSAL for each in directives)


def _write(folder: Path, files: Mapping[str, Source]) -> None:
    """Checks every file before it writes any."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder} is no folder. Choose another --output.")
    ours = _read_record(folder)
    now = {place: source.digest for place, source in files.items()}
    try:
        on_disk = {place: _digest(folder, place) for place in (*ours, *files)}
        for place in files:
            if on_disk[place] is not None and on_disk[place] not in ours.get(place, ()):
                raise UsageError(
                    f"{folder / place} is in the way, and is not as this command wrote it. "
                    "Nothing was written. Move it, or choose another --output."
                )
        # Both digests are on record first, so that a run that is stopped can be run again.
        both = {place: [*ours.get(place, ()), now.get(place, "")] for place in on_disk}
        write_atomically(folder / _RECORD, msgspec.json.encode(both))
        for place, digest in on_disk.items():
            if place in files and digest != now[place]:
                write_atomically(folder / place, files[place].content)
            elif place not in files and digest in ours[place]:
                (folder / place).unlink()
        write_atomically(folder / _RECORD, msgspec.json.encode({p: [d] for p, d in now.items()}))
    except OSError as error:
        raise CrawlError(f"Cannot write in {folder}: {error}. Choose another --output.") from error


def _read_record(folder: Path) -> dict[str, list[str]]:
    record = folder / _RECORD
    if not os.path.lexists(record):
        return {}
    try:
        if record.is_symlink():
            raise ValueError("it is a link")
        ours = msgspec.json.decode(record.read_bytes(), type=dict[str, list[str]])
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {record}: {error}. Choose another --output.") from error
    return {place: digests for place, digests in ours.items() if stays_inside(place)}


def _digest(folder: Path, place: str) -> str | None:
    """None if a file can be made there. A link is never ours, since it may lead anywhere."""
    above = [folder / parent for parent in Path(place).parents[:-1]]
    path = folder / place
    if any(each.is_symlink() for each in (path, *above)) or any(map(Path.is_file, above)):
        return "in the way"
    if not path.exists():
        return None
    return sha256(path.read_bytes()).hexdigest() if path.is_file() else "in the way"
