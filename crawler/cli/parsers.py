"""Reads the command line."""

import argparse
from argparse import ArgumentParser, Namespace
from typing import NoReturn

from crawler.cli.commands import COMMANDS, add_crawl_flags
from crawler.cli.flags import add_common
from crawler.errors import UsageError, suggestion


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if "--version: expected one argument" in message:
            message += " (the tool's own version is -V)"
        raise UsageError(f"{message}. See: {self.prog} --help")


def parser_for(name: str) -> ArgumentParser:
    """The parser of a command; for the empty name, of crawling itself."""
    if name:
        handler, configure, summary, example = COMMANDS[name]
        description = f"{summary[0].upper()}{summary[1:]}."
        epilog = f"example:\n  crawl {name} {example}".rstrip()
    else:
        handler, configure, epilog = (
            "fetch.crawl",
            add_crawl_flags,
            "See also: crawl COMMAND --help",
        )
        description = (
            "Build the include graph of a C or C++ library from its published Doxygen site.\n\n"
            "examples:\n  crawl --version 24.02\n"
            "  crawl --base-url https://example.org/docs/ --output graph.json\n\ncommands:\n"
            + "\n".join(f"  {key:<14}{command.summary}" for key, command in COMMANDS.items())
        )
    parser = _Parser(
        prog=f"crawl {name}".strip(),
        usage=None
        if name
        else "crawl [--version V] [--base-url URL] [options]\n       crawl COMMAND ...",
        description=description,
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # An abbreviation that works today would break when a flag is added.
    )
    parser.set_defaults(handler=handler)
    configure(parser)
    add_common(parser)
    return parser


def parse_arguments(argv: list[str]) -> Namespace:
    name, rest = _split_command(argv or ["--help"])
    parser = parser_for(name)
    arguments, extra = parser.parse_known_args(rest)
    if extra:
        word = extra[0].partition("=")[0] if extra[0].startswith("-") else extra[0]
        flags = [flag for action in parser._actions for flag in action.option_strings]
        hint = suggestion(word, flags if word.startswith("-") or name else COMMANDS)
        if not name and not hint and not word.startswith("-"):
            word, hint = (
                word.rpartition("@")[2],
                " Versions follow --version, and sites --base-url.",
            )
        raise UsageError(f"Unknown argument {word}.{hint} See: {parser.prog} --help")
    return arguments


def _split_command(argv: list[str]) -> tuple[str, list[str]]:
    """Common flags may stand ahead of the command."""
    start = 0
    while start < len(argv) and argv[start].startswith("-"):
        start += 2 if argv[start] in ("--base-url", "--cache-dir", "--version", "--output") else 1
    for length in (1, 2):
        name = " ".join(argv[start : start + length])
        if name in COMMANDS:
            return name, argv[:start] + argv[start + length :]
    if argv[start : start + 1] == ["cache"] and not {"-h", "--help"} & set(argv):
        raise UsageError("crawl cache needs one of: list, verify, prune, export.")
    return "", argv
