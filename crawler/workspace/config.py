"""The configuration file, which names sites for `sync` and for `--site`.

`_TopLevel` and `_SiteTable` describe the TOML as it is written. `read_config` checks it, and turns
it into a `Config`. Relative paths start at the file's folder.
"""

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
    is_release_name,
    is_selector,
    select_versions,
    version_name,
    version_names,
)
from crawler.workspace.toml import check_keys, convert, read_toml, tables

_CONFIG_NAME = "doxycrawl.toml"
_OPTION_KEYS = [field.name for field in dataclasses.fields(Options)]


class _TopLevel(msgspec.Struct):
    """The keys above the first site, except for the crawl options."""

    cache_dir: str | None = None
    output_dir: str = "out"
    metrics_file: str | None = None
    publish_dir: str | None = None
    publish_url: str | None = None


class _SiteTable(msgspec.Struct):
    """The keys of a `[[site]]`, except for the crawl options."""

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
    """The user's code that `sync` checks against new releases of a site's library."""

    version: str
    """The release that the code is built with now."""
    sources: tuple[Path, ...]
    compile: bool | None
    exclude: tuple[str, ...]


@dataclass(frozen=True)
class SiteConfig:
    """One `[[site]]`, with its paths made absolute and the file's defaults applied."""

    name: str
    site: Site
    versions: list[str] | None
    """Version names and ranges. None stands for all that can be found."""
    pattern: str | None
    """A pattern such as `{yy}.{mm}`, for more version names to try."""
    options: Options
    rules_file: Path | None
    baseline_file: Path | None
    credential_variables: tuple[str | None, str | None, str | None]
    """The environment variables that hold the site's token, user name and password."""
    address: str = dataclasses.field(repr=False)
    """The base URL as it was written, which may hold a password."""
    usage: Usage | None = None

    @property
    def named_versions(self) -> list[str]:
        """The versions that are given by name, rather than by `all` or a range."""
        return [version for version in self.versions or () if not is_selector(version)]

    @property
    def selectors(self) -> list[str]:
        """`all` and the ranges, for which the site must be asked which versions it has."""
        return [version for version in self.versions or ["all"] if is_selector(version)]

    def credentials(self) -> credentials.Credentials | None:
        """Return the site's credentials from its own variables, its URL or netrc, if any.

        CRAWL_TOKEN and the like are never read, since they would go to every site in the file.
        """
        for variable in filter(None, self.credential_variables):
            if not os.environ.get(variable):
                raise UsageError(f"The environment variable {variable} is not set. Set it.")
        from_variables = credentials.from_environment(*self.credential_variables)
        return from_variables or credentials.for_url(self.address)


@dataclass(frozen=True)
class Config:
    """The whole configuration file, with its paths made absolute."""

    cache_dir: Path | None
    output_dir: Path
    metrics_file: Path | None
    sites: list[SiteConfig]
    publish_dir: Path | None
    publish_url: str | None

    def site_named(self, name: str) -> SiteConfig:
        """Return the site with this name, in any case, or raise `UsageError`."""
        for site in self.sites:
            if site.name.casefold() == name.casefold():
                return site
        names = [site.name for site in self.sites]
        raise UsageError(
            f"The configuration has no site {name}.{suggestion(name, names)} "
            f"Its sites: {', '.join(names)}."
        )


def find_config(given: str | Path | None) -> Path:
    """Return the configuration's path: `given`, CRAWL_CONFIG, or the nearest doxycrawl.toml."""
    if chosen := given or os.environ.get("CRAWL_CONFIG"):
        return Path(chosen).expanduser()
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / _CONFIG_NAME).is_file():
            return folder / _CONFIG_NAME
    raise UsageError(
        f"There is no {_CONFIG_NAME} in this folder or above it. "
        "Write one, or name the configuration with --config or CRAWL_CONFIG."
    )


def read_config(path: Path) -> Config:
    """Read and check a configuration file. Raises `UsageError`."""
    document = read_toml(path)
    check_keys(document, ["site", *_TopLevel.__struct_fields__, *_OPTION_KEYS], str(path))
    top = convert(document, _TopLevel, str(path))
    if top.publish_url and not top.publish_url.lower().startswith(("http://", "https://")):
        raise UsageError(f"{path}: publish_url must start with http:// or https://.")
    folder = path.absolute().parent
    defaults = {key: value for key, value in document.items() if key in _OPTION_KEYS}
    sites: list[SiteConfig] = []
    for position, table in enumerate(tables(document, "site", path), 1):
        place = f"{path}, site {position}"
        check_keys(table, [*_SiteTable.__struct_fields__, *_OPTION_KEYS], place)
        site = _read_site(defaults | table, folder, place)
        if any(other.name.casefold() == site.name.casefold() for other in sites):
            raise UsageError(f"{place}: the name {site.name!r} is taken. Give each site its own.")
        sites.append(site)
    return Config(
        cache_dir=_resolve(folder, top.cache_dir) if top.cache_dir else None,
        output_dir=_resolve(folder, top.output_dir),
        metrics_file=_resolve(folder, top.metrics_file) if top.metrics_file else None,
        sites=sites,
        publish_dir=_resolve(folder, top.publish_dir) if top.publish_dir else None,
        publish_url=top.publish_url,
    )


def _read_site(table: dict[str, Any], folder: Path, place: str) -> SiteConfig:
    """Read one `[[site]]` of the file in `folder`. `place` names the table in errors."""
    given = convert(table, _SiteTable, place)
    options = convert(table, Options, place)
    if options.ca_bundle:
        options = dataclasses.replace(options, ca_bundle=str(_resolve(folder, options.ca_bundle)))
    try:
        if not re.fullmatch(r"\w[\w.+ -]*", given.name):
            raise UsageError("name becomes a folder, so use letters, digits, dots and dashes.")
        if given.baseline and not given.rules:
            raise UsageError("baseline needs rules. Add that key, or drop this one.")
        if given.pattern:
            from crawler.discovery.versions import expand_pattern

            expand_pattern(given.pattern, date.today())  # Raises for a bad pattern.
        versions = version_names(given.versions) or [ROOT_VERSION]
        for selector in filter(is_selector, versions):
            select_versions(selector, {})  # Raises for a range whose ends are not releases.
        is_url = "://" in given.base_url
        address = given.base_url if is_url else str(_resolve(folder, given.base_url))
        return SiteConfig(
            name=given.name,
            site=Site.parse(address),
            versions=None if versions == ["all"] else versions,
            pattern=given.pattern,
            options=options,
            rules_file=_resolve(folder, given.rules) if given.rules else None,
            baseline_file=_resolve(folder, given.baseline) if given.baseline else None,
            credential_variables=(given.token_env, given.username_env, given.password_env),
            address=address,
            usage=_read_usage(given, folder),
        )
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from error


def _read_usage(given: _SiteTable, folder: Path) -> Usage | None:
    if not (given.uses or given.sources or given.compile or given.exclude):
        return None
    if not (given.uses and given.sources):
        raise UsageError("to check your code, give both uses and sources.")
    if is_selector(given.uses) or not is_release_name(version := version_name(given.uses)):
        raise UsageError(f'uses must be one release, such as "1.2", and not {given.uses!r}.')
    sources = [given.sources] if isinstance(given.sources, str) else given.sources
    paths = tuple(_resolve(folder, path) for path in sources)
    return Usage(version, paths, given.compile, tuple(given.exclude))


def _resolve(folder: Path, path: str) -> Path:
    return folder / Path(path).expanduser()
