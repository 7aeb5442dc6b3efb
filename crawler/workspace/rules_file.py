"""Reads the rules file of `crawl check`."""

from pathlib import Path

from crawler.analysis.rules.kinds import KINDS, Rule
from crawler.errors import UsageError, suggestion
from crawler.toml import check_keys, convert, read_toml, tables


def read_rules(path: str | Path) -> list[Rule]:
    path = Path(path)
    document = read_toml(path)
    check_keys(document, ["rule"], str(path))
    rules: list[Rule] = []
    for position, table in enumerate(tables(document, "rule", path), 1):
        place = f"{path}, rule {position}"
        if "kind" not in table:
            keys = {key for kind in KINDS.values() for key in kind.__struct_encode_fields__}
            check_keys(table, ["kind", *keys], place)
        typed = str(table.pop("kind", ""))
        kind = KINDS.get(typed.replace("_", "-"))
        if kind is None:
            raise UsageError(
                f"{place}: kind must be one of {', '.join(KINDS)}.{suggestion(typed, KINDS)}"
            )
        check_keys(table, kind.__struct_encode_fields__, place)
        rule = convert(table, kind, place)
        if any(other.name == rule.name for other in rules):
            raise UsageError(f"{place}: the name {rule.name!r} is taken. Give each rule its own.")
        rules.append(rule)
    return rules
