"""A finding before it has a place."""

from typing import NamedTuple

from crawler.model.findings import VERDICTS, Finding, Fix, Verdict


class Loss(NamedTuple):
    """What the upgrade takes away, and how sure that is."""

    verdict: Verdict
    kind: str
    name: str
    cause: str
    since: str
    fix: Fix | None = None
    doubt: str | None = None
    """Why it is not `breaks`."""

    @property
    def gravity(self) -> int:
        return -VERDICTS.index(self.verdict)

    def doubted(self, doubt: str | None, verdict: Verdict = "at_risk") -> "Loss":
        """The first doubt is the one that is told."""
        return self._replace(verdict=verdict, doubt=doubt) if doubt and not self.doubt else self

    def at(self, path: str, line: int | None) -> Finding:
        doubt = f" {self.doubt}." if self.doubt else ""
        message = f"{self.cause}.{doubt}"
        return Finding(
            path, line, self.verdict, self.kind, self.name, self.since, message, self.fix
        )
