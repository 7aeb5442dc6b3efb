"""Runs an async job with logs on standard error, a progress bar, and a quick stop on a signal."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from crawler.cli.console import say_to_stderr, verbosity
from crawler.text import printable
from crawler.upgrading.processes import clean_up

T = TypeVar("T")

_GRACE_SECONDS = 0.6
_ERASE_LINE = "\r\x1b[K"


class _NoteHandler(logging.Handler):
    """Writes log records as notes."""

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr.isatty():
            sys.stderr.write(_ERASE_LINE)  # A progress bar may stand there.
        say_to_stderr(record.getMessage())


def run(job: Coroutine[Any, Any, T], log_level: int = logging.INFO) -> T:
    """Run `job` and return its result. A signal cancels it, and exits with 128 plus its number."""
    logger = logging.getLogger("crawler")
    logger.handlers, logger.propagate = [_NoteHandler()], False
    logger.setLevel(logging.DEBUG if verbosity() > 0 else log_level)
    received: list[int] = []
    # A busy solver or a slow DNS lookup cannot be cancelled. The cache survives a hard exit.
    backstop = threading.Timer(_GRACE_SECONDS, lambda: _exit_now(128 + received[0]))
    backstop.daemon = True

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        task = loop.create_task(job)

        def stop(number: int, _: object) -> None:
            if not received:
                received.append(number)
                backstop.start()
                loop.call_soon_threadsafe(task.cancel)

        with _handling_signals(stop):
            try:
                result = loop.run_until_complete(task)
            except asyncio.CancelledError:
                say_to_stderr("Stopped. What was fetched is kept; run the command again to go on.")
            else:
                if not received:
                    return result
    raise SystemExit(128 + received[0])


def _exit_now(code: int) -> None:
    clean_up()
    os._exit(code)


@contextmanager
def _handling_signals(handler: Callable[[int, object], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if is_main else []
    # A closed terminal stops the job too, unless `nohup` has said otherwise. Windows has no SIGHUP.
    if is_main and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def progress_bar() -> Iterator[Callable[..., None] | None]:
    """Give the callback that moves a progress bar, or None if no bar is to be shown."""
    if verbosity() < 0 or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    shape = "{desc} {bar:30} {n:,}/{total:,} {elapsed}"
    with tqdm(
        desc="Looking for the file list", bar_format="{desc}", leave=False, miniters=1
    ) as bar:

        def show(version: str, done: int, total: int, doing: str = "Reading") -> None:
            bar.desc, bar.total, bar.bar_format = f"{doing} {printable(version)}", total, shape
            bar.update(done - bar.n)

        yield show
