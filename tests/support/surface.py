"""What a program can rely on, as (owner, item) pairs: names, flags, JSON keys and TOML keys."""

import inspect
import re
import sqlite3
import typing
from contextlib import closing
from pathlib import Path

import crawler
from crawler.demo import app_files
from tests.support import server as faults
from tests.support.doxygen import write_files
from tests.support.needs import ROOT

RULES = """
[[rule]]
name = "private"
kind = "forbidden"
from = ["include/**"]
to = ["src/**"]
"""


_NO_MANUAL = ("architecture.md", "changelog.md", "performance.md")


def documented(pairs):
    """Those whose own word stands in code in the manual. Of `.rows.file`, that is `file`."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages if page.name not in _NO_MANUAL)
    code = " ".join(re.findall(r"```.*?```|`[^`]*`", text, re.DOTALL))
    words = set(re.findall(r"[\w-]+", code))
    return {pair for pair in pairs if re.split(r"[=@]", pair[1])[0].split(".")[-1] in words}


def of_api():
    for name in crawler.__all__:
        value = getattr(crawler, name)
        yield "names", name
        if inspect.isfunction(value) or name == "Options":
            yield from _parameters(name, value)
        if inspect.isclass(value) and issubclass(value, Exception):
            yield from ((f"bases of {name}", base.__name__) for base in value.__mro__[1:-2])
        elif inspect.isclass(value):
            yield from ((f"members of {name}", path) for path in _member_paths(value, [value]))
            for member in ("bearer", "basic", "from_json", "to_networkx"):
                if hasattr(value, member):
                    yield from _parameters(f"{name}.{member}", getattr(value, member))


def types_in(hint):
    if inspect.isclass(hint) and hint.__module__.startswith("crawler"):
        return {hint}
    return set().union(*map(types_in, typing.get_args(hint)))


def _parameters(name, function):
    """`limit=5` has a default, and `graph@0` may be given by its position."""
    owner = f"parameters of {'async ' * inspect.iscoroutinefunction(function)}{name}"
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        item = parameter.name
        if parameter.kind is not parameter.KEYWORD_ONLY:
            item += f"@{position}"
        if isinstance(parameter.default, str | int | float | tuple | None):
            item += f"={parameter.default!r}".replace(" ", "")
        yield owner, item


def _member_paths(kind, seen):
    """A type that is not exported has no name to rely on, so its members are named by path."""
    hints = typing.get_type_hints(kind)
    for member in {*vars(kind), *hints}:
        if not member.startswith("_"):
            yield member
            for inner in types_in(hints.get(member)) - set(seen):
                if inner.__name__ not in crawler.__all__ and kind is not crawler.Names:
                    yield from (f"{member}.{p}" for p in _member_paths(inner, [*seen, inner]))


def of_commands(crawl, commands):
    for command in commands:
        shown = crawl.ok(*command.split(), "--help").out
        for line in re.findall(r"^  (-.*?)(?:  |$)", shown, re.M):
            for flag in re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", line):
                yield f"flags of {command or 'crawl'}", flag


def of_json(crawl, site):
    """Runs each command so that every list in its JSON holds something."""

    def keys(label, *words):
        return ((f"JSON of {label}", path) for path in _key_paths(crawl(*words, "--json").json))

    write_files(Path("app"), app_files())
    Path("rules.toml").write_text(RULES)
    Path("baseline.json").write_text('{"format":1,"accepted":[{"rule":"x","from":"a","to":"b"}]}')
    table = f'name = "lib"\nbase_url = "{site.url}"\nversions = "all"\nrules = "rules.toml"'
    Path("sync.toml").write_text(f"retries = 0\n[[site]]\n{table}\n")
    where = ("--base-url", site.url)
    yield from keys("crawl", *where, "--version", "1.0", "--version", "2.0", "--pages", "all")
    yield from keys("graph", "export")
    yield from keys("export", "export", "--output", "graph.json")
    yield from keys("export-collapsed", "export", "--collapse", 1)
    yield from keys("report", "report")
    for command in ("deps", "rdeps"):
        yield from keys(command, command, "store.h", "--by-dir")
    yield from keys("why", "why", "writer.h", "page_layout.h")
    for command in ("top", "cycles", "externals"):
        yield from keys(command, command)
    yield from keys("diff", "diff", "1.0", "2.0")
    yield from keys("files", "files")
    yield from keys("cut", "cut", "writer.cpp", "log.h")
    yield from keys("where", "where", "ReadAll")
    yield from keys("upgrade", "upgrade", "1.0", "2.0", "app", "--offline")
    yield from keys("headers", "headers", "2.0", "--output", "headers", "--offline")
    yield from keys("publish", "publish", "--output", "public")
    yield from keys("history", "history", "store.h")
    yield from keys("check", "check", "--rules", "rules.toml", "--baseline", "baseline.json")
    yield from keys("cache-list", "cache", "list")
    yield from keys("cache-prune", "cache", "prune", "--keep", 1, "--dry-run")
    yield from keys("cache-export", "cache", "export", "exported")
    for label in ("parse", "graph"):
        yield from keys(label, "parse", "exported/store_8cpp__incl.map")
    yield from keys("sync", "sync", "--config", "sync.toml")
    with closing(sqlite3.connect("cache/cache.sqlite")) as sql, sql:
        sql.execute("DELETE FROM body WHERE id IN (SELECT body FROM entry WHERE name LIKE 'log%')")
    yield from keys("cache-verify", "cache", "verify")
    site.on(r"^1\.0/|store_8cpp", faults.status(500))
    yield from keys("versions", "versions", *where, "--retries", 0)
    yield from keys("crawl", *where, "--version", "2.0", "--retries", 0, "--cache-dir", "other")
    yield from keys("graph", "export", "--cache-dir", "other")
    yield from keys("sync", "sync", "--config", "sync.toml", "--cache-dir", "other")


def _key_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _key_paths(item, path)
    elif isinstance(value, dict) and path not in (".urls", ".by_dir"):  # Those are keyed by path.
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _key_paths(item, f"{path}.{key}")


def of_configuration(crawl, site):
    """An unknown key is answered with the valid ones."""
    crawl.graph(site)
    rule = '[[rule]]\nname = "r"\nkind = "{}"\nzzzz = 1'.format
    for table, command, text in (
        ("top", "sync --config", "zzzz = 1"),
        ("site", "sync --config", "[[site]]\nzzzz = 1"),
        *((kind, "check --rules", rule(kind)) for kind in _rule_kinds(crawl)),
    ):
        Path("keys.toml").write_text(text)
        valid = re.search(r"Valid keys: (.*)\.", crawl(*command.split(), "keys.toml").err)[1]
        yield from ((f"keys of {table}", key) for key in valid.split(", "))


def _rule_kinds(crawl):
    Path("keys.toml").write_text('[[rule]]\nkind = "zzzz"')
    return re.search(r"one of (.*?)\.", crawl("check", "--rules", "keys.toml").err)[1].split(", ")
