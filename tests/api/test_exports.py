import ast
import inspect
import typing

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
