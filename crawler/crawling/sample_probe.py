"""Holds back requests that may all be in vain, until one of a sample succeeds."""

from crawler.fetch.pool import Job, Pool


class SampleProbe:
    """Which jobs run depends on the answers alone, never on timing, so offline runs match."""

    def __init__(self, pool: Pool, sample_size: int) -> None:
        self.is_open = False
        self._sample_size = sample_size
        self._pool = pool
        self._started: set[str] = set()
        self._waiting: dict[str, tuple[Job, int]] = {}
        self._promising: set[str] = set()

    def offer(self, name: str, job: Job, turn: int, *, promising: bool = True) -> None:
        """`turn` is the job's turn in the pool. Only a `promising` job may be in a sample."""
        if name in self._started:
            return
        self._waiting[name] = job, turn
        if self.is_open:
            self._start(name)
        elif promising:
            self._promising.add(name)

    def sample(self) -> None:
        """Start an even spread of the promising jobs offered since the last sample."""
        names = sorted(self._promising - self._started)
        self._promising.clear()
        count = min(len(names), self._sample_size)
        for position in range(count):
            self._start(names[position * len(names) // count])

    def open(self) -> None:
        self.is_open = True
        for name in list(self._waiting):
            self._start(name)

    def _start(self, name: str) -> None:
        self._started.add(name)
        self._pool.submit(*self._waiting.pop(name))
