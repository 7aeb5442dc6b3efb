"""Worker processes that spread CPU-bound work over the machine's cores.

The workers are plain child processes that run this module. `multiprocessing` would either run the
calling script again or fork a process that may have threads.

A worker reads pickled (function, argument) pairs from its standard input. It answers each pair with
a length and the pickled result, or with the length 0 if the function raised. The parent then
repeats the call itself, so that the exception is raised as usual.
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
"""The size of the length that precedes each answer of a worker."""
_MAX_PROCESSES = 8
"""Each process holds all of a version's text in memory, and more would gain little."""


def usable_cores() -> int:
    """Return the number of cores available, or 1 if no worker can start, as in a frozen program."""
    if not sys.executable or getattr(sys, "frozen", False):
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_command() -> tuple[list[str], dict[str, Any]]:
    """Return the command line of a worker, and the keyword arguments for `subprocess.Popen`."""
    return [sys.executable, "-P", "-m", __name__], {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
        "env": os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        "start_new_session": True,  # Ctrl-C is the parent's to handle.
    }


class Workers(ExitStack):
    """A pool of up to `wanted` processes, counting this one. The children end with the block."""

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
        """Divide the keys of `sizes` among the processes, and return the merged results.

        `sizes` estimates each key's cost, so that the shares are even. `work` maps a share of the
        keys to their results, and must be picklable. If a child fails, this process does that
        child's share, so that any exception is raised as usual.
        """
        largest_first = sorted(sizes, key=sizes.__getitem__, reverse=True)
        processes = len(self._children) + 1
        *shares, own_share = (largest_first[start::processes] for start in range(processes))
        for child, share in zip(self._children, shares, strict=True):
            assert child.stdin
            with suppress(OSError):
                child.stdin.write(pickle.dumps((work, share)))
                child.stdin.flush()
        results = work(own_share)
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
    """Run a worker's loop. It ends with an exception when the parent exits and a pipe closes."""
    gc.set_threshold(200_000)  # The work makes many objects and few reference cycles.
    while True:
        work, argument = pickle.load(sys.stdin.buffer)
        answer = b""
        with suppress(Exception):
            answer = pickle.dumps(work(argument))
        sys.stdout.buffer.write(len(answer).to_bytes(LENGTH_BYTES) + answer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
