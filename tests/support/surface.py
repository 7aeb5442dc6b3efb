"""Everything that a program can rely on, as lines of text: names, flags, JSON and TOML keys."""

import dataclasses
import inspect
import re
import sqlite3
import typing
from contextlib import closing
from pathlib import Path

import msgspec

import crawler
from tests.support import server as faults

RULES = """
[[rule]]
name = "private"
kind = "forbidden"
from = ["include/**"]
to = ["src/**"]
"""


def api_lines():
    types = set()
    for name in crawler.__all__:
        value = getattr(crawler, name)
        yield f"name {name}"
        if inspect.isfunction(value):
            yield from _signature_lines(name, value)
            types |= types_in(typing.get_type_hints(value).get("return"))
        else:
            types.add(value)
    done = set()
    while types - done:
        kind = min(types - done, key=lambda kind: kind.__name__)
        done.add(kind)
        yield from _class_lines(kind)
        for hint in typing.get_type_hints(kind).values():
            types |= types_in(hint)


def types_in(hint):
    if inspect.isclass(hint) and hint.__module__.startswith("crawler"):
        return {hint}
    return set().union(*map(types_in, typing.get_args(hint)))


def _signature_lines(name, function):
    if inspect.iscoroutinefunction(function):
        yield f"async {name}"
    required = []
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        yield f"parameter {name} {parameter.name} {place}"
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        elif isinstance(parameter.default, str | int | float | None):
            yield f"default {name} {parameter.name}={parameter.default!r}"
    yield f"requires {name} ({', '.join(required)})"


def _class_lines(kind):
    # A type that was not exported had no name to rely on, but its members were in plain reach.
    name = kind.__name__
    if issubclass(kind, Exception):
        yield from (f"error {name} is {base.__name__}" for base in kind.__mro__[1:-2])
        return
    if issubclass(kind, msgspec.Struct) or dataclasses.is_dataclass(kind):
        yield from _signature_lines(name, kind)
    yield from (f"json-field {name} {key}" for key in getattr(kind, "__struct_encode_fields__", ()))
    for member in vars(kind):
        if not member.startswith("_"):
            yield f"member {name} {member}"
            if inspect.isroutine(method := getattr(kind, member)):
                yield from _signature_lines(f"{name}.{member}", method)


def command_lines(crawl, commands):
    for command in commands:
        shown = crawl.ok(*command.split(), "--help").out
        yield f"command {command or 'crawl'}"
        for line in re.findall(r"^  (-.*?)(?:  |$)", shown, re.M):
            for flag in re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", line):
                yield f"flag {command or 'crawl'} {flag}"


def json_lines(crawl, site):
    """Runs each command so that every list in its JSON holds something."""

    def keys(label, *words):
        return (f"json {label} {path}" for path in _key_paths(crawl(*words, "--json").json))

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


def configuration_lines(crawl, site):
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
        yield from (f"key {table} {key}" for key in valid.split(", "))


def _rule_kinds(crawl):
    Path("keys.toml").write_text('[[rule]]\nkind = "zzzz"')
    return re.search(r"one of (.*?)\.", crawl("check", "--rules", "keys.toml").err)[1].split(", ")
