"""The Jinja environment: every value is escaped, and no control character gets through."""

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
from crawler.tracker.html.records import BriefLine, NameMove, VersionRecord

TITLE = "Release tracker"
ENTRIES_IN_VIEW = 5
"""Of each list on a release's page. The rest are folded."""


def render(template: str, **values: object) -> str:
    return printable(_environment().get_template(template).render(values))


def version_label(version: VersionRecord) -> str:
    if version.name == ROOT_VERSION:
        return version.project_number or "Current build"
    is_telling = version.project_number not in (None, version.name) and not version.is_release
    return f"{version.name} ({version.project_number})" if is_telling else version.name


def what_moved(move: NameMove) -> str:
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
        after_scopes=re.compile(r"(?<=::)").split,
        around_more=re.compile(r"(?<= )(and [0-9,]+ more)").split,
        changes_page=addresses.changes_page,
        counted=counted,
        interleaved=_interleaved,
        label=version_label,
        number="{:,}".format,
        sentence=lambda words: f"{words[:1].upper()}{words[1:]}.",
        short_at_start=_short_at_start,
        slug=addresses.version_slug,
        utc=lambda seconds, form: datetime.fromtimestamp(seconds, UTC).strftime(form),
        what_moved=what_moved,
    )
    return environment


def _short_at_start(lines: Sequence[Line]) -> int:
    """How many of the first few lines have no long list, such as "in place of A, write B"."""
    return len(list(takewhile(lambda line: sum(map(len, line.names)) <= 4, lines[:4])))


def _interleaved(line: Line | BriefLine) -> list[tuple[str, object]]:
    """Our words, each run of them with the site's name or names that follow it."""
    return list(zip_longest(line.template.replace("->", "→").split("{}"), line.names))
