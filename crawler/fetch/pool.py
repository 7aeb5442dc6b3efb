"""A fixed pool of workers over one queue, to which running jobs may add more."""

import asyncio
from collections.abc import Awaitable, Callable

Job = Callable[[], Awaitable[None]]


class Pool:
    def __init__(self, size: int, on_progress: Callable[[int, int], None] | None = None) -> None:
        self._size = size
        self._on_progress = on_progress
        self._queue: asyncio.PriorityQueue[tuple[int, int, Job]] = asyncio.PriorityQueue()
        self._done = self._submitted = 0

    def submit(self, job: Job, turn: int = 0) -> None:
        """Jobs start by their `turn`, and within one turn in the order in which they came."""
        self._submitted += 1
        self._queue.put_nowait((turn, self._submitted, job))

    @property
    def is_idle(self) -> bool:
        return self._done == self._submitted

    async def drain(self) -> None:
        """Return when no job is left. The first error stops all workers and is raised."""
        if self.is_idle:
            return
        tasks = [asyncio.create_task(self._work()) for _ in range(self._size)]
        tasks.append(asyncio.create_task(self._queue.join()))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            results = await asyncio.gather(*tasks, return_exceptions=True)
        for result in results:
            if isinstance(result, Exception):
                raise result

    async def _work(self) -> None:
        while True:
            _, _, job = await self._queue.get()
            await job()
            self._done += 1
            self._queue.task_done()
            if self._on_progress:
                self._on_progress(self._done, self._submitted)
