"""Learns how a host answers for a file that it lacks, when that answer is not 404."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import NamedTuple

from crawler.doxygen.maps import parse_map
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    WRONG_BODIES,
    Absent,
    Failed,
    Fault,
    Fetched,
    Unchanged,
    Validators,
)


class Question(NamedTuple):
    """A request that can be repeated."""

    name: str
    parse: Callable[[bytes], object]
    validators: Validators = NO_VALIDATORS

    @property
    def extension(self) -> str:
        _, dot, extension = self.name.rpartition("/")[2].rpartition(".")
        return dot and dot + extension


class Soft404Detector:
    """Buckets answer 403, and single-page hosts send their home page with status 200.

    An outage or a rate limiter can look the same. So an answer counts only if made-up names get
    it every time, while a witness loads in between. That is the resource of the same kind that
    was served last; the file list is a poor one, since a CDN is the likeliest to hold it.
    """

    def __init__(
        self, file_list: Question, ask: Callable[[Question], Awaitable[object]], trials: int
    ) -> None:
        self.notes: list[str] = []
        self._folder = file_list.name[: file_list.name.rfind("/") + 1]
        self._ask = ask
        self._trials = trials
        self._last_served = file_list
        self._witnesses: dict[str, Question] = {}
        """By extension, as are the next two."""
        self._says_404: set[str] = set()
        self._usual_words: dict[str, frozenset[str]] = {}
        self._last_check = (float("-inf"), False)
        """When a witness was last asked for, and whether it came."""
        self._busy = asyncio.Lock()

    def note(self, question: Question, outcome: object) -> None:
        if isinstance(outcome, Fetched):
            question = question._replace(validators=outcome.validators)
        if isinstance(outcome, Fetched | Unchanged):
            self._last_served = self._witnesses[question.extension] = question
        elif isinstance(outcome, Absent):
            self._says_404.add(question.extension)

    async def means_absent(self, question: Question, failure: Failed) -> bool:
        is_refusal = failure.fault is Fault.DENIED and not failure.needs_login
        is_stand_in = failure.fault in (*WRONG_BODIES, Fault.LEFT_SITE)
        if not (failure.answer and (is_refusal or is_stand_in)):
            return False
        if question.extension in self._says_404:
            return False
        # Some hosts forbid one kind of file. A true catch-all does not care about the extension.
        extension = question.extension if is_refusal else ".html"
        async with self._busy:
            if extension not in self._usual_words:
                self._usual_words[extension] = await self._learn(extension, question)
        if not self._is_usual(failure, extension):
            return False
        # A limiter may have set in since, with the very same answer.
        return is_stand_in or (
            await self._is_serving(question)
            and self._is_usual(await self._ask(question), extension)
        )

    def _is_usual(self, outcome: object, extension: str) -> bool:
        usual = self._usual_words[extension]
        return isinstance(outcome, Failed) and bool(usual) and usual <= _words_of(outcome)

    async def _learn(self, extension: str, asked: Question) -> frozenset[str]:
        """What the answers for missing files share, without their tokens, times and echoes."""
        answers: list[Failed] = []
        for trial in range(self._trials):
            made_up = f"{self._folder}doxycrawl__no__such__file{trial}__incl{extension}"
            outcome = await self._ask(Question(made_up, parse_map))
            if not (isinstance(outcome, Failed) and outcome.answer):
                return frozenset()
            answers.append(outcome)
            kinds = {(answer.answer or "").partition(" ")[0] for answer in answers}
            if len(kinds) > 1 or not await self._witness_loads(asked):
                return frozenset()
        status = answers[0].status
        note = (
            f"The host answers {status} for files that it lacks or hides."
            if status
            else "The host answers for missing files with a catch-all page, which counts as a 404."
        )
        self.notes += [note] if note not in self.notes else []
        return frozenset.intersection(*map(_words_of, answers))

    async def _is_serving(self, asked: Question) -> bool:
        """Whether a witness loads now. Refusals that come together share one request for it."""
        refused_at = monotonic()
        async with self._busy:
            if self._last_check[0] < refused_at:
                self._last_check = monotonic(), await self._witness_loads(asked)
            return self._last_check[1]

    async def _witness_loads(self, asked: Question) -> bool:
        witness = self._witnesses.get(asked.extension, self._last_served)
        return isinstance(await self._ask(witness), Fetched | Unchanged)


def _words_of(failure: Failed) -> frozenset[str]:
    return frozenset((failure.answer or "").split())
