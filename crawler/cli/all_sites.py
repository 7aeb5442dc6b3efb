"""`crawl externals --all-sites`: which of our libraries use which of other people's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import msgspec

from crawler.analysis.structure.externals import ExternalsSurvey, libraries, survey_externals
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say_json, say_table, verbosity
from crawler.cli.notes import reading_externals, say_doubts, say_note
from crawler.errors import NotCachedError
from crawler.model.site import is_demo_site
from crawler.text import some_of
from crawler.workspace.cached import cached_sites


class _Surveyed(NamedTuple):
    """The newest version of one site."""

    name: str
    url: str
    version: str
    survey: ExternalsSurvey
    reading: str
    """The command that reads its external includes."""


def say_externals_of_all_sites(common: Common) -> int:
    sites, missing = _survey_all(common)
    if common.json:
        say_json(_as_json(sites, missing))
    else:
        say_table(("Library", "Site", "Version", "Includers", "Headers"), _table(sites))
    for site in () if common.json else sites:
        say_doubts(site.survey.doubts, f"{site.name} may use more", site.reading)
    for name, error in missing.items():
        say_note(f"{name} is left out. {error}")
    return Exit.PARTIAL if missing else Exit.OK


def _each_site(common: Common) -> Iterator[Common]:
    """Those of the configuration if one is named, and else those in the cache."""
    if common.given_config:
        return (replace(common, site_name=s.name, given_url=None) for s in common.config.sites)
    cached = cached_sites(common.cache_dir)
    sites = [site for site in cached if not is_demo_site(site.url)] or cached
    if not sites:
        raise NotCachedError("The cache is empty. Crawl a site, or give --config or --cache-dir.")
    return (replace(common, given_url=site.address) for site in sites)


def _survey_all(common: Common) -> tuple[list[_Surveyed], dict[str, NotCachedError]]:
    sites, missing = [], {}
    for each in _each_site(common):
        try:
            with each.cached_site() as site:
                version = site.one()
                graph, url = site.graph(version), site.site.address
                name = each.site_name or graph.versions[0].project_name or url
                reading = reading_externals(site, version)
            sites.append(_Surveyed(name, url, version, survey_externals(graph), reading))
        except NotCachedError as error:
            missing[each.site_name or each.given_url or ""] = error
    count = Counter(site.name for site in sites)
    return [s if count[s.name] == 1 else s._replace(name=s.url) for s in sites], missing


def _as_json(sites: list[_Surveyed], missing: dict[str, NotCachedError]) -> dict[str, object]:
    def named(site: _Surveyed) -> dict[str, object]:
        return {"site": site.name, "url": site.url, "version": site.version}

    return {
        "rows": [
            named(site) | msgspec.structs.asdict(row) | {"conditional": is_conditional}
            for site in sites
            for is_conditional, rows in ((False, site.survey.rows), (True, site.survey.conditional))
            for row in rows
        ],
        "sites": [
            named(site) | {"exact": not site.survey.doubts, "doubts": site.survey.doubts}
            for site in sites
        ],
        "missing": list(missing),
        "exact": not missing and not any(site.survey.doubts for site in sites),
    }


def _table(sites: list[_Surveyed]) -> list[tuple[str, str, str, int, str]]:
    """Other people's libraries only: a row for each library and site that uses it."""
    table = []
    for site in sites:
        for suffix, rows in (("", site.survey.rows), (" (conditional)", site.survey.conditional)):
            for library in libraries(row for row in rows if row.third_party):
                is_brief = on_terminal() and verbosity() < 1
                headers = some_of(library.headers, 1 if is_brief else len(library.headers))
                table.append(
                    (library.name, site.name, site.version, library.includers, headers + suffix)
                )
    return sorted(table, key=lambda row: (row[0].casefold(), row[1]))
