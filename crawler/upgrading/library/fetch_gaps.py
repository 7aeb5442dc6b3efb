"""Says what a check left unchecked for want of a listing."""

from collections.abc import Iterator, Sequence

from crawler.text import counted, some_of
from crawler.upgrading.library.fetch_release import ReleaseSource
from crawler.upgrading.library.release import Release
from crawler.upgrading.library.versions import Versions
from crawler.upgrading.project.user_files import UserFile


def gaps_of(
    old: ReleaseSource,
    new: ReleaseSource,
    versions: Versions,
    files: Sequence[UserFile],
    offline: bool,
) -> Iterator[str]:
    headers = versions.headers_in(files)
    for source, release, paths in (
        (old, versions.old, [path for header in headers for path in header.old]),
        (new, versions.new, [path for header in headers for path in header.new]),
    ):
        reached = release.providers.through(paths)
        unread = sorted((reached.surely | reached.perhaps) - release.providers.names.files.keys())
        lacking = source.build.lacking if source.build else []
        if lacking or source.needs_crawl:
            yield _not_at_hand(source.version, lacking, unread, offline)
        if unread := [path for path in unread if path not in lacking]:
            yield _not_on_site(source, release, unread)


def _not_at_hand(
    version: str, lacking: Sequence[str], reached: Sequence[str], offline: bool
) -> str:
    cause = "the cache lacks" if offline else "the site did not give"
    step = "Leave out --offline." if offline else "Try again later."
    if unchecked := [path for path in lacking if path in reached]:
        return (
            f"The names in {counted(len(unchecked), 'header')} of {version} were not checked, "
            f"since {cause} the listing: {some_of(unchecked)}. {step}"
        )
    what = some_of(lacking) if lacking else "its other files"
    return f"More of {version} may change the findings, but {cause} {what}. {step}"


def _not_on_site(source: ReleaseSource, release: Release, unread: Sequence[str]) -> str:
    version = release.version
    if not (source.build or source.has_asked_for_headers):
        return (
            f"Names were not checked: the cache lacks the source listings of {version}. Leave out "
            f"--offline, or run: {source.cached.command(version)}"
        )
    if release.names is None:
        return (
            f"Names were not checked, only headers: the site gives no source listings for "
            f"{version}. Doxygen writes them unless VERBATIM_HEADERS is off."
        )
    unclear = source.release.graph.unclear_listings
    named = [f"{path} ({unclear[path]})" if path in unclear else path for path in unread]
    return (
        f"The names in {counted(len(unread), 'header')} of {version} were not checked, "
        f"since the site gave no listing that shows the code: {some_of(named)}."
    )
