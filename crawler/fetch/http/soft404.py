"""Learns how a host answers for a file that it lacks, when that answer is not 404."""

import asyncio
from collections.abc import Awaitable, Callable

from crawler.doxygen.maps import parse_map
from crawler.fetch.outcomes import WRONG_BODIES, Failed, Fault, Fetched

Parse = Callable[[bytes], object]


class Soft404Detector:
    """Buckets answer 403, and single-page hosts send their home page with status 200.

    An outage can look the same. So an answer counts only if a made-up name gets it every time,
    while the file list loads in between.
    """

    def __init__(
        self,
        file_list: str,
        parse_list: Parse,
        attempt: Callable[[str, Parse], Awaitable[object]],
        trials: int,
    ) -> None:
        self.notes: list[str] = []
        self._file_list = file_list
        self._parse_list = parse_list
        self._attempt = attempt
        self._trials = trials
        self._answers: dict[str, str | None] = {}
        self._learning = asyncio.Lock()

    async def means_absent(self, failure: Failed) -> bool:
        is_forbidden = failure.status == 403
        if not (is_forbidden or failure.fault in (*WRONG_BODIES, Fault.LEFT_SITE)):
            return False
        # Some hosts forbid maps alone. A true catch-all does not care about the extension.
        extension = "map" if is_forbidden else "html"
        async with self._learning:
            if extension not in self._answers:
                self._answers[extension] = await self._learn(extension)
        return failure.answer is not None and failure.answer == self._answers[extension]

    async def _learn(self, extension: str) -> str | None:
        folder, slash, _ = self._file_list.rpartition("/")
        made_up = f"{folder}{slash}doxycrawl__no__such__file__incl.{extension}"
        answers = set()
        for _trial in range(self._trials):
            outcome = await self._attempt(made_up, parse_map)
            if not isinstance(outcome, Failed):
                return None
            answers.add(outcome.answer)
            found_list = await self._attempt(self._file_list, self._parse_list)
            if len(answers) > 1 or not isinstance(found_list, Fetched):
                return None
        self.notes.append(
            "The host answers 403 for maps that it lacks or hides."
            if extension == "map"
            else "The host answers for missing files with a catch-all page, which counts as a 404."
        )
        return answers.pop()
