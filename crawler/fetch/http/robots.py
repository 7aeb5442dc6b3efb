"""robots.txt, as RFC 9309 reads it."""

from crawler.fetch.http.client import AGENT_NAME

_PARSED_BYTES = 512 * 1024


class Robots:
    def __init__(self, body: bytes = b"") -> None:
        self._rules = None
        if body:
            from protego import Protego

            self._rules = Protego.parse(body[:_PARSED_BYTES].decode("utf-8-sig", errors="replace"))

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, AGENT_NAME)

    @property
    def crawl_delay(self) -> float:
        return (self._rules and self._rules.crawl_delay(AGENT_NAME)) or 0.0
