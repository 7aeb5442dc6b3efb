"""Runs a command line, and turns whatever goes wrong into one message and an exit code."""

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Sequence

import click

from crawler.cli.console import Exit, say_error
from crawler.cli.root import root
from crawler.errors import CrawlError, UsageError, suggestion, unencodable_name_message


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default this process's own, and return the exit code."""
    if argv is None:
        _tune_process()
    try:
        code = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except click.UsageError as error:
        say_error(_usage_message(error))
        return Exit.USAGE
    except CrawlError as error:
        say_error(str(error))
        return Exit.USAGE if isinstance(error, UsageError) else Exit.FAILED
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except MemoryError:
        say_error("Out of memory. Lower --concurrency or --max-body-mb, or allow more memory.")
        return Exit.FAILED
    except UnicodeEncodeError as error:
        say_error(unencodable_name_message(error))
        return Exit.FAILED
    except OSError as error:
        # Python flushes standard output at exit, which would repeat a failed write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return Exit.PIPE_CLOSED
        where = f" ({error.filename})" if error.filename else ""
        say_error(f"{error.strerror or error}{where}. Check the path, and that the disk has room.")
        return Exit.FAILED
    return code


def _run(words: list[str]) -> int:
    if os.environ.get("_CRAWL_COMPLETE"):
        root.main(prog_name="crawl")
    # Not root.main, which would give a closed pipe and Ctrl-C its own exit codes.
    try:
        with root.make_context("crawl", words or ["--help"]) as context:
            return int(root.invoke(context))
    except click.exceptions.Exit as stop:
        return stop.exit_code


def _usage_message(error: click.UsageError) -> str:
    """Word click's error as one line that ends with where to find help."""
    message = error.format_message().rstrip(".") + "."
    if isinstance(error, click.NoSuchOption):
        hint = suggestion(error.option_name, error.possibilities or ())
        message = f"Unknown argument {error.option_name}.{hint}"
    elif isinstance(error, click.BadOptionUsage) and error.option_name == "--version":
        message += " The tool's own version is -V."
    # Click repeats an extra argument, which may be a URL with a password.
    message = re.sub(r"[^\s/(]*:[^\s/]*@", "", message.replace("?.", "?"))
    return f"{message} See: {error.ctx.command_path.strip() if error.ctx else 'crawl'} --help"


def _tune_process() -> None:
    """Apply settings that suit the command, and that the API must not force on a program."""
    # On Windows, a pipe may be cp1252. A `?` for what it lacks would make two names look alike.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A crawl builds many long-lived objects and few cycles, so frequent collection is wasted.
    gc.set_threshold(200_000, 20, 100)
    # httpx loads its own command line, with rich and pygments, wherever those are installed.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    atexit.register(gc.freeze)
