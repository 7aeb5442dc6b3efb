"""Finds the command on the command line. Without one, the line is a crawl."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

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
_MODULES = {
    "crawl": ("crawl", "versions", "parse"),
    "start": ("demo", "help", "completion"),
    "questions": ("files", "deps", "rdeps", "why", "cycles"),
    "externals": ("externals",),
    "changes": ("diff", "where", "history"),
    "costs": ("top", "cut"),
    "check": ("check",),
    "upgrade": ("upgrade", "supports", "headers"),
    "sharing": ("export", "report", "publish"),
    "sync": ("sync",),
    "cache": ("cache",),
}
"""The commands that each module of `commands/` defines."""


def command_names() -> list[str]:
    """The words that call a command. The crawl itself has none."""
    return sorted(name for group in COMMAND_GROUPS.values() for name in group)


def load_command(name: str) -> click.Command:
    """Import one command. A run loads no other module of commands, so that it starts quickly."""
    module = next(module for module, names in _MODULES.items() if name in names)
    command: click.Command = getattr(
        import_module(f"crawler.cli.commands.{module}"), f"{name}_command"
    )
    return command


class Root(click.Group):
    """The top-level group. It has no flags: those before a command are passed to that command."""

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
    """List the commands in the help: a section for each task, and one column of descriptions."""
    width = max(map(len, command_names()))
    for task, names in COMMAND_GROUPS.items():
        rows = [(name.ljust(width), load_command(name).get_short_help_str(100)) for name in names]
        with formatter.section(task):
            formatter.write_dl(rows)


def _refuse_mistyped_command(word: str) -> None:
    """Name a likely typo. Taken for a crawl, the line would fail on the command's flags."""
    if word.isalpha() and not Path(word).exists() and (hint := suggestion(word, command_names())):
        raise UsageError(f"There is no command {word}.{hint} See: crawl --help")


def _first_word(args: list[str]) -> int:
    """The position of the first argument that is neither a flag nor a flag's value."""
    position = 0
    while position < len(args) and args[position].startswith("-"):
        position += 2 if _takes_value(args[position]) else 1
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
