"""Finds the command on the command line. Without one, the line is a crawl."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING

import click

from crawler.cli import commands
from crawler.errors import UsageError, suggestion

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_DEFAULT = "crawl"
COMMAND_GROUPS = {
    "Get started": ("demo", "versions", "help", "completion"),
    "Look into one version": ("report", "files", "deps", "rdeps", "why", "externals", "export"),
    "See what a release changed": ("diff", "where", "history"),
    "Move your code to another release": ("upgrade", "supports", "headers"),
    "Trim includes, and keep them so": ("top", "cut", "cycles", "check"),
    "Follow releases on a schedule": ("sync", "publish"),
    "Work with files on disk": ("cache", "parse"),
}
"""The commands by task, as `crawl --help` lists them."""


def command_names() -> list[str]:
    return [module.name for module in iter_modules(commands.__path__) if module.name != _DEFAULT]


def load_command(name: str) -> click.Command:
    command: click.Command = import_module(f"{commands.__name__}.{name}").command
    return command


class Root(click.Group):
    """It has no flags of its own: those ahead of a command are the command's."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return command_names()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in command_names() else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str, click.Command, list[str]]:
        start = _first_word(args)
        ahead, behind = args[:start], args[start + 1 :]
        command = self.get_command(ctx, args[start]) if start < len(args) else None
        if command is None:
            if start < len(args) and not ctx.resilient_parsing:
                _refuse_mistyped_command(args[start])
            return "", load_command(_DEFAULT), args
        if not isinstance(command, click.Group):
            return args[start], command, [*ahead, *behind]
        inner = _first_word(behind)
        if inner < len(behind):
            return args[start], command, [behind.pop(inner), *ahead, *behind]
        if not (ctx.resilient_parsing or {*ctx.help_option_names} & {*args}):
            raise UsageError(f"crawl {args[start]} needs one of: {', '.join(command.commands)}.")
        return args[start], command, [] if ctx.resilient_parsing else ["--help"]

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        flags = load_command(_DEFAULT).shell_complete(ctx, incomplete)
        return flags or super().shell_complete(ctx, incomplete)


def write_commands(formatter: click.HelpFormatter) -> None:
    """One section for each task, with the descriptions of all sections in one column."""
    names = command_names()
    width = max(map(len, names))
    for task, group in COMMAND_GROUPS.items():
        with formatter.section(task):
            formatter.write_dl(
                [
                    (name.ljust(width), load_command(name).get_short_help_str(100))
                    for name in group
                    if name in names
                ]
            )


def _refuse_mistyped_command(word: str) -> None:
    """Else the error would be about the flags that only the command meant has."""
    if word.isalpha() and not Path(word).exists() and (hint := suggestion(word, command_names())):
        raise UsageError(f"There is no command {word}.{hint} See: crawl --help")


def _first_word(args: list[str]) -> int:
    """The position of the first argument that is neither a flag nor a flag's value."""
    position = 0
    while position < len(args) and args[position].startswith("-"):
        position += 1 + _takes_value(args[position])
    return position


def _takes_value(flag: str) -> bool:
    options = (each for each in load_command(_DEFAULT).params if isinstance(each, click.Option))
    return any(flag in option.opts and not (option.is_flag or option.count) for option in options)


root = Root(
    "crawl",
    add_help_option=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
root.ignore_unknown_options = True
