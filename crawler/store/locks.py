"""One writer at a time for each version. The system frees a lock when its holder dies."""

from hashlib import sha256

from filelock import FileLock, Timeout

from crawler.store.cache import Cache


class VersionLock:
    """Held while a version is crawled or pruned."""

    def __init__(self, cache: Cache, site: str, version: str) -> None:
        self._database = cache.database
        name = sha256(f"{site}\n{version}".encode()).hexdigest()[:32]
        self._lock = FileLock(cache.folder / "locks" / name)

    def try_acquire(self) -> bool:
        with self._database.explaining_errors():
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                return False
        return True

    def release(self) -> None:
        self._lock.release()
