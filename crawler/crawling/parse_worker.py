"""Parses bodies in a second process, so that the event loop goes on making requests."""

import asyncio
import pickle
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVar, cast

from crawler.workers import LENGTH_BYTES, usable_cores, worker_command

T = TypeVar("T")

_START_AFTER_BYTES = 1_000_000
"""A small site is parsed sooner than a process starts."""
MAX_WAITING = 8
"""How many bodies may wait for the worker. Any more are parsed in this process."""
_MAX_BODY_BYTES = 1_000_000
"""A larger body is parsed at once, so that the bodies that wait take little memory."""


class ParseWorker:
    """One worker process, started on demand.

    A body that the worker has no room for, or fails at, is parsed in this process. So an error is
    raised as usual. `crawler.workers` describes the protocol.
    """

    def __init__(self) -> None:
        self._bytes_seen = 0
        self._worker_task: asyncio.Task[None] | None = None
        self._requests: asyncio.StreamWriter | None = None
        """The worker's standard input. None unless the worker is up."""
        self._lock = asyncio.Lock()
        self._waiting: deque[asyncio.Future[bytes]] = deque()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._worker_task:
            self._worker_task.cancel()
            await asyncio.wait([self._worker_task])

    async def parse(self, parser: Callable[[bytes], T], body: bytes) -> T:
        """Return `parser(body)`. The parser and its result must be picklable."""
        self._bytes_seen += len(body)
        if not self._worker_task and self._bytes_seen > _START_AFTER_BYTES and usable_cores() > 1:
            self._worker_task = asyncio.create_task(self._run_worker())
        if not self._worker_task or len(body) > _MAX_BODY_BYTES:
            return parser(body)
        async with self._lock:
            if not self._requests or len(self._waiting) >= MAX_WAITING:
                parsed_here = parser(body)
                # Between two bodies, the loop must feed the worker and read its answers.
                await asyncio.sleep(0)
                return parsed_here
            answer = asyncio.get_running_loop().create_future()
            self._waiting.append(answer)
            self._requests.write(pickle.dumps((parser, body)))
        pickled = await answer
        return cast(T, pickle.loads(pickled)) if pickled else parser(body)

    async def _run_worker(self) -> None:
        """Start the process and deliver its answers in order, until it ends or is cancelled."""
        command, options = worker_command()
        try:
            worker = await asyncio.create_subprocess_exec(*command, **options)
        except (OSError, NotImplementedError):  # Not every event loop can start a process.
            return
        assert worker.stdout
        self._requests = worker.stdin
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                while True:
                    length = int.from_bytes(await worker.stdout.readexactly(LENGTH_BYTES))
                    pickled = await worker.stdout.readexactly(length)
                    _deliver(self._waiting.popleft(), pickled)
        finally:
            self._requests = None
            while self._waiting:
                _deliver(self._waiting.popleft(), b"")
            with suppress(ProcessLookupError):
                worker.kill()
            await worker.communicate(b"")


def _deliver(answer: asyncio.Future[bytes], pickled: bytes) -> None:
    """Hand a pickled result to the waiting `parse`. Empty bytes mean that the worker failed."""
    if not answer.cancelled():
        answer.set_result(pickled)
