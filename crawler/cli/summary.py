"""A crawl's summary, for a person."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from crawler.cli.console import Exit, say, say_json, say_to_stderr, verbosity, write_output
from crawler.crawling.results import CrawlResult
from crawler.model.graph import SOURCES
from crawler.model.reasons import Failure
from crawler.model.site import Site
from crawler.model.versions import ROOT_VERSION
from crawler.text import byte_size, counted, some_of


def say_crawl_result(result: CrawlResult, output: str | None, *, json: bool, offline: bool) -> int:
    """Write the graph and the summary where the flags say, and return the exit code."""
    if output:
        write_output(output, result.graph.to_json())
    if output == "-":
        say_to_stderr(*summary_lines(result, offline=offline))
    elif json:
        say_json(result.summary())
    elif verbosity() >= 0:
        say(*summary_lines(result, offline=offline))
    if result.graph.complete:
        return Exit.OK
    shows_notes = verbosity() >= 0 and (output == "-" or not json)
    for version in result.versions:
        say_failures(version.name, version.details.failures)
        if version.details.failures and not shows_notes:
            say_to_stderr(*version.details.notes, always=True)
    if not (offline or _is_from_sources(result)):
        say_to_stderr("Run the command again to fetch what is missing.", always=True)
    return Exit.PARTIAL


def summary_lines(result: CrawlResult, *, offline: bool) -> Iterator[str]:
    summary = result.summary()
    yield Site(summary["site"]).address
    for version in summary["versions"]:
        yield ""
        yield from _version_lines(version)
    if len(result.versions) > 1:
        yield from ("", f"Together: {counts_line(summary)}")
    yield from result.notes
    yield ""
    yield from unsettled_lines(
        summary["unsettled"], 0 if _is_from_sources(result) else summary["without_listing"]
    )
    yield from _unclear_lines(result.graph.unclear_listings)
    if summary["most_included"]:
        yield from ("", "Most included directly:")
        yield from (f"  {row['includers']:>5,}  {row['file']}" for row in summary["most_included"])
    work = f"{counted(result.requests, 'request')}, {byte_size(result.bytes)}"
    if not result.requests:
        work = "Rebuilt from the cache" if offline else "Read from the folder"
    yield from ("", f"{work} in {result.seconds:.1f} s. Cache: {result.cache_dir}")


def _is_from_sources(result: CrawlResult) -> bool:
    return all(version.is_from_sources for version in result.graph.versions)


def _version_lines(version: dict[str, Any]) -> Iterator[str]:
    name, number = version["name"], version["project_number"]
    facts = [number if number != name else None, version["generator"]]
    title = "This build" if name == ROOT_VERSION else name
    about = f" ({', '.join(filter(None, facts))})" if any(facts) else ""
    state = "" if version["complete"] else ": INCOMPLETE"
    if version["generator"] == SOURCES:
        title = "This folder" if name == ROOT_VERSION else name
        yield title + about + (": unchanged" if version["up_to_date"] else state)
        yield from (f"  {line}" for line in (counts_line(version), *version["notes"]))
        return
    yield title + about + (": its file list is unchanged" if version["up_to_date"] else state)
    yield f"  {counts_line(version)}"
    maps, pages = counted(version["maps"], "map"), counted(version["pages"], "page")
    if version["listings"]:
        yield f"  from {maps}, {pages} and {counted(version['listings'], 'listing')}"
    else:
        yield f"  from {maps} and {pages}"
    yield from (f"  {note}" for note in version["notes"])
    if version["up_to_date"]:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(version["checked_at"]))
        yield f"  Only that was checked. Everything last was on {when}; --refresh does it now."
    elif version["provisional"] and version["complete"]:
        yield "  Provisional: the site may still be changing, so the next crawl checks everything."


def counts_line(counts: dict[str, Any]) -> str:
    parts = [counted(counts["files"], "file"), counted(counts["includes"], "include")]
    if counts["possible_includes"]:
        parts[-1] += f" proven and {counts['possible_includes']:,} more possible"
    if counts["externals"] is not None:
        parts.append(counted(counts["externals"], "external include"))
    return ", ".join(parts)


def unsettled_lines(groups: list[dict[str, Any]], without_listing: int) -> Iterator[str]:
    """Describe the unsettled files, which come grouped by reason, and those without a listing."""
    if groups:
        yield "Unsettled:"
    elif without_listing:
        yield "Nothing is unsettled in the configuration that the site documents."
    else:
        yield "Nothing is unsettled: every file's includes are known."
    for group in groups:
        files = group["files"]
        yield f"  {counted(len(files), 'file')}, {group['reason']}"
        yield f"    {some_of(files, len(files) if verbosity() > 0 else 3)}"
    if without_listing:
        yield (
            f"No listing was read for {counted(without_listing, 'file')}, so an include there "
            "under an #if that Doxygen did not take is not shown."
        )


def _unclear_lines(notes: Mapping[str, str]) -> Iterator[str]:
    if notes:
        yield f"The code of {counted(len(notes), 'file')} cannot be told for sure:"
    shown = list(notes)[: None if verbosity() > 0 else 3]
    yield from (f"  {path}: {notes[path]}" for path in shown)
    if rest := len(notes) - len(shown):
        yield f"  and {rest:,} more; -v lists them"


def say_failures(version: str, failures: Sequence[Failure]) -> None:
    """Name each resource that could not be fetched, even under -q."""
    if failures:
        lines = (f"  {failure.resource}: {failure.cause}" for failure in failures)
        count = counted(len(failures), "resource")
        subject = "The crawl" if version == ROOT_VERSION else version
        say_to_stderr(f"{subject} is incomplete: {count} could not be had.", *lines, always=True)
