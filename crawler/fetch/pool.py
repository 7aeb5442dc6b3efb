"""A fixed number of asyncio workers over one queue of jobs, to which a job may add more."""

import asyncio
from collections.abc import Awaitable, Callable

Job = Callable[[], Awaitable[None]]


class Pool:
    """Runs up to `size` jobs at a time, while `drain` is awaited.

    After each job, `on_progress` is called with the number of jobs done and the number submitted.
    """

    def __init__(self, size: int, on_progress: Callable[[int, int], None] | None = None) -> None:
        self._size = size
        self._on_progress = on_progress
        self._queue: asyncio.PriorityQueue[tuple[int, int, Job]] = asyncio.PriorityQueue()
        self._done = self._submitted = 0

    def submit(self, job: Job, priority: int = 0) -> None:
        """Queue a job. Lower `priority` values start first, and equal ones in submission order."""
        self._submitted += 1
        self._queue.put_nowait((priority, self._submitted, job))

    @property
    def is_idle(self) -> bool:
        return self._done == self._submitted

    async def drain(self) -> None:
        """Run jobs until none is left. The first exception cancels all workers and is raised."""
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
