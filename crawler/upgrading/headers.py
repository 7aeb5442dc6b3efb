"""The public entry point `headers`, which writes a release's headers, rebuilt from its listings."""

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
from crawler.upgrading.confine import REFUSAL, path_beside, stays_inside
from crawler.upgrading.release import Release, no_listings_error
from crawler.upgrading.result import Headers
from crawler.upgrading.source import Source

_RECORD = ".doxycrawl-headers.json"
"""The file that holds the digests of what was written. Nothing else is ever replaced or deleted."""
_FORWARDERS = ".doxycrawl-include"
"""The include folder that holds the forwarding headers."""
_OBSTRUCTED = "in the way"
"""Stands for the digest of a path at which no file can safely be written."""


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
    """Write a version's headers, each at its listed path below the folder `output`.

    They replace the headers of an earlier call, also of another version. If any other file is in
    their way, or one that has been edited, `UsageError` is raised and nothing is written.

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
        raise no_listings_error(release.version)
    layout = _Layout(release)
    folder = Path(output).expanduser()
    _write_files(folder, layout.files | layout.forwarders)
    gaps = list(layout.gap_notes())
    return Headers(
        release.version,
        files=tuple(sorted(layout.files)),
        include_dirs=tuple(str(folder / root) for root in layout.include_folders),
        missing=tuple(sorted(layout.missing)),
        complete=not gaps,
        notes=(*releases.notes, *gaps),
    )


class _Layout:
    """The files to write for a release, and the include folders that their spellings need."""

    def __init__(self, release: Release) -> None:
        self.files = {
            path: Source(release.safe_text(path, partial(_may_climb, release, path)))
            for path in release.sources
        }
        """The headers and all that they include, by listed path."""
        self.forwarders: dict[str, Source] = {}
        """Headers of one line, which let `<lib/a.h>` find a header that is listed as `a.h`."""
        self.missing = set(release.failures)
        """The library's own headers that the site gives no text for."""
        self._release = release
        self._uses_by_folder: Counter[str] = Counter()
        """How many of the library's includes need each include folder."""
        self._prefixes: set[str] = set()
        """The folders that the library spells in its includes, but that the site leaves out."""
        for path in sorted(self.files):
            self._resolve_includes(path)
        for prefix in self._prefixes:
            self._add_forwarders(prefix)

    @property
    def include_folders(self) -> list[str]:
        """The folders to give a compiler, the most used first."""
        folders = [folder for folder, _ in self._uses_by_folder.most_common()]
        # A public header that nothing includes needs a folder too.
        for path in sorted(self._release.public, key=lambda path: (path.count("/"), path)):
            if not path.startswith(tuple(folders)):
                folders.append(_include_folder_of(path))
        return [_FORWARDERS, *folders] if self.forwarders else folders

    def gap_notes(self) -> Iterator[str]:
        """Yield a note for each way in which the files differ from what the site lists."""
        if unread := sorted(self._release.failures):
            named = some_of([self._release.describe_failure(path) for path in unread])
            yield f"The site gave no text for {counted(len(unread), 'header')}: {named}."
        if paths := self._release.refused_paths:
            yield f"Left out what would not lie below the folder: {some_of(paths)}."
        if refused := [path for path, source in self.files.items() if _has_refusal(source)]:
            yield (
                "An #error stands for each directive that could read a file outside the folder, "
                f"in {some_of(sorted(refused))}."
            )

    def _resolve_includes(self, path: str) -> None:
        """Record the folder or prefix that each include of a file needs, or that it is missing."""
        release = self._release
        for spelled, is_quoted in release.includes_of(path):
            if is_quoted and path_beside(path, spelled) in release.paths:
                continue
            found = release.find(spelled) if stays_inside(spelled) else None
            if found is None:
                if spelled in release.unlisted:
                    self.missing.add(spelled)
            elif found.root.prefix:
                self._prefixes.add(found.root.prefix)
            elif not release.is_example(path):
                self._uses_by_folder[found.root.folder] += 1

    def _add_forwarders(self, prefix: str) -> None:
        for path in self.files:
            forwarder = f"{_FORWARDERS}/{prefix}{path}"
            target = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{forwarder}"))
            self.forwarders[forwarder] = Source(f'#include "{target}"\n')


def _include_folder_of(path: str) -> str:
    """Return a path up to its deepest folder with a name like `include`, or an empty string."""
    folders = path.split("/")[:-1]
    while folders and folders[-1] not in INCLUDE_FOLDERS:
        folders.pop()
    return "".join(f"{folder}/" for folder in folders)


def _may_climb(release: Release, path: str, spelled: str) -> bool:
    """Return whether an include such as `"../x.h"` in the file at `path` finds a written file.

    If it did not, the compiler would try it from each include folder, and so could leave them.
    """
    return path_beside(path, spelled) in release.sources


def _has_refusal(source: Source) -> bool:
    """Return whether a header has a refused directive. One inside a comment does no harm."""
    if REFUSAL not in source.text:
        return False
    directives = directives_in(source.text)
    return any(f"{directive.keyword} {directive.text}" == REFUSAL for directive in directives)


def _write_files(folder: Path, files: Mapping[str, Source]) -> None:
    """Write files below a folder, and delete what else an earlier run wrote there.

    Every file is checked before any is written.
    """
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder} is no folder. Choose another --output.")
    recorded = _read_record(folder)
    wanted = {path: source.digest for path, source in files.items()}
    try:
        on_disk = {path: _digest_on_disk(folder, path) for path in (*recorded, *files)}
        for path in files:
            if on_disk[path] is not None and on_disk[path] not in recorded.get(path, ()):
                raise UsageError(
                    f"{folder / path} is in the way, and is not as this command wrote it. "
                    "Nothing was written. Move it, or choose another --output."
                )
        # The old and the new digests are recorded first, so that a stopped run can be run again.
        both = {path: [*recorded.get(path, ()), wanted.get(path, "")] for path in on_disk}
        _write_record(folder, both)
        for path, digest in on_disk.items():
            if path in files and digest != wanted[path]:
                write_atomically(folder / path, files[path].content)
            elif path not in files and digest in recorded[path]:
                (folder / path).unlink()
        _write_record(folder, {path: [digest] for path, digest in wanted.items()})
    except OSError as error:
        raise CrawlError(f"Cannot write in {folder}: {error}. Choose another --output.") from error


def _read_record(folder: Path) -> dict[str, list[str]]:
    """Return the digests that each file may have if an earlier run wrote it, by relative path."""
    record = folder / _RECORD
    if not os.path.lexists(record):
        return {}
    try:
        if record.is_symlink():
            raise ValueError("it is a link")
        recorded = msgspec.json.decode(record.read_bytes(), type=dict[str, list[str]])
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {record}: {error}. Choose another --output.") from error
    return {path: digests for path, digests in recorded.items() if stays_inside(path)}


def _write_record(folder: Path, digests: dict[str, list[str]]) -> None:
    write_atomically(folder / _RECORD, msgspec.json.encode(digests))


def _digest_on_disk(folder: Path, path: str) -> str | None:
    """Return the digest of the file at a relative path, or None if a file can be made there.

    A link at or above the path is an obstruction, since it may lead anywhere.
    """
    file = folder / path
    above = [folder / parent for parent in Path(path).parents[:-1]]
    if any(map(Path.is_symlink, (file, *above))) or any(map(Path.is_file, above)):
        return _OBSTRUCTED
    if not file.exists():
        return None
    return sha256(file.read_bytes()).hexdigest() if file.is_file() else _OBSTRUCTED
