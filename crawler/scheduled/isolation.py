"""Runs a site's sync in a process of its own, which the system may kill without harm to the rest.

The parent sends one pickled job. The child answers with pickled log lines, and then its status.
"""

import asyncio
import logging
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

from crawler.scheduled.site_sync import SiteJob, failed_status, sync_site
from crawler.scheduled.status import SiteStatus

log = logging.getLogger("crawler")


async def sync_site_in_subprocess(job: SiteJob) -> SiteStatus:
    """Run `sync_site` in a child process. If the child dies, return a failed status."""
    try:
        # Not multiprocessing, which would run the calling script again.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is the parent's to handle.
        )
    except OSError as error:
        return failed_status(job, f"Cannot start a process for it: {error.strerror}. Try again.")
    status = None
    with suppress(BrokenPipeError), child:
        assert child.stdin and child.stdout
        try:
            status = await asyncio.to_thread(_exchange_with_child, job, child.stdin, child.stdout)
        except asyncio.CancelledError:
            child.kill()
            raise
    return status or failed_status(job, _why_it_ended(child.returncode))


def _exchange_with_child(
    job: SiteJob, to_child: IO[bytes], from_child: IO[bytes]
) -> SiteStatus | None:
    """Send the job, relay the child's log, and return its status; None if it ends without one."""
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        pickle.dump((job, log.getEffectiveLevel()), to_child)
        to_child.flush()
        while not isinstance(message := pickle.load(from_child), SiteStatus):
            log.log(*message)
        return message
    return None


def _why_it_ended(code: int) -> str:
    how = f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"
    return (
        f"Its process {how}, perhaps for lack of memory. "
        "Give the job more, or lower this site's concurrency or max_boxes."
    )


def _send(message: object) -> None:
    sys.stdout.buffer.write(pickle.dumps(message))
    sys.stdout.buffer.flush()


class _ParentLogHandler(logging.Handler):
    """Sends the child's log records to the parent."""

    def emit(self, record: logging.LogRecord) -> None:
        _send((record.levelno, record.getMessage()))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # It returns when the pipe closes, however the parent ends.
    os._exit(0)


def _main() -> None:
    job, level = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    log.setLevel(level)
    log.addHandler(_ParentLogHandler())
    _send(asyncio.run(sync_site(job)))


if __name__ == "__main__":
    _main()
