"""The folders that a site's root points to, any of which may be a version."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from crawler.discovery.found import NoBuild, is_outage
from crawler.discovery.locate import Locator
from crawler.doxygen.landing import Landing, parse_landing, parse_script, parse_versions_json
from crawler.fetch.outcomes import Expect, Failed, Fetched
from crawler.model.site import folder_of_link

_VERSION_PAGES = ("versions.json", "versions.html", "version_selector.html")
_MAX_PAGES = 10
_NO_FOLDER = re.compile(r"\.(css|js|json|png|jpg|svg|ico|pdf|zip|gz|xz|md|txt|xml|tag|map)/$", re.I)


@dataclass
class Candidates:
    """What the root says about its versions."""

    listed: list[str] = field(default_factory=list)
    default: str | None = None
    """The folder that the root redirects to."""
    failures: dict[str, Failed] = field(default_factory=dict)
    doubt: str | None = None
    """Why the host's own list of folders may lack some."""

    @property
    def shelf(self) -> str:
        """The folder that holds the default version, as `en/` holds `en/latest`."""
        name = (self.default or "").removesuffix("/html")
        return name[: name.rfind("/") + 1]


async def read_root(locator: Locator, root: NoBuild) -> Candidates:
    folders = await locator.fetcher.folders_in("")
    found = Candidates(list(folders.names), doubt=folders.doubt)
    found.default = (root.leads_to or "").removesuffix("/") or None
    pages = list(_VERSION_PAGES)

    index = await locator.read_index("")
    if isinstance(index, Failed) and is_outage(index):
        found.failures["index.html"] = index
    indexes = [index]
    if isinstance(index, Fetched) and index.value.refresh and root.leads_to:
        indexes.append(await locator.read_index(root.leads_to))  # It may hold a version menu.
    for page in indexes:
        if isinstance(page, Fetched):
            found.listed += _named_by(locator, page, found.shelf)
            pages += _pages_behind(locator, page)[:_MAX_PAGES]

    for name in dict.fromkeys(pages):
        parse = {"json": parse_versions_json, "js": parse_script}.get(name.rpartition(".")[2])
        outcome = await locator.fetcher.get(name, parse or parse_landing, expect=Expect.GUESS)
        if isinstance(outcome, Fetched):
            found.listed += _named_by(locator, outcome, found.shelf)
        elif isinstance(outcome, Failed) and is_outage(outcome):
            found.failures[name] = outcome
    return found


def folders_linked(locator: Locator, page: str, links: Iterable[str]) -> list[str]:
    folders = []
    for link in links:
        # A selector that is embedded in each version's pages links from one folder down.
        name = locator.name_of_link(page, link)
        name = name or locator.name_of_link(page, link.removeprefix("../"))
        folder = folder_of_link(name or "")
        if folder and not _NO_FOLDER.search(folder):
            folders.append(folder.removesuffix("/"))
    return folders


def _named_by(locator: Locator, page: Fetched[Landing], shelf: str) -> list[str]:
    """A script puts its URLs together itself, so its names are tried where versions usually are."""
    landing, home = page.value, folder_of_link(page.name)
    linked = folders_linked(locator, page.name, landing.links)
    if landing.generator and home:  # Its other links lead to the build's own pages.
        linked = [name for name in linked if not name.startswith(home)]
    for folder in dict.fromkeys(["", shelf]):
        linked += folders_linked(locator, folder, landing.mentions)
    return linked


def _pages_behind(locator: Locator, page: Fetched[Landing]) -> list[str]:
    """Scripts, frames and pages that may list versions. Doxygen's own pages hold no such list."""
    landing = page.value
    scripts = [locator.name_of_link(page.name, link) for link in landing.scripts]
    targets = filter(None, (locator.name_of_link(page.name, link) for link in landing.links))
    pages = [
        name
        for name in targets
        if landing.generator is None and (not folder_of_link(name) or _is_about_versions(name))
    ]
    return sorted([*pages, *filter(None, scripts)], key=lambda name: "version" not in name.lower())


def _is_about_versions(name: str) -> bool:
    return bool(re.search(r"version[^/]*\.(html?|json)$", name, re.I))
