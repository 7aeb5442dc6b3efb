"""A local folder: Doxygen's output if it holds that, and else its sources and their Git tags."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from crawler.discovery import diagnose
from crawler.discovery.found import FetchedFileList, NoBuild
from crawler.discovery.locate import Locator
from crawler.discovery.site import OpenSite
from crawler.discovery.versions import Discovery, FoundVersion
from crawler.doxygen.sources import SOURCE_LIST
from crawler.errors import SiteError
from crawler.fetch.folder import FolderFetcher
from crawler.fetch.git import Git, is_bare_repository
from crawler.fetch.outcomes import Expect, Failed
from crawler.fetch.source_tree import holds_code
from crawler.model.graph import SOURCES
from crawler.model.options import Options
from crawler.model.paths import has_c_ending, is_safe_name
from crawler.model.versions import (
    ROOT_VERSION,
    USUAL_VERSION_NAMES,
    is_numbered,
    version_folder,
    version_order,
)
from crawler.text import some_of

_SHALLOW = "This clone is shallow, so it may lack tags. To get them: git fetch --tags --unshallow"


class OpenFolder(OpenSite):
    """A Doxygen build outranks a tag of its name, and the sources unless Git ignores it."""

    def __init__(self, locator: Locator, options: Options, spent: tuple[int, int]) -> None:
        super().__init__(locator, options, spent)
        assert isinstance(locator.fetcher, FolderFetcher)
        self._git = locator.fetcher.git

    async def discover(self, cached: Iterable[str], pattern: str | None = None) -> Discovery:
        if await self._is_docs_site():
            return await super().discover(cached, pattern)
        names = self._tags
        if not names:
            try:
                return await super().discover(cached, pattern)
            except SiteError as error:
                if isinstance(await self.look_for(ROOT_VERSION), NoBuild):
                    raise self._no_version(ROOT_VERSION) or error from None
            names = [ROOT_VERSION]
        versions = tuple(FoundVersion(name, None, SOURCES, name in cached) for name in names)
        return Discovery(versions, (), tuple(names), tuple(self._doubts_about_tags()))

    async def listed_versions(self) -> list[str] | None:
        if await self._is_docs_site() or not self._tags:
            return await super().listed_versions()
        return None if self._doubts_about_tags() else self._tags

    async def file_list(self, version: str, last_seen_at: str | None = None) -> FetchedFileList:
        found = await self.look_for(version, last_seen_at)
        if isinstance(found, FetchedFileList):
            return found
        if not (found.made_with or await self._is_docs_site()) and (
            error := self._no_version(version)
        ):
            raise error
        return await super().file_list(version, last_seen_at)

    async def look_for(
        self, version: str, last_seen_at: str | None = None
    ) -> FetchedFileList | NoBuild:
        found = await super().look_for(version, last_seen_at)
        if isinstance(found, FetchedFileList):
            if not (version == ROOT_VERSION and "/" in found.name and self._holds_code):
                return found
            build = found.name.partition("/")[0]
            if not (self._git and build in self._git.ignored()):
                note = f"This is the Doxygen build in {build}/, and not the sources beside it."
                notes = (*found.file_list.notes, note)
                return replace(found, file_list=replace(found.file_list, notes=notes))
        elif found.is_cut_short or await self._is_docs_site():
            return found
        elif version == ROOT_VERSION and (found.made_with or not self._holds_code):
            return found  # Another generator's site may offer a sample to download.
        sources = await self.locator.fetch_list(version_folder(version) + SOURCE_LIST, Expect.GUESS)
        if isinstance(sources, Failed):
            raise SiteError(f"Cannot read the sources in {self.site.address}: {sources.cause}.")
        return sources or found

    async def _is_docs_site(self) -> bool:
        """Whether a subfolder that is named like a version holds a Doxygen build."""
        for name in (await self.locator.fetcher.folders_in("")).names:
            if is_numbered(name) or name in USUAL_VERSION_NAMES:
                found = await self.locator.locate(name, is_guess=True)
                if isinstance(found, FetchedFileList):
                    return True
        return False

    @cached_property
    def _holds_code(self) -> bool:
        return holds_code(self.site.folder)

    @cached_property
    def _tags(self) -> list[str]:
        """Those that hold C or C++, oldest first. A checkout of a branch of docs has none."""
        git, folder = self._git, self.site.folder
        if git is None:
            return []
        if not (is_bare_repository(folder) or self._holds_code) and any(folder.rglob("*.html")):
            return []
        tags = (tag for tag in git.tags() if is_safe_name(tag) and _has_code(git, tag))
        return sorted(tags, key=version_order)

    def _doubts_about_tags(self) -> list[str]:
        if self._git and self._git.is_shallow():
            return [_SHALLOW]
        return ["The repository has no tags."] if self._git and not self._tags else []

    def _no_version(self, version: str) -> SiteError | None:
        """Why some sources do not have a version. None if the folder is not one of sources."""
        where, git = self.site.address, self._git
        if not (self._holds_code or self._tags or is_bare_repository(self.site.folder)):
            return None
        if git is None and version != ROOT_VERSION:
            return SiteError(
                f"There is no version {version} at {where}. Its sources are one version, so leave "
                "out --version. To read tags, name the top folder of a Git repository."
            )
        if version == ROOT_VERSION and self._holds_code:
            problem = f"All C and C++ files in {where} are hidden, or ignored by Git."
            problem += " Name the folder that holds them."
        elif version == ROOT_VERSION:
            problem = f"{where} has no sources checked out. Pick a tag or branch with --version."
        elif git and git.commit_of(version):
            problem = f"{version} of {where} has no C or C++ files. Pick another version."
        else:
            problem = f"{where} has no tag, branch or commit {version}."
            remote = [name for name in [f"origin/{version}"] if git and git.commit_of(name)]
            problem += diagnose.did_you_mean(version, remote or self._tags)
        tags = [f"Its tags: {some_of(self._tags[::-1], 30)}."] if self._tags else []
        return SiteError(" ".join([problem, *tags, *self._doubts_about_tags()]))


def _has_code(git: Git, tag: str) -> bool:
    """A tag may also name a signing key, or a commit that holds only docs."""
    commit = git.commit_of(f"refs/tags/{tag}")
    return commit is not None and any(has_c_ending(entry.path) for entry in git.tree(commit))
