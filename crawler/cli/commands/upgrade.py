"""The commands about the user's own code: `upgrade`, `supports` and `headers`."""

import shlex
from functools import partial
from typing import TYPE_CHECKING

import click

from crawler.cli.command import Handler, network_options, positive, subcommand, version_option
from crawler.cli.common import CommonFlags
from crawler.cli.completion import complete_version
from crawler.cli.console import (
    Exit,
    say,
    say_json,
    say_table,
    say_to_stderr,
    verbosity,
    write_output,
)
from crawler.errors import UsageError
from crawler.model.versions import ROOT_VERSION
from crawler.text import counted, printable, some_of

if TYPE_CHECKING:
    from crawler.upgrading.result import ReleaseSupport, Supports, Upgrade

_COLOURS = {"breaks": "red", "at_risk": "yellow", "cannot_tell": "cyan"}


def _source_options(handler: Handler) -> Handler:
    """Add the flags about the user's files, which `upgrade` and `supports` share."""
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
    help="Run whatever compile_commands.json names; or no compiler. Default: only a GCC or Clang "
    "from outside the project.",
)
@_source_options
@click.option("--strict", is_flag=True, help="Exit with 4 for what is at risk, too.")
@click.option(
    "--format", type=click.Choice(["text", "json", "markdown", "github", "sarif"]), default="text"
)
@click.option("--offline", is_flag=True, help="Use the cache alone.")
@click.option("--refresh", is_flag=True, default=None, help="Revalidate both versions first.")
@network_options
def upgrade_command(
    common: CommonFlags,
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
            exclude=exclude,
            fix=fix,
            patch=patch,
            compile=compile,
            jobs=jobs,
            **common.site_arguments(offline=offline),
            on_progress=on_progress,
            on_compiled=on_progress and partial(on_progress, doing="Compiling against"),
        )
        result = run(job)
    _say_upgrade(result, format, was_fixed=fix)
    if result.count("breaks") or (strict and result.count("at_risk")):
        return Exit.FINDINGS
    return Exit.PARTIAL if result.count("cannot_tell") or not result.complete else Exit.OK


def _say_upgrade(result: "Upgrade", format: str, *, was_fixed: bool) -> None:
    from crawler.upgrading.report import as_report, coverage_line, edits, manual_edits, summary

    say_to_stderr(*(f"note: {note}" for note in result.notes))
    verdict, limits = summary(result, was_fixed=was_fixed), coverage_line(result)
    if format == "json":
        say_json(_json_safe(result))
    elif result.patch is not None:
        write_output("-", result.patch.encode("utf-8", "surrogateescape"))
        say_to_stderr(*manual_edits(result), verdict.replace("--fix", "The patch"), limits)
    elif format != "text":
        from crawler.render.findings import RENDERERS

        say(RENDERERS[format](as_report(result, was_fixed=was_fixed)).removesuffix("\n"))
    else:
        _say_findings(result)
        if verbosity() >= 0:
            say(*edits(result), *manual_edits(result), verdict, limits)


def _say_findings(result: "Upgrade") -> None:
    from crawler.upgrading.report import entries

    for entry in entries(result.findings, full=verbosity() > 0):
        place = click.style(f"{printable(entry.place)}:", bold=True)
        label = click.style(f"{entry.label}:", fg=_COLOURS[entry.verdict], bold=True)
        click.echo(f"{place} {label} {printable(entry.message)}")
        say(*(f"    {line}" for line in entry.details), "")


def _json_safe(result: object) -> object:
    """Replace the bytes of a path or a patch that are not UTF-8, which JSON cannot hold."""
    import msgspec

    def cleaned(value: object) -> object:
        if isinstance(value, str):
            return value.encode("utf-8", "replace").decode()
        if isinstance(value, dict):
            return {key: cleaned(each) for key, each in value.items()}
        return list(map(cleaned, value)) if isinstance(value, list | tuple) else value

    return cleaned(msgspec.to_builtins(result))


