"""Runs compilers within limits of time and output, and leaves no process or folder behind."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from crawler.errors import CrawlError

MAX_SECONDS = 300
MAX_MESSAGE_BYTES = 8_000_000
_MAX_PREPROCESSED_BYTES = 200_000_000

_PIPE_BYTES = 1 << 18
"""The size of a pipe's buffer. With less, a preprocessor often waits for its reader."""
_WRITING_VARIABLES = re.compile(r"DEPENDENCIES_OUTPUT|SUNPRO_DEPENDENCIES|CC_(?:PRINT|LOG)_\w+")
"""The environment variables that make a compiler write a file."""

# What `clean_up` must end and remove.
_running: set["subprocess.Popen[bytes]"] = set()
_temporary_folders: set[Path] = set()


class CompilerStoppedError(Exception):
    """A compiler gave no answer. The message says why, as the end of a sentence."""


class Output(NamedTuple):
    """The exit code and the output of a program that ran to its end."""

    code: int
    stdout: bytes
    stderr: str


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Make a temporary folder, and remove it at the end of the block or in `clean_up`."""
    try:
        folder = Path(tempfile.mkdtemp(prefix="doxycrawl-")).resolve()
    except OSError as error:
        raise CrawlError(f"Cannot make a temporary folder: {error}. Set TMPDIR.") from error
    _temporary_folders.add(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _temporary_folders.discard(folder)


async def run(
    command: Sequence[str], folder: Path, scratch: Path, unset: Sequence[str] = ()
) -> Output:
    """Run a compiler in `folder`, with `scratch` for its temporary files.

    `unset` names environment variables to hide from the compiler. `CompilerStoppedError` is raised
    if the compiler cannot be started, runs for too long or prints too much.
    """
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in unset and not _WRITING_VARIABLES.fullmatch(name)
    }
    # Errors must come in English, and a `g++` that is a link to ccache must store nothing.
    environment = kept | {"LC_ALL": "C", "CCACHE_DISABLE": "1", "TMPDIR": str(scratch)}
    try:
        # The start of an asyncio subprocess can be cancelled before its id is known to kill it.
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pipesize=_PIPE_BYTES,
            cwd=folder,
            env=environment,
            start_new_session=True,  # The driver starts the real compiler, and both must be ended.
        )
    except (OSError, ValueError) as error:
        raise CompilerStoppedError(f"the compiler could not be started ({error})") from error
    _running.add(process)

    def read(stream: IO[bytes] | None, limit: int) -> bytes | None:
        """Return all that a stream gives, or kill the process and return None at the limit."""
        assert stream
        with stream:
            content = stream.read(limit)
            if len(content) == limit:
                _kill(process)
        process.wait()
        return content if len(content) < limit else None

    loop, threads = asyncio.get_running_loop(), ThreadPoolExecutor(2)
    try:
        async with asyncio.timeout(MAX_SECONDS):
            stdout, stderr = await asyncio.gather(
                loop.run_in_executor(threads, read, process.stdout, _MAX_PREPROCESSED_BYTES),
                loop.run_in_executor(threads, read, process.stderr, MAX_MESSAGE_BYTES),
            )
    except TimeoutError:
        raise CompilerStoppedError(
            f"the compiler was stopped after {MAX_SECONDS} seconds"
        ) from None
    finally:
        if process.returncode is None:
            _kill(process)
        _running.discard(process)
        threads.shutdown(wait=False)
    if stdout is None or stderr is None:
        raise CompilerStoppedError("the compiler was stopped, since it printed too much")
    return Output(process.returncode, stdout, os.fsdecode(stderr))


def clean_up() -> None:
    """Kill every running compiler, and remove every temporary folder.

    This serves an exit that cannot wait until the tasks that started the compilers are cancelled.
    """
    for process in list(_running):
        _kill(process)
    for folder in list(_temporary_folders):
        shutil.rmtree(folder, ignore_errors=True)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
