"""`crawl rdeps`."""

from crawler.cli.commands.deps import related_command

command = related_command(
    "rdeps", "List what includes a file.", "armnn/Types.hpp --transitive --by-dir", reverse=True
)