@subcommand("supports", example="build/ --version 21.05.. --require")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@version_option("A release, or a range such as A..B. Repeatable. Default: every release.")
@click.option("--require", is_flag=True, help="Exit with 4 if one of them breaks your code.")
@_source_options
@click.option("--offline", is_flag=True, help="Use the cache alone.")
@click.option("--refresh", is_flag=True, default=None, help="Revalidate the releases first.")
@network_options
def supports_command(
    common: CommonFlags,
    paths: tuple[str, ...],
    versions: tuple[str, ...],
    require: bool,
    jobs: int | None,
    exclude: tuple[str, ...],
    offline: bool,
) -> int:
    """Find the releases against which your code compiles.

    Each PATH is a compile_commands.json or its folder. Other files and folders are compiled with
    $CXX or $CC, and $CPPFLAGS with $CXXFLAGS or $CFLAGS.
    """
    from crawler.cli.running import progress_bar, run
    from crawler.upgrading.supports import supports

    with progress_bar() as on_progress:
        job = supports(
            paths,
            versions,
            exclude=exclude,
            jobs=jobs,
            **common.site_arguments(offline=offline),
            on_progress=on_progress,
            on_compiled=on_progress and partial(on_progress, doing="Compiling against"),
        )
        result = run(job)
    say_to_stderr(*(f"note: {note}" for note in result.notes))
    if common.json:
        say_json(_json_safe(result))
    else:
        say_table(("Release", "Verdict", "First error"), map(_support_cells, result.rows))
        say_to_stderr(_support_summary(result))
    verdicts = {row.verdict for row in result.rows}
    if require and "breaks" in verdicts:
        return Exit.FINDINGS
    return Exit.PARTIAL if "cannot_tell" in verdicts else Exit.OK


def _support_cells(row: "ReleaseSupport") -> tuple[str, str, str]:
    first = f"{row.first.place}: {row.first.message}" if row.first else ""
    return row.version, row.verdict.replace("_", " "), first


def _support_summary(result: "Supports") -> str:
    if result.oldest is None:
        return "Your code is not known to compile with any of these releases."
    if result.oldest != result.newest:
        releases = f"{result.oldest} to {result.newest}"
    else:
        releases = "these sources" if result.oldest == ROOT_VERSION else result.oldest
    working = [row.version for row in result.rows if row.verdict == "compiles"]
    earlier = working[: working.index(result.oldest)]
    also = f", and before a gap with {', '.join(earlier)}" if earlier else ""
    return f"Your code compiles with {releases}{also}. Not checked: linking, behaviour."


@subcommand("headers", example="22.02 --output armnn-22.02")
@click.argument("version", shell_complete=complete_version)
@click.option("--output", required=True, type=click.Path(), metavar="DIR", help="Where to write.")
@click.option("--offline", is_flag=True, help="Use the cache alone.")
@click.option("--refresh", is_flag=True, default=None, help="Revalidate the version first.")
@network_options
def headers_command(common: CommonFlags, version: str, output: str, offline: bool) -> int:
    """Rebuild a version's headers from its source listings.

    It prints the compiler flags that find them, and overwrites only what it wrote before.
    """
    from crawler.cli.running import progress_bar, run
    from crawler.upgrading.headers import headers

    with progress_bar() as on_progress:
        job = headers(
            version,
            output,
            **common.site_arguments(offline=offline),
            on_progress=on_progress,
        )
        result = run(job)
    say_to_stderr(*(f"note: {note}" for note in result.notes))
    if common.json:
        say_json(result)
    else:
        say_to_stderr(
            f"Wrote {counted(len(result.files), 'header')} of {result.version} to {output}."
        )
        if missing := result.missing:
            names = some_of(missing, len(missing) if verbosity() > 0 else 10)
            say_to_stderr(
                f"The site lacks {counted(len(missing), 'header')} of the library: {names}."
            )
        say(shlex.join(f"-I{folder}" for folder in result.include_dirs))
    return Exit.OK if result.complete else Exit.PARTIAL
