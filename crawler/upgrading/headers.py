"""The public entry point `headers`: writes a release's headers, rebuilt from its listings."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path

import msgspec

from crawler.analysis.graph.public import is_header
from crawler.cpp.lexer import directives_in
from crawler.crawling.releases import open_releases
from crawler.crawling.results import Progress
from crawler.errors import CrawlError, UsageError
from crawler.fetch.credentials import Credentials
from crawler.files import write_atomically
from crawler.model.options import Options
from crawler.model.paths import INCLUDE_FOLDERS
from crawler.model.versions import is_selector, version_name
from crawler.text import counted, some_of
from crawler.upgrading.release import REFUSAL, Release, beside, no_listings, stays_inside
from crawler.upgrading.result import Headers
from crawler.upgrading.source import Source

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
        [version_name(version)],
        base_url=base_url,
        cache_dir=cache_dir,
        offline=offline,
        options=options,
        credentials=credentials,
        on_progress=on_progress,
    ) as releases:
        release = Release(await releases.open(version_name(version)))
        await release.read_with_includes(filter(is_header, release.paths))
    if not release.has_listings:
        raise no_listings(release.version)
    layout = _Layout(release)
    folder = Path(output).expanduser()
    _write(folder, layout.files | layout.forwarders)
    gaps = list(layout.gaps())
    return Headers(
        release.version,
        tuple(sorted(layout.files)),
        tuple(str(folder / root) for root in layout.roots),
        tuple(sorted(layout.missing)),
        complete=not gaps,
        notes=(*releases.notes, *gaps),
    )


class _Layout:
    """The headers and what they include, and the include folders that their spellings need."""

    def __init__(self, release: Release) -> None:
        self.files = {
            path: Source(release.safe_text(path, partial(_has_beside, release, path)))
            for path in release.sources
        }
        self.forwarders: dict[str, Source] = {}
        """They let `<lib/a.h>` find a header that is listed as `a.h`."""
        self.missing = set(release.failures)
        self._release = release
        self._roots: Counter[str] = Counter()
        prefixes = set()
        for path in sorted(self.files):
            for spelled, is_quoted in release.includes_of(path):
                if is_quoted and beside(path, spelled) in release.paths:
                    continue
                found = release.find(spelled) if stays_inside(spelled) else None
                if found is None:
                    self.missing |= release.unlisted & {spelled}
                elif found[1].prefix:
                    prefixes.add(found[1].prefix)
                elif not release.is_example(path):
                    self._roots[found[1].folder] += 1
        for prefix in prefixes:
            for path in self.files:
                at = f"{_FORWARDERS}/{prefix}{path}"
                target = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{at}"))
                self.forwarders[at] = Source(f'#include "{target}"\n')

    @property
    def roots(self) -> list[str]:
        """The most used first. A public header that nothing includes needs one too."""
        roots = [root for root, _ in self._roots.most_common()]
        public = self._release.public
        for path in sorted(public, key=lambda path: (path.count("/"), path)):
            if not any(path.startswith(root) for root in roots):
                folders = path.split("/")[:-1]
                depth = max(
                    (n for n, f in enumerate(folders, 1) if f in INCLUDE_FOLDERS), default=0
                )
                roots.append("".join(f"{folder}/" for folder in folders[:depth]))
        return [_FORWARDERS] * bool(self.forwarders) + roots

    def gaps(self) -> Iterator[str]:
        if unread := sorted(self._release.failures):
            named = some_of([self._release.explained(path) for path in unread])
            yield f"The site gave no text for {counted(len(unread), 'header')}: {named}."
        if paths := self._release.refused_paths:
            yield f"Left out what would not lie below the folder: {some_of(paths)}."
        if refused := [path for path, source in self.files.items() if _is_refused(source)]:
            yield (
                "An #error stands for each directive that could read a file outside the folder, "
                f"in {some_of(sorted(refused))}."
            )


def _has_beside(release: Release, path: str, spelled: str) -> bool:
    """Else the compiler would try `../x.h` from each include folder, and leave them."""
    return beside(path, spelled) in release.sources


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
