"""What to call a version in a heading. `.` says nothing, and nor does `latest` to `latest`."""

from crawler.model.graph import Graph
from crawler.model.versions import ROOT_VERSION, is_numbered

_LONGEST = 100


def title(graph: Graph, label: str | None = None) -> str:
    """`label` is the file or folder that the graph came from."""
    name = graph.versions[0].name
    if name != ROOT_VERSION:
        return name
    return _project(graph) or _tail(label, 1) or graph.versions[0].project_name or "the site"


def titles(old: Graph, new: Graph, labels: tuple[str, str] | None = None) -> tuple[str, str]:
    """Two titles that differ, if anything tells the versions apart."""
    was, now = labels or (None, None)
    plain = title(old, was), title(new, now)
    depths = range(1, max(len((label or "").split("/")) for label in (was, now)) + 1)
    choices = [plain, (_project(old), _project(new))]
    choices += [(_tail(was, depth), _tail(now, depth)) for depth in depths]
    for first, second in choices:
        if first and second and first != second:
            return first, second
    return plain if is_numbered(plain[0]) else (f"{plain[0]} before", f"{plain[1]} now")


def _project(graph: Graph) -> str | None:
    name, number = graph.versions[0].project_name, graph.versions[0].project_number
    return f"{name or ''} {number}".strip()[:_LONGEST] if number else None


def _tail(label: str | None, depth: int) -> str:
    parts = [part for part in (label or "").replace("\\", "/").split("/") if part not in ("", ".")]
    return "/".join(parts[-depth:])
