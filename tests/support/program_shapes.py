"""Programs that are large in one way each, and use `lib::level` all through."""

from tests.support.header_shapes import each

RELEASES = {
    version: {"lib/all.h": text, "lib/level.h": "namespace lib { extern int level; }\n"}
    for version, text in (("1", '#include "lib/level.h"\n'), ("2", "namespace lib {}\n"))
}
_USING = "using namespace lib;\n"
SHAPES = {
    "namespaces with a directive": ("", "namespace n@ { using namespace lib; int v = level; }\n"),
    "directives in one scope": (
        "",
        "namespace n@ {} using namespace n@;\n",
        _USING,
        "int v@ = level;",
    ),
    "a chain of directives": (
        "namespace n0 { using namespace lib; }\n",
        "namespace n@ { using namespace n~; int v = level; }\n",
    ),
    "a chain of aliases": ("namespace a0 = lib;\n", "namespace a@ = a~; int v@ = a@::level;\n"),
    "nested namespaces": ("", "namespace n@ { int v = lib::level;\n", "", "}"),
    "nested blocks": (f"{_USING}void f()", "{ int v@ = level;\n", "", "}"),
    "nested calls": (f"{_USING}int g(int, int), v = ", "g(level,\n", "1", ")", ";"),
    "one long sum": (f"{_USING}int v = ", "level +\n", "1;"),
    "locals of that name": (f"{_USING}int v = level;\n", "int f@(int level) { return level; }\n"),
    "a chain of macros": (
        "#define M0 lib::level\n",
        "#define M@ (M~ + lib::level)\n",
        "int v = M1;",
    ),
    "macros without semicolons": (_USING, "REGISTER(level, @)\n"),
}


def program(shape, n):
    """Every second part of the shape is repeated."""
    parts = (each(n, part) if i % 2 else part for i, part in enumerate(SHAPES[shape]))
    return f"#include <lib/all.h>\n{''.join(parts)}\n"
