"""The configuration file, which names sites for `sync` and for `--site`."""

import dataclasses
import os
import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from crawler.errors import UsageError, suggestion
from crawler.fetch import credentials
from crawler.model.options import Options
from crawler.model.site import DEFAULT_BASE_URL, Site
from crawler.model.versions import (
    ROOT_VERSION,
    is_numbered,
    is_selector,
    selected,
    version_name,
    version_names,
)
from crawler.workspace.toml import check_keys, convert, read_toml, tables

CONFIG_NAME = "doxycrawl.toml"
_OPTION_KEYS = [field.name for field in dataclasses.fields(Options)]


class _TopLevel(msgspec.Struct):
    """The keys above the first site, but for crawl options."""

    cache_dir: str | None = None
    output_dir: str = "out"
    metrics_file: str | None = None
    publish_dir: str | None = None
    publish_url: str | None = None


class _SiteTable(msgspec.Struct):
    """The keys of a `[[site]]`, but for crawl options."""

    name: str
    base_url: str = DEFAULT_BASE_URL
    versions: str | list[str] = ROOT_VERSION
    pattern: str | None = None
    rules: str | None = None
    baseline: str | None = None
    token_env: str | None = None
    username_env: str | None = None
    password_env: str | None = None
    uses: str | None = None
    sources: str | list[str] = []
    compile: bool | None = None
    exclude: list[str] = []


@dataclass(frozen=True)
class Usage:
    """The user's code, and the release that it is built with."""

    version: str
    sources: tuple[Path, ...]
    compile: bool | None
    exclude: tuple[str, ...]


@dataclass(frozen=True)
class SiteConfig:
    """One `[[site]]`, with its paths made absolute and the file's defaults applied."""

    name: str
    site: Site
    versions: list[str] | None
    """None stands for all that can be found."""
    pattern: str | None
    options: Options
    rules_file: Path | None
    baseline_file: Path | None
    variables: tuple[str | None, str | None, str | None]
    """The environment variables that hold its token, user name and password."""
    address: str = dataclasses.field(repr=False)
    usage: Usage | None = None

    @property
    def named_versions(self) -> list[str]:
        return [version for version in self.versions or () if not is_selector(version)]

    @property
    def selectors(self) -> list[str]:
        """`all` and ranges, for which the site is asked what it has."""
        return [version for version in self.versions or ["all"] if is_selector(version)]

    def credentials(self) -> credentials.Credentials | None:
        """Never CRAWL_TOKEN and its kin, which would go to every site in the file."""
        for variable in filter(None, self.variables):
            if not os.environ.get(variable):
                raise UsageError(f"The environment variable {variable} is not set. Set it.")
        return credentials.from_environment(*self.variables) or credentials.for_url(self.address)


@dataclass(frozen=True)
class Config:
    """The whole file."""

    cache_dir: Path | None
    output_dir: Path
    metrics_file: Path | None
    sites: list[SiteConfig]
    publish_dir: Path | None
    publish_url: str | None

    def site_named(self, name: str) -> SiteConfig:
        for site in self.sites:
            if site.name.casefold() == name.casefold():
                return site
        names = [site.name for site in self.sites]
        raise UsageError(
            f"The configuration has no site {name}.{suggestion(name, names)} "
            f"Its sites: {', '.join(names)}."
        )


def find_config(given: str | Path | None) -> Path:
    if chosen := given or os.environ.get("CRAWL_CONFIG"):
        return Path(chosen).expanduser()
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / CONFIG_NAME).is_file():
            return folder / CONFIG_NAME
    raise UsageError(
        f"There is no {CONFIG_NAME} in this folder or above it. "
        "Write one, or name the configuration with --config or CRAWL_CONFIG."
    )


def read_config(path: Path) -> Config:
    document = read_toml(path)
    check_keys(document, ["site", *_TopLevel.__struct_fields__, *_OPTION_KEYS], str(path))
    top = convert(document, _TopLevel, str(path))
    if top.publish_url and not top.publish_url.lower().startswith(("http://", "https://")):
        raise UsageError(f"{path}: publish_url must start with http:// or https://.")
    home = path.absolute().parent
    defaults = {key: value for key, value in document.items() if key in _OPTION_KEYS}
    sites: list[SiteConfig] = []
    for position, table in enumerate(tables(document, "site", path), 1):
        place = f"{path}, site {position}"
        check_keys(table, [*_SiteTable.__struct_fields__, *_OPTION_KEYS], place)
        site = _read_site(defaults | table, home, place)
        if any(other.name.casefold() == site.name.casefold() for other in sites):
            raise UsageError(f"{place}: the name {site.name!r} is taken. Give each site its own.")
        sites.append(site)
    return Config(
        _beside(home, top.cache_dir) if top.cache_dir else None,
        _beside(home, top.output_dir),
        _beside(home, top.metrics_file) if top.metrics_file else None,
        sites,
        _beside(home, top.publish_dir) if top.publish_dir else None,
        top.publish_url,
    )


def _read_site(table: dict[str, Any], home: Path, place: str) -> SiteConfig:
    given = convert(table, _SiteTable, place)
    options = convert(table, Options, place)
    if options.ca_bundle:
        options = dataclasses.replace(options, ca_bundle=str(_beside(home, options.ca_bundle)))
    try:
        if not re.fullmatch(r"\w[\w.+ -]*", given.name):
            raise UsageError("name becomes a folder, so use letters, digits, dots and dashes.")
        if given.baseline and not given.rules:
            raise UsageError("baseline needs rules. Add that key, or drop this one.")
        if given.pattern:
            from crawler.discovery.versions import expand_pattern

            expand_pattern(given.pattern, date.today())
        versions = version_names(given.versions) or [ROOT_VERSION]
        for selector in filter(is_selector, versions):
            selected(selector, {})  # It refuses a range whose ends are no releases.
        is_url = "://" in given.base_url
        address = given.base_url if is_url else str(_beside(home, given.base_url))
        return SiteConfig(
            name=given.name,
            site=Site.parse(address),
            versions=None if versions == ["all"] else versions,
            pattern=given.pattern,
            options=options,
            rules_file=_beside(home, given.rules) if given.rules else None,
            baseline_file=_beside(home, given.baseline) if given.baseline else None,
            variables=(given.token_env, given.username_env, given.password_env),
            address=address,
            usage=_usage(given, home),
        )
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from error


def _usage(given: _SiteTable, home: Path) -> Usage | None:
    if not (given.uses or given.sources or given.compile or given.exclude):
        return None
    if not (given.uses and given.sources):
        raise UsageError("to check your code, give both uses and sources.")
    if is_selector(given.uses) or not is_numbered(version := version_name(given.uses)):
        raise UsageError(f'uses must be one release, such as "1.2", and not {given.uses!r}.')
    sources = [given.sources] if isinstance(given.sources, str) else given.sources
    paths = tuple(_beside(home, path) for path in sources)
    return Usage(version, paths, given.compile, tuple(given.exclude))


def _beside(home: Path, path: str) -> Path:
    return home / Path(path).expanduser()
