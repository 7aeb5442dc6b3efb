import ast
import inspect
import re
import typing
from collections import Counter
from pathlib import Path

import crawler
from tests.support.surface import types_in


def test_type_checkers_see_the_names_that_programs_get():
    imports = (
        n for n in ast.walk(ast.parse(inspect.getsource(crawler))) if isinstance(n, ast.ImportFrom)
    )
    seen = {a.asname: node.module for node in imports for a in node.names if a.asname}
    assert seen == {name: getattr(crawler, name).__module__ for name in crawler.__all__}


def test_every_function_returns_a_type_that_can_be_named():
    functions = filter(inspect.isfunction, (getattr(crawler, name) for name in crawler.__all__))
    returned = set().union(*(types_in(typing.get_type_hints(f)["return"]) for f in functions))
    assert len(returned) > 12
    assert [kind.__name__ for kind in returned if kind.__name__ not in crawler.__all__] == []


def test_each_type_name_has_one_meaning():
    sources = (path.read_text("utf-8") for path in Path(crawler.__file__).parent.rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class ([A-Z]\w*)", text))
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []
