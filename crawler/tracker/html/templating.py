"""Renders the Jinja templates. Every value is escaped, and no control character gets through."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile, zip_longest

import jinja2

from crawler.model.versions import ROOT_VERSION
from crawler.render.outline import GROUPS, VERDICTS, Line
from crawler.text import counted, printable
from crawler.tracker.html import addresses
from crawler.tracker.records import BriefLine, VersionMove, VersionRecord

TITLE = "Release tracker"
ENTRIES_IN_VIEW = 5
"""How many entries of each section a release's page shows. The rest are folded."""


def render(template: str, **values: object) -> str:
    return printable(_environment().get_template(template).render(values))


def version_label(version: VersionRecord) -> str:
    """Return a version's name for readers, such as "1.2" or "latest (1.2)"."""
    if version.name == ROOT_VERSION:
        return version.project_number or "Current build"
    has_number = version.project_number not in (None, version.name) and not version.is_release
    return f"{version.name} ({version.project_number})" if has_number else version.name


def describe_move(move: VersionMove) -> str:
    subject = "the build" if move.version == ROOT_VERSION else move.version
    if move.old_number and move.new_number and move.old_number != move.new_number:
        return f"{subject} moved from {move.old_number} to {move.new_number}"
    return f"{subject} changed"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        TITLE=TITLE,
        IN_VIEW=ENTRIES_IN_VIEW,
        INDEX=addresses.INDEX,
        FEED=addresses.FEED,
        EXPLORER=addresses.EXPLORER,
        GROUPS=GROUPS,
        VERDICTS=VERDICTS,
        explorer_link=addresses.explorer_link,
    )
    environment.filters.update(
        split_after_scopes=re.compile(r"(?<=::)").split,
        split_at_more=re.compile(r"(?<= )(and [0-9,]+ more)").split,
        changes_page=addresses.changes_page,
        counted=counted,
        interleaved=_interleaved,
        label=version_label,
        number="{:,}".format,
        sentence=lambda words: f"{words[:1].upper()}{words[1:]}.",
        leading_short_lines=_leading_short_lines,
        slug=addresses.version_slug,
        utc=lambda seconds, form: datetime.fromtimestamp(seconds, UTC).strftime(form),
        describe_move=describe_move,
    )
    return environment


def _leading_short_lines(lines: Sequence[Line]) -> int:
    """Count the first few lines that have no long list, such as "write B in place of A"."""
    return len(list(takewhile(lambda line: sum(map(len, line.names)) <= 4, lines[:4])))


def _interleaved(line: Line | BriefLine) -> list[tuple[str, object]]:
    """Pair each run of our words with the name or names that follow it, or with None."""
    return list(zip_longest(line.template.replace("->", "→").split("{}"), line.names))
