"""The `crawl` command: the only code that prints or exits."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from crawler.cli.console import Exit, say_error, set_verbosity
from crawler.cli.parsers import parse_arguments
from crawler.errors import CrawlError, UsageError


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _tune_process()
    try:
        arguments = parse_arguments(list(sys.argv[1:] if argv is None else argv))
        set_verbosity(arguments.verbose - arguments.quiet)
        module, function = arguments.handler.split(".")
        code: int = getattr(import_module(f"crawler.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except CrawlError as error:
        say_error(str(error))
        return Exit.USAGE if isinstance(error, UsageError) else Exit.FAILED
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except MemoryError:
        say_error("Out of memory. Lower --concurrency or --max-body-mb, or allow more memory.")
        return Exit.FAILED
    except OSError as error:
        # Python would try the same write again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return Exit.PIPE_CLOSED
        where = f" ({error.filename})" if error.filename else ""
        say_error(f"{error.strerror or error}{where}. Check the path, and that the disk has room.")
        return Exit.FAILED
    return code


def _tune_process() -> None:
    """Settings that suit our own process, and that a library must not force on its host."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # A crawl builds many long-lived objects and few cycles, so frequent collection is wasted.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)
    # httpx loads its own command line, with click and rich, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
