"""Runs the command as a user would."""

import json
import subprocess
import sys
from dataclasses import dataclass

from crawler.cli import main
from crawler.cli.root import command_names, load_command


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def failed_with(self, code, *phrases):
        """One clear message, and no traceback."""
        assert self.code == code, self.err
        assert self.err.count("error: ") == 1 and "Traceback" not in self.err, self.err
        for phrase in phrases:
            assert phrase in self.err, self.err


class Crawl:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Ran(code, *self._capsys.readouterr())

    def ok(self, *arguments):
        ran = self(*arguments)
        assert ran.code == 0, ran.err
        return ran

    def fetch(self, server, *arguments, version="2.0"):
        """Crawl with short waits; the graph is the output."""
        chosen = ("--version", version) if version else ()
        url = getattr(server, "url", server)
        return self("--base-url", url, *chosen, "--retry-wait", 0.005, "--output", "-", *arguments)

    def graph(self, server, *arguments, version="2.0"):
        ran = self.fetch(server, *arguments, version=version)
        assert ran.code == 0, ran.err
        return ran.json


def start(*arguments, **options):
    """The command as a process of its own."""
    command = [sys.executable, "-m", "crawler", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **{**pipes, **options})


def finish(process):
    out, err = process.communicate(timeout=120)
    return Ran(process.returncode, out, err)


def every_command():
    """By the words that call it; the crawl itself has none."""
    found = {"": load_command("crawl")}
    for name in command_names():
        command = load_command(name)
        inner = getattr(command, "commands", None)
        found |= (
            {f"{name} {key}": each for key, each in inner.items()} if inner else {name: command}
        )
    return found
