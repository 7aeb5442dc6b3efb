"""`crawl history`."""

import crawler
from crawler.cli.command import subcommand
from crawler.cli.common import Common
from crawler.cli.console import Exit, on_terminal, say, say_json
from crawler.cli.flags import file_argument, version_option
from crawler.text import counted


@subcommand("history", example="armnn/Types.hpp")
@file_argument("file")
@version_option("Repeatable. Default: all cached.")
def command(common: Common, file: str, versions: tuple[str, ...]) -> int:
    """Show a file's includes over all cached versions."""

    with common.cached_site(versions) as site:
        chosen = site.chosen() if versions else site.versions()
        found = crawler.history(map(site.graph, chosen), file)
    if common.json:
        say_json(found)
        return Exit.OK
    if on_terminal():
        say(found.file)
    for position, row in enumerate(found.rows):
        first = () if position else row.includes
        marks = {" ": first, "+": row.added, "-": row.removed, "?": row.undetermined}
        state = counted(len(row.includes), "include")
        state = {"known": state, "absent": "absent"}.get(row.status, f"{state} or more, unsettled")
        same = (
            ", no change" if position and row.status == "known" and not any(marks.values()) else ""
        )
        say(f"{row.version}: {state}{same}")
        say(*(f"  {mark} {path}" for mark, paths in marks.items() for path in paths))
    return Exit.OK
