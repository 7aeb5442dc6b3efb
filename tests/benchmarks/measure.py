"""Times whole processes, taking turns so that the machine's moods hit all alike."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

CRAWL = [os.environ.get("CRAWL") or str(Path(sys.executable).with_name("crawl"))]
PEER = [sys.executable, "-m", "tests.benchmarks.peers"]


class WorkerMemory(threading.Thread):
    """Watches the peak memory of a command's workers, which its own figure does not add up."""

    def __init__(self, pid):
        super().__init__(daemon=True)
        self._pid, self._peak, self._stopped = pid, 0, threading.Event()
        self.start()

    def run(self):
        while not self._stopped.wait(0.2):
            with suppress(OSError, TypeError):  # A process has just ended.
                children = Path(f"/proc/{self._pid}/task/{self._pid}/children").read_text().split()
                folders = (Path(f"/proc/{child}") for child in children)
                workers = (f for f in folders if b"crawler.workers" in (f / "cmdline").read_bytes())
                statuses = ((folder / "status").read_text() for folder in workers)
                peaks = (int(re.search(r"VmHWM:\s*(\d+)", text)[1]) for text in statuses)
                self._peak = max(self._peak, sum(peaks))

    def stop(self):
        """The most that they held together, in kilobytes."""
        self._stopped.set()
        return self._peak


@dataclass
class Case:
    label: str
    command: list
    fresh: Path | None = None
    """A folder to empty before each run."""
    check: Callable[[str], None] = lambda output: None
    runs: list = field(default_factory=list)
    exit_code: int = 0

    def run(self):
        if self.fresh:
            shutil.rmtree(self.fresh, ignore_errors=True)
            self.fresh.mkdir(parents=True)
        start = time.perf_counter()
        with subprocess.Popen(
            [*map(str, self.command)], stdout=subprocess.PIPE, text=True
        ) as child:
            workers = WorkerMemory(child.pid)
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        assert os.waitstatus_to_exitcode(status) == self.exit_code, f"{self.label} failed"
        self.check(output)
        megabytes = (usage.ru_maxrss + workers.stop()) / 1024
        self.runs.append((seconds, usage.ru_utime + usage.ru_stime, megabytes))

    def median(self, column=0):
        return statistics.median(run[column] for run in self.runs)


def compare(title, cases, runs, against=None):
    """`against` gives each case's yardstick by label; by default, it is the first case."""
    for _ in range(runs):
        for case in cases:
            case.run()
    by_label = {case.label: case for case in cases}
    print(f"\n{title:<46}{'wall s':>8}{'ratio':>8}{'CPU s':>8}{'peak MB':>9}")
    for case in cases:
        base = cases[0] if against is None else by_label.get(against.get(case.label))
        ratio = f"{case.median() / base.median():.2f}" if base else ""
        figures = f"{case.median():>8.2f}{ratio:>8}{case.median(1):>8.2f}{case.median(2):>9.0f}"
        print(f"  {case.label:<44}{figures}", flush=True)


@contextmanager
def serving(source):
    """Base URLs by delay in milliseconds."""
    command = [sys.executable, "-m", "tests.benchmarks.server", str(source)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield {ms: f"http://127.0.0.1:{int(server.stdout.readline())}/" for ms in (0, 40)}


def time_report(label, report, file, runs):
    command = [*PEER, "report_timings", report, file]
    timings = [subprocess.check_output(command).split() for _ in range(runs)]
    opened, slowest = (
        statistics.median(map(float, column)) for column in zip(*timings, strict=True)
    )
    size = report.stat().st_size / 1e6
    print(f"\n{label}: {size:.2f} MB, usable in {opened:.2f} s, slowest view {slowest:.2f} s")
