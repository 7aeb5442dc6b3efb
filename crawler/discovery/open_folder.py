"""Opens a local folder as a site. It may hold Doxygen's output, sources or a Git repository."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from crawler.discovery.diagnose import did_you_mean
from crawler.discovery.found import FetchedFileList, NoBuild
from crawler.discovery.locate import Locator
from crawler.discovery.site import OpenSite
from crawler.discovery.versions import Discovery, FoundVersion
from crawler.doxygen.sources import SOURCE_LIST
from crawler.errors import SiteError
from crawler.fetch.folder import FolderFetcher
from crawler.fetch.git import Git, is_bare_repository
from crawler.fetch.outcomes import Expect, Failed
from crawler.fetch.source_tree import contains_c_code
from crawler.model.graph import SOURCES
from crawler.model.options import Options
from crawler.model.paths import has_c_extension, is_safe_name
from crawler.model.versions import (
    ROOT_VERSION,
    USUAL_VERSION_NAMES,
    is_release_name,
    version_folder,
    version_order,
)
from crawler.text import some_of

_SHALLOW_NOTE = (
    "This clone is shallow, so it may lack tags. To get them: git fetch --tags --unshallow"
)


class OpenFolder(OpenSite):
    """A local folder, whose versions are its Doxygen builds, or else its Git tags or its sources.

    A Doxygen build is preferred to a tag of the same name. It is also preferred to the sources
    beside it, unless Git ignores the build.
    """

    def __init__(
        self, locator: Locator, options: Options, earlier_traffic: tuple[int, int]
    ) -> None:
        super().__init__(locator, options, earlier_traffic)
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
                    raise self._missing_sources_error(ROOT_VERSION) or error from None
            names = [ROOT_VERSION]  # The sources as they are on disk.
        versions = tuple(
            FoundVersion(name, project_number=None, generator=SOURCES, cached=name in cached)
            for name in names
        )
        notes = tuple(self._notes_on_tags())
        return Discovery(versions, failures=(), listed=tuple(names), notes=notes)

    async def listed_versions(self) -> list[str] | None:
        if await self._is_docs_site() or not self._tags:
            return await super().listed_versions()
        return None if self._notes_on_tags() else self._tags

    async def file_list(self, version: str, last_seen_at: str | None = None) -> FetchedFileList:
        found = await self.look_for(version, last_seen_at)
        if isinstance(found, FetchedFileList):
            return found
        holds_docs = found.made_with or await self._is_docs_site()
        if not holds_docs and (error := self._missing_sources_error(version)):
            raise error
        return await super().file_list(version, last_seen_at)

    async def look_for(
        self, version: str, last_seen_at: str | None = None
    ) -> FetchedFileList | NoBuild:
        found = await super().look_for(version, last_seen_at)
        if isinstance(found, FetchedFileList):
            is_beside_sources = version == ROOT_VERSION and "/" in found.name and self._holds_code
            if not is_beside_sources:
                return found
            build_folder = found.name.partition("/")[0]
            if not (self._git and build_folder in self._git.ignored()):
                return _with_note(
                    found,
                    f"This is the Doxygen build in {build_folder}/, and not the sources beside it.",
                )
        elif found.is_cut_short or await self._is_docs_site():
            return found
        elif version == ROOT_VERSION and (found.made_with or not self._holds_code):
            return found  # Code in another generator's site may be only a sample to download.
        sources = await self.locator.fetch_list(version_folder(version) + SOURCE_LIST, Expect.GUESS)
        if isinstance(sources, Failed):
            raise SiteError(f"Cannot read the sources in {self.site.address}: {sources.cause}.")
        return sources or found

    async def _is_docs_site(self) -> bool:
        """Whether a subfolder that is named like a version holds a Doxygen build."""
        subfolders = await self.locator.fetcher.folders_in("")
        for name in subfolders.names:
            if is_release_name(name) or name in USUAL_VERSION_NAMES:
                found = await self.locator.locate(name, is_guess=True)
                if isinstance(found, FetchedFileList):
                    return True
        return False

    @cached_property
    def _holds_code(self) -> bool:
        return contains_c_code(self.site.folder)

    @cached_property
    def _tags(self) -> list[str]:
        """The Git tags that hold C or C++, oldest first."""
        git, folder = self._git, self.site.folder
        if git is None:
            return []
        # In a checkout of a branch of docs, such as `gh-pages`, the tags are not what is meant.
        if not (is_bare_repository(folder) or self._holds_code) and any(folder.rglob("*.html")):
            return []
        tags = (tag for tag in git.tags() if is_safe_name(tag) and _tag_holds_code(git, tag))
        return sorted(tags, key=version_order)

    def _notes_on_tags(self) -> list[str]:
        """Return the sentences that say why the repository's tags may not be all its releases."""
        if self._git is None:
            return []
        if self._git.is_shallow():
            return [_SHALLOW_NOTE]
        return [] if self._tags else ["The repository has no tags."]

    def _missing_sources_error(self, version: str) -> SiteError | None:
        """Return the error for a version that the sources lack, or None if there are no sources."""
        where, git = self.site.address, self._git
        if not (self._holds_code or self._tags or is_bare_repository(self.site.folder)):
            return None
        if version == ROOT_VERSION and self._holds_code:
            problem = f"All C and C++ files in {where} are hidden, or ignored by Git."
            problem += " Name the folder that holds them."
        elif version == ROOT_VERSION:
            problem = f"{where} has no sources checked out. Pick a tag or branch with --version."
        elif git is None:
            return SiteError(
                f"There is no version {version} at {where}. Its sources are one version, so leave "
                "out --version. To read tags, name the top folder of a Git repository."
            )
        elif git.commit_of(version):
            problem = f"{version} of {where} has no C or C++ files. Pick another version."
        else:
            remote_branch = f"origin/{version}"
            similar = [remote_branch] if git.commit_of(remote_branch) else self._tags
            problem = f"{where} has no tag, branch or commit {version}."
            problem += did_you_mean(version, similar)
        sentences = [problem]
        if self._tags:
            sentences.append(f"Its tags: {some_of(self._tags[::-1], 30)}.")
        return SiteError(" ".join(sentences + self._notes_on_tags()))


def _with_note(found: FetchedFileList, note: str) -> FetchedFileList:
    file_list = replace(found.file_list, notes=(*found.file_list.notes, note))
    return replace(found, file_list=file_list)


def _tag_holds_code(git: Git, tag: str) -> bool:
    """Whether a tag has C or C++ files. It may instead name a signing key, or a commit of docs."""
    commit = git.commit_of(f"refs/tags/{tag}")
    return commit is not None and any(has_c_extension(entry.path) for entry in git.tree(commit))
