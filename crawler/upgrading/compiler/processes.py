"""Runs compilers within limits of time and output, and leaves none running."""

import asyncio
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

MAX_SECONDS = 300
MAX_OUTPUT_BYTES = 8_000_000

_WRITING_VARIABLES = re.compile(r"DEPENDENCIES_OUTPUT|SUNPRO_DEPENDENCIES|CC_(?:PRINT|LOG)_\w+")
_running: set["subprocess.Popen[bytes]"] = set()


def compiler_environment() -> dict[str, str]:
    """Errors come in English, and a `g++` that is a link to ccache stores nothing."""
    kept = {k: v for k, v in os.environ.items() if not _WRITING_VARIABLES.fullmatch(k)}
    return kept | {"LC_ALL": "C", "CCACHE_DISABLE": "1"}


async def output_of(command: list[str], folder: Path, home: Path) -> tuple[int | str, str]:
    """The exit code, or the limit that stopped the compiler; and what it printed."""
    # Not asyncio's subprocess, whose start can be cancelled before we know which process to end.
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=compiler_environment() | {"TMPDIR": str(home)},
        start_new_session=True,  # The driver starts the real compiler, and both must be ended.
    )
    _running.add(process)

    def read() -> bytes:
        assert process.stdout
        with process.stdout:
            output = process.stdout.read(MAX_OUTPUT_BYTES)
            if len(output) == MAX_OUTPUT_BYTES:
                _kill(process)
        process.wait()
        return output

    thread = ThreadPoolExecutor(1)
    try:
        reading = asyncio.get_running_loop().run_in_executor(thread, read)
        output = await asyncio.wait_for(reading, MAX_SECONDS)
    except TimeoutError:
        return f"the compiler was stopped after {MAX_SECONDS} seconds", ""
    finally:
        if process.returncode is None:
            _kill(process)
        _running.discard(process)
        thread.shutdown(wait=False)
    limit = "the compiler was stopped, since it printed too much" * (
        len(output) == MAX_OUTPUT_BYTES
    )
    return limit or process.returncode, output.decode(errors="replace")


def end_compilers() -> None:
    """For an exit that cannot wait until the tasks that started them are cancelled."""
    for process in list(_running):
        _kill(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if os.name == "nt":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
