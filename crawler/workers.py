"""Worker processes, which put the machine's other cores to use.

The workers are plain child processes. `multiprocessing` would either run the calling script again
or fork a process that may have threads.

A worker reads pickled pairs of a function and its argument. It answers each with a length and the
pickled result, or with the length 0 if the function raised. The parent then does that work itself,
so that the error is raised as usual.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Any, Self, TypeVar

T = TypeVar("T")

LENGTH_BYTES = 8
_MAX_PROCESSES = 8
"""Each holds all of a version's text, and more would gain little."""


def usable_cores() -> int:
    """1 where no interpreter can be started, as in a frozen application."""
    if not sys.executable or getattr(sys, "frozen", False):
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_command() -> tuple[list[str], dict[str, Any]]:
    """The command line of a worker, and the options to start it with."""
    return [sys.executable, "-P", "-m", __name__], {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
        "env": os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        "start_new_session": True,  # Ctrl-C is the parent's to handle.
    }


class Workers(ExitStack):
    """Up to `wanted` processes, this one included. The others end with the `with` block."""

    def __init__(self, wanted: int) -> None:
        super().__init__()
        self._wanted = min(wanted, usable_cores(), _MAX_PROCESSES)
        self._children: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        self.enter_context(suppress(BrokenPipeError))  # Closing a dead child's pipe raises it.
        with suppress(OSError):
            for _ in range(self._wanted - 1):
                command, options = worker_command()
                child = subprocess.Popen(command, **options)
                self._children.append(self.enter_context(child))
                self.callback(child.kill)
        return self

    def spread(
        self, work: Callable[[list[str]], dict[str, T]], sizes: Mapping[str, int]
    ) -> dict[str, T]:
        """The results of `work`, which must be picklable, on even shares of the keys of `sizes`.

        The share of a child that fails is done here, so that any error is raised as usual.
        """
        keys, count = sorted(sizes, key=sizes.__getitem__, reverse=True), len(self._children) + 1
        *shares, own = (keys[first::count] for first in range(count))
        for child, share in zip(self._children, shares, strict=True):
            assert child.stdin
            with suppress(OSError):
                child.stdin.write(pickle.dumps((work, share)))
                child.stdin.flush()
        results = work(own)
        for child, share in zip(self._children, shares, strict=True):
            assert child.stdout
            try:
                length = int.from_bytes(child.stdout.read(LENGTH_BYTES))
                results |= pickle.loads(child.stdout.read(length))
            except (OSError, EOFError, pickle.UnpicklingError):
                child.kill()
                results |= work(share)
        return {key: results[key] for key in sizes if key in results}


def _serve() -> None:
    """Ends with an error when a pipe closes, however the parent ended."""
    gc.set_threshold(200_000)  # As in the command. The work makes many objects and few cycles.
    while True:
        work, argument = pickle.load(sys.stdin.buffer)
        answer = b""
        with suppress(Exception):
            answer = pickle.dumps(work(argument))
        sys.stdout.buffer.write(len(answer).to_bytes(LENGTH_BYTES) + answer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
