"""The commands for a first look at the tool: `demo`, `help` and `completion`."""

import click

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import CommonFlags
from crawler.cli.console import Exit, say, say_to_stderr, verbosity
from crawler.cli.root import command_names, root
from crawler.errors import UsageError, suggestion


@subcommand("demo", example="")
@click.option("--output", type=click.Path(), metavar="FILE", help="Also write the graph.")
def demo_command(common: CommonFlags, output: str | None) -> int:
    """Crawl a bundled sample site, with no network."""
    import os

    from crawler.cli.running import run
    from crawler.cli.summary import say_crawl_result
    from crawler.cli.tour import Tour
    from crawler.demo import VERSIONS, serve_demo_site
    from crawler.model.site import is_demo_site
    from crawler.store.cache import Cache
    from crawler.store.location import cache_folder

    if common.given_url or common.site_name:
        raise UsageError(
            "The demo serves its own site. Drop --base-url and --site, or drop `demo`."
        )
    os.environ["no_proxy"] = "*"
    with Cache(common.cache_dir, writable=True) as cache:
        cache.delete([manifest for manifest in cache.manifests() if is_demo_site(manifest.site)])
        is_alone = not cache.manifests()
    with serve_demo_site() as url:
        result = run(crawler.crawl(VERSIONS, base_url=url, cache_dir=cache.folder))
    code = say_crawl_result(result, output, json=common.json, offline=False)

    tour = Tour(url, cache.folder)
    tour.write()
    flags = [] if is_alone else ["--base-url", url]
    if cache.folder != cache_folder():
        flags += ["--cache-dir", str(cache.folder)]
    if common.json or output == "-":
        say_to_stderr(*tour.pages())
    elif verbosity() >= 0:
        say(*tour.answers(), *tour.next_steps(flags), *tour.pages())
    return code


def _complete_command(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    return [name for name in command_names() if name.startswith(typed)]


@subcommand("help", example="cache prune")
@click.argument("words", metavar="[COMMAND]", nargs=-1, shell_complete=_complete_command)
def help_command(common: CommonFlags, words: tuple[str, ...]) -> int:
    """Show a command's flags and an example."""
    if words and words[0] not in command_names():
        hint = suggestion(words[0], command_names())
        raise UsageError(f"There is no command {words[0]}.{hint} See: crawl --help")
    return int(root.main([*words, "--help"], "crawl", standalone_mode=False))


@subcommand("completion", example="bash")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion_command(common: CommonFlags, shell: str) -> int:
    """Print the script that completes commands, versions and files in a shell.

    \b
      bash, zsh:  eval "$(crawl completion bash)"
      fish:       crawl completion fish | source
    """
    from click.shell_completion import get_completion_class

    completion = get_completion_class(shell)
    assert completion
    say(completion(root, {}, "crawl", "_CRAWL_COMPLETE").source())
    return Exit.OK
