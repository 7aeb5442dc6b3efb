"""What the shell offers for an argument. Completion reads the cache, and never fails."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import TYPE_CHECKING

import click

from crawler.cli.common import CommonFlags
from crawler.errors import CrawlError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Completer = Callable[[click.Context, click.Parameter, str], list["CompletionItem"]]
_Offer = Callable[[CommonFlags, tuple[str, ...]], Iterable[str]]


def _completer(offer: _Offer, *, or_paths: bool = False) -> Completer:
    """Make a completer of `offer`. With `or_paths`, it offers files where no word fits."""

    def complete(ctx: click.Context, _: click.Parameter, typed: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        given = {f.name: ctx.params[f.name] for f in fields(CommonFlags) if f.name in ctx.params}
        try:
            words = dict.fromkeys(offer(CommonFlags(**given), ctx.params.get("versions") or ()))
        except (CrawlError, OSError):
            words = {}
        items = [CompletionItem(word) for word in words if word.startswith(typed)]
        if or_paths and not items:
            return [CompletionItem(typed, type="file")]
        return items

    return complete


def _versions(common: CommonFlags, _: tuple[str, ...]) -> list[str]:
    from crawler.workspace.cached import open_cached_site

    with open_cached_site((), common.base_url, common.cache_dir) as site:
        return site.versions()


def _files(common: CommonFlags, versions: tuple[str, ...]) -> list[str]:
    """Every ending of every file's path, since commands accept any of them."""
    from crawler.workspace.cached import open_cached_site

    with open_cached_site(versions, common.base_url, common.cache_dir) as site:
        paths = [file.path.split("/") for file in site.graph(site.chosen()[-1]).files]
    return sorted("/".join(parts[start:]) for parts in paths for start in range(len(parts)))


def _urls(common: CommonFlags, _: tuple[str, ...]) -> list[str]:
    from crawler.workspace.cached import cached_sites

    return [site.address for site in cached_sites(common.cache_dir)]


complete_version = _completer(_versions)
complete_graph = _completer(_versions, or_paths=True)
complete_file = _completer(_files)
complete_url = _completer(_urls, or_paths=True)
complete_site = _completer(lambda common, _: (site.name for site in common.config.sites))
