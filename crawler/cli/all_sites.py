"""`crawl externals --all-sites`: which third-party libraries each site's library uses."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import msgspec

from crawler.analysis.structure.externals import ExternalsSurvey, libraries, survey_externals
from crawler.cli.common import CommonFlags
from crawler.cli.console import Exit, on_terminal, say_json, say_table, verbosity
from crawler.cli.notes import command_to_read_externals, say_doubts, say_note
from crawler.errors import NotCachedError
from crawler.model.site import is_demo_site
from crawler.text import some_of
from crawler.workspace.cached import cached_sites


class _SurveyedSite(NamedTuple):
    """The newest version of one site."""

    name: str
    url: str
    version: str
    survey: ExternalsSurvey
    crawl_command: str
    """The command that reads its external includes."""


def say_externals_of_all_sites(common: CommonFlags) -> int:
    sites, missing = _survey_all(common)
    if common.json:
        say_json(_as_json(sites, missing))
    else:
        say_table(("Library", "Site", "Version", "Includers", "Headers"), _table(sites))
        for site in sites:
            say_doubts(site.survey.doubts, f"{site.name} may use more", site.crawl_command)
    for name, error in missing.items():
        say_note(f"{name} is left out. {error}")
    return Exit.PARTIAL if missing else Exit.OK


def _each_site(common: CommonFlags) -> Iterator[CommonFlags]:
    """The flags for each site: of the configuration if --config names one, else of the cache."""
    if common.given_config:
        return (replace(common, site_name=s.name, given_url=None) for s in common.config.sites)
    cached = cached_sites(common.cache_dir)
    sites = [site for site in cached if not is_demo_site(site.url)] or cached
    if not sites:
        raise NotCachedError("The cache is empty. Crawl a site, or give --config or --cache-dir.")
    return (replace(common, given_url=site.address) for site in sites)


def _survey_all(common: CommonFlags) -> tuple[list[_SurveyedSite], dict[str, NotCachedError]]:
    """Survey each site, and return the errors of those that are not cached, by name."""
    sites, missing = [], {}
    for each in _each_site(common):
        try:
            with each.cached_site() as site:
                version = site.one()
                graph, url = site.graph(version), site.site.address
                name = each.site_name or graph.versions[0].project_name or url
                crawl_command = command_to_read_externals(site, version)
            sites.append(_SurveyedSite(name, url, version, survey_externals(graph), crawl_command))
        except NotCachedError as error:
            missing[each.site_name or each.given_url or ""] = error
    count = Counter(site.name for site in sites)
    return [s if count[s.name] == 1 else s._replace(name=s.url) for s in sites], missing


def _as_json(sites: list[_SurveyedSite], missing: dict[str, NotCachedError]) -> dict[str, object]:
    def named(site: _SurveyedSite) -> dict[str, object]:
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


def _table(sites: list[_SurveyedSite]) -> list[tuple[str, str, str, int, str]]:
    """A row for each third-party library and each site that uses it."""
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
