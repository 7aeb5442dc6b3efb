"""Turns a problem at a place into a finding, with its sentence."""

from crawler.analysis.graph.doubt_words import describe
from crawler.model.findings import Finding
from crawler.upgrading.static.problem import Cause, Problem

_KINDS_AND_SENTENCES = {
    Cause.HEADER_MOVED: ("header_moved", "{name} moved to {other}"),
    Cause.HEADER_REMOVED: ("header_removed", "{name} was removed"),
    Cause.HEADER_REMOVED_FOR_UNLISTED: (
        "header_removed",
        "{name} was removed; the library now includes {other}, which is not on the site",
    ),
    Cause.HEADER_LEFT_SITE: ("header_removed", "{name} may have been removed"),
    Cause.HEADER_NEVER_LISTED: ("header_unlisted", "{name} may lead into the library"),
    Cause.HEADER_WARNS: ("header_deprecated", '{name} now warns: "{other}"'),
    Cause.HEADER_REFUSES: ("header_deprecated", '{name} now stops with an error: "{other}"'),
    Cause.NAME_GONE: ("name_removed", "{name} is gone: {header} declared it"),
    Cause.NAME_UNSEEN: (
        "name_removed",
        "{name} is in no header that was read: {header} declared it",
    ),
    Cause.DEFINITION_GONE: (
        "name_removed",
        "{header} now only forward-declares {name}; no header defines it",
    ),
    Cause.DEFINITION_NOT_INCLUDED: (
        "name_not_included",
        "{header} now only forward-declares {name}; {other} defines it",
    ),
    Cause.CAME_WITH_REMOVED_HEADER: (
        "name_not_included",
        "{name} came with {header}, which was removed; {other} declares it",
    ),
    Cause.DECLARED_CONDITIONALLY: ("name_not_included", "{other} no longer always declares {name}"),
    Cause.INCLUDE_DROPPED: (
        "name_not_included",
        "{header} no longer includes {other}, which declares {name}",
    ),
    Cause.DECLARATION_MOVED: (
        "name_not_included",
        "{header} no longer declares {name}; {other} does",
    ),
    Cause.NAME_NOT_BROUGHT_IN: (
        "name_not_included",
        "{header} no longer brings in {name}; {other} declares it",
    ),
    Cause.EXTERNAL_DROPPED: (
        "external_lost",
        "{header} no longer brings in <{other}>, where {name} comes from",
    ),
    Cause.ERROR_REACHED: ("error_reached", "The new version leads to your #error"),
}


def as_finding(problem: Problem, path: str, line: int | None) -> Finding:
    kind, sentence = _KINDS_AND_SENTENCES[problem.cause]
    message = sentence.format(**problem._asdict())
    if problem.successor:
        message += f", and {problem.successor} seems to take its place"
    message += f". But {describe(problem.doubt)}." if problem.doubt else "."
    since, is_exact = problem.since
    verdict, name, fix = problem.verdict, problem.name, problem.fix
    return Finding(path, line, verdict, kind, name, since, message, fix, since_is_exact=is_exact)
