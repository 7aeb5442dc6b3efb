"""File locks that allow one writer at a time for each version, and for each output folder.

The lock files are in the cache's `locks` folder. The system frees a lock when its holder dies.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from crawler.errors import CacheError
from crawler.store.cache import Cache

_POLL_SECONDS = 0.05


class VersionLock:
    """The lock that is held while a version is crawled or pruned."""

    def __init__(self, cache: Cache, site: str, version: str) -> None:
        self._database = cache.database
        name = sha256(f"{site}\n{version}".encode()).hexdigest()[:32]
        self._lock = FileLock(cache.folder / "locks" / name)

    def try_acquire(self) -> bool:
        """Take the lock without waiting. Return False if it is held already."""
        with self._database.explaining_errors():
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                return False
        return True

    def release(self) -> None:
        self._lock.release()


@contextmanager
def publishing_lock(cache_dir: Path, folder: Path) -> Iterator[None]:
    """Lock the folder that `publish` writes, waiting for any other run.

    If the cache is read-only, no lock is taken.
    """
    lock = _folder_lock(cache_dir, "publish", folder)
    if os.access(cache_dir / "locks", os.W_OK):
        _acquire(lock, blocking=True)
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def sync_lock(cache_dir: Path, folder: Path) -> AsyncIterator[None]:
    """Lock the folder that `sync` writes, waiting for any other run without blocking the loop."""
    lock = _folder_lock(cache_dir, "sync", folder)
    while not _acquire(lock, blocking=False):
        await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()


def _folder_lock(cache_dir: Path, job: str, folder: Path) -> FileLock:
    name = sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:32]
    return FileLock(cache_dir / "locks" / f"{job}-{name}")


def _acquire(lock: FileLock, *, blocking: bool) -> bool:
    try:
        lock.acquire(blocking=blocking)
    except Timeout:
        return False
    except OSError as error:
        raise CacheError(
            f"Cannot take the lock {lock.lock_file}: {error.strerror}. Check its permissions."
        ) from error
    return True
