"""`crawl upgrade`."""

from functools import partial
from typing import TYPE_CHECKING

import click

from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.completion import complete_version
from crawler.cli.console import Exit, say, say_aside, say_json, verbosity, write_output
from crawler.cli.flags import Handler, network_options, positive
from crawler.errors import UsageError
from crawler.text import printable

if TYPE_CHECKING:
    from crawler.upgrading.result import Upgrade

_COLOURS = {"breaks": "red", "at_risk": "yellow", "cannot_tell": "cyan"}


def source_options(handler: Handler) -> Handler:
    """The flags about the user's files, which `supports` has too."""
    jobs = "Compilers to run at once. Default: the number of cores."
    exclude = "Leave out files or folders. Repeatable."
    handler = click.option("--exclude", multiple=True, metavar="PATTERN", help=exclude)(handler)
    return click.option("--jobs", "-j", type=positive, metavar="N", help=jobs)(handler)


@subcommand("upgrade", example="21.02 22.02 build/ --fix")
@click.argument("old", shell_complete=complete_version)
@click.argument("new", shell_complete=complete_version)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--fix", is_flag=True, help="Add and replace includes in your files.")
@click.option("--patch", is_flag=True, help="Print those edits for git apply, and change nothing.")
@click.option(
    "--compile/--no-compile",
    default=None,
    help="Run whatever the database names; or no compiler at all. Default: only a GCC or Clang "
    "from outside the project.",
)
@source_options
@click.option("--strict", is_flag=True, help="Exit with 4 for what is at risk, too.")
@click.option(
    "--format", type=click.Choice(["text", "json", "markdown", "github", "sarif"]), default="text"
)
@click.option("--offline", is_flag=True, help="Use the cache alone.")
@click.option("--refresh", is_flag=True, default=None, help="Revalidate both versions first.")
@network_options
def command(
    common: Common,
    old: str,
    new: str,
    paths: tuple[str, ...],
    fix: bool,
    patch: bool,
    compile: bool | None,
    jobs: int | None,
    exclude: tuple[str, ...],
    strict: bool,
    format: str,
    offline: bool,
) -> int:
    """Find what a new version breaks in your code, and fix its includes.

    Your own compiler judges, with the new version's headers in place of the installed ones. OLD
    and NEW are versions, or folders of the library's sources. Each PATH is a compile_commands.json
    or its folder, or else a source file or folder.
    """
    from crawler.cli.running import progress_bar, run
    from crawler.upgrading.job import upgrade

    format = "json" if common.json else format
    if patch and format not in ("text", "json"):
        raise UsageError(f"--patch prints a diff, so it cannot print {format} too. Drop one.")
    with progress_bar() as on_progress:
        job = upgrade(
            old,
            new,
            paths,
            base_url=common.base_url,
            cache_dir=common.cache_dir,
            offline=offline,
            exclude=exclude,
            fix=fix,
            patch=patch,
            compile=compile,
            jobs=jobs,
            options=common.options,
            credentials=None if offline else common.credentials,
            on_progress=on_progress,
            on_compiled=on_progress and partial(on_progress, doing="Compiling against"),
        )
        result = run(job)
    present(result, format, was_fixed=fix)
    if result.count("breaks") or (strict and result.count("at_risk")):
        return Exit.NO
    return Exit.PARTIAL if result.count("cannot_tell") or not result.complete else Exit.OK


def present(result: "Upgrade", format: str, *, was_fixed: bool) -> None:
    from crawler.upgrading.report import as_report, edits, manual_edits, not_checked, summary

    say_aside(*(f"note: {note}" for note in result.notes))
    closing = summary(result, was_fixed=was_fixed), not_checked(result)
    if format == "json":
        say_json(encodable(result))
    elif result.patch is not None:
        write_output("-", result.patch.encode("utf-8", "surrogateescape"))
        say_aside(*manual_edits(result), closing[0].replace("--fix", "The patch"), closing[1])
    elif format != "text":
        from crawler.render.findings import RENDERERS

        say(RENDERERS[format](as_report(result, was_fixed=was_fixed)).removesuffix("\n"))
    else:
        _say_findings(result)
        if verbosity() >= 0:
            say(*edits(result), *manual_edits(result), *closing)


def _say_findings(result: "Upgrade") -> None:
    from crawler.upgrading.report import entries

    for entry in entries(result.findings, full=verbosity() > 0):
        place = click.style(f"{printable(entry.place)}:", bold=True)
        label = click.style(f"{entry.label}:", fg=_COLOURS[entry.verdict], bold=True)
        click.echo(f"{place} {label} {printable(entry.message)}")
        say(*(f"    {line}" for line in entry.details), "")


def encodable(result: object) -> object:
    """JSON cannot hold the bytes of a path or a patch that are not UTF-8."""
    import msgspec

    def cleaned(value: object) -> object:
        if isinstance(value, str):
            return value.encode("utf-8", "replace").decode()
        if isinstance(value, dict):
            return {key: cleaned(each) for key, each in value.items()}
        return list(map(cleaned, value)) if isinstance(value, list | tuple) else value

    return cleaned(msgspec.to_builtins(result))
