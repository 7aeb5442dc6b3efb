"""The site, cache and options that a command line means, and the graphs that it asks for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from crawler.cli.console import say_to_stderr
from crawler.errors import UsageError
from crawler.model.options import Options

if TYPE_CHECKING:
    from crawler.fetch.credentials import Credentials
    from crawler.model.graph import Graph
    from crawler.workspace.cached import CachedSite
    from crawler.workspace.config import Config, SiteConfig
    from crawler.workspace.snapshot import Snapshot


class SiteArguments(TypedDict):
    """The keywords that `crawl`, `upgrade`, `supports` and `headers` take to reach a site."""

    base_url: str | None
    cache_dir: str | Path | None
    offline: bool
    options: Options
    credentials: "Credentials | None"


@dataclass(frozen=True)
class CommonFlags:
    """The flags that every command takes. A flag outranks the configuration."""

    given_url: str | None = None
    site_name: str | None = None
    given_config: str | None = None
    given_cache_dir: str | None = None
    json: bool = False
    given_options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def config_file(self) -> Path:
        from crawler.workspace.config import find_config

        return find_config(self.given_config)

    @cached_property
    def config(self) -> "Config":
        from crawler.workspace.config import read_config

        return read_config(self.config_file)

    @cached_property
    def named_site(self) -> "SiteConfig | None":
        if self.site_name is None:
            return None
        if self.given_url:
            raise UsageError("--site and a base URL both name the site. Drop one.")
        return self.config.site_named(self.site_name)

    @property
    def base_url(self) -> str | None:
        return self.named_site.address if self.named_site else self.given_url

    @property
    def cache_dir(self) -> str | Path | None:
        return self.given_cache_dir or (self.config.cache_dir if self.named_site else None)

    @property
    def options(self) -> Options:
        defaults = self.named_site.options if self.named_site else Options()
        return replace(defaults, **self.given_options)

    @property
    def credentials(self) -> "Credentials | None":
        """The credentials to send, or None to take them from the environment.

        As in `sync`, a named site gets only its own, never those of the environment.
        """
        from crawler.fetch.credentials import Credentials

        if self.named_site is None:
            return None
        return self.named_site.credentials() or Credentials("")

    def site_arguments(self, *, offline: bool) -> SiteArguments:
        """The arguments for a job that uses the site. An offline one needs no credentials."""
        return SiteArguments(
            base_url=self.base_url,
            cache_dir=self.cache_dir,
            offline=offline,
            options=self.options,
            credentials=None if offline else self.credentials,
        )

    @contextmanager
    def cached_site(self, versions: Sequence[str] = ()) -> Iterator["CachedSite"]:
        """Open the site in the cache, and on closing it print any warnings about its graphs."""
        from crawler.workspace.cached import open_cached_site

        with open_cached_site(
            versions, self.base_url, self.cache_dir, self._site_flags, tell=say_to_stderr
        ) as site:
            yield site
        say_to_stderr(*(f"note: {warning}" for warning in site.warnings))

    def one_graph(self, versions: Sequence[str]) -> "Graph":
        """The graph of the one version that `versions` names, or else of the newest."""
        with self.cached_site(versions) as site:
            return site.graph(site.one())

    def snapshot(
        self, typed: str, *, with_names: bool = False, with_texts: bool = False
    ) -> "Snapshot":
        """Read the argument `typed`, which names a cached version, a graph's JSON or a folder."""
        from crawler.workspace import snapshot

        if "://" in typed:  # The message leaves the URL out, as it may hold a password.
            raise UsageError("A URL is an extra argument here. Name the site with --base-url.")
        if typed.endswith(".json"):
            return snapshot.from_json(Path(typed))
        if snapshot.names_a_folder(typed, self.base_url, self.cache_dir):
            read = snapshot.from_folder(Path(typed), with_names=with_names, with_texts=with_texts)
            say_to_stderr(*(f"note: {typed}: {note}" for note in read.notes))
            return read
        with self.cached_site([typed]) as site:
            return snapshot.from_cache(
                site, site.one(), with_names=with_names, with_texts=with_texts
            )

    @property
    def _site_flags(self) -> list[str]:
        """The flags that name a configured site in a suggested command, with its credentials."""
        if self.site_name is None:
            return []
        flags = {
            "--site": self.site_name,
            "--config": self.given_config,
            "--cache-dir": self.given_cache_dir,
        }
        return [word for flag, value in flags.items() if value for word in (flag, value)]
