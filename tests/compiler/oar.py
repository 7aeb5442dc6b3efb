"""Oar, a made-up library in four releases, and programs that its 2.0 breaks in one way each."""

from typing import NamedTuple


class Cause(NamedTuple):
    """A header in 1.0 and in 2.0, and a use of it on one line."""

    old: str
    new: str | None
    use: str
    flags: tuple[str, ...] = ()


BREAKS = {
    "member": Cause(
        'struct Boat {\n[[deprecated("use places")]] int seats();\n};',
        "struct Boat {\nint places();\n};",
        "int count(Boat boat) { return boat.seats(); }",
    ),
    "signature": Cause("int row(int);", "int row(int, int);", "int strokes = row(1);"),
    "const": Cause(
        "struct Log {\nint size() const;\n};",
        "struct Log {\nint size();\n};",
        "int count(const Log& log) { return log.size(); }",
    ),
    "virtual": Cause(
        "struct Hull {\nvirtual void paint();\n};",
        "struct Hull {\nvoid paint();\n};",
        "struct Mine : Hull { void paint() override; };",
    ),
    "access": Cause(
        "struct Keel {\nint depth;\n};",
        "class Keel {\nint depth;\n};",
        "int deep(Keel keel) { return keel.depth; }",
    ),
    "enum": Cause("enum Side { Port };", "enum class Side { Port };", "Side side = Port;"),
    "template": Cause(
        "template <class T>\nint weigh(T) { return 0; }",
        "template <class T>\nint weigh(T load) { return load.weight(); }",
        "int weight = weigh(1);",
    ),
    "macro": Cause("#define KNOTS(n) (n)", "#define KNOTS(n) (n).value", "int speed = KNOTS(3);"),
    "collision": Cause(
        "namespace oar { struct Blade; }",
        "namespace oar { struct Crew {}; }",
        "using namespace oar; struct Crew {}; Crew crew;",
    ),
    "standard": Cause(
        "int tide();", "template <auto level>\nint tide();\nint tide();", "", ("-std=c++14",)
    ),
    "deprecation": Cause(
        "int scull();", "[[deprecated]] int scull();", "int pace = scull();", ("-Werror",)
    ),
    "removed": Cause("int punt();", None, ""),
}
SOUND = {
    "default": Cause("int moor(int);", "int moor(int, int = 0);", "int berth = moor(1);"),
    "comment": Cause("int drift(int);", "// Why.\n\nint\ndrift(int);", "int far = drift(1);"),
    "warning": Cause("int raft();", "[[deprecated]] int raft();", "int logs = raft();"),
    "probe": Cause(
        "int sail();",
        "#if __has_include(<oar/removed.h>)\n#error it is gone\n#endif\nint sail();",
        "#if __has_include(<oar/removed.h>)\n#include <oar/removed.h>\n#endif",
    ),
}
CAUSES = BREAKS | SOUND

# Doxygen lists no `.tpl`, `.tcc` or `.gen` file.
_OLD = {
    "helped.h": '#include "helper.tpl"\nstruct Deck {\nHelper helper;\nint size();\n};',
    "helper.tpl": '#include "base.h"\nstruct Helper : Base {};',
    "base.h": "struct Base {\nint old_name();\n};",
    "split.h": 'struct Mast {\nint left();\n};\n#include "oar/split.tpl"',
    "split.tpl": "inline int Mast::left() { return 0; }",
    "grown.h": "struct Rope {};",
    "numbered.h": "#include <oar/version.gen>\nint by_old();",
    "version.gen": "#define OAR_MAJOR 1",
    "all.h": '#include "oar/knot.h"',
    "knot.h": "namespace oar {\nstruct Knot {};\n}",
    "moved.h": "namespace oar {\nstruct Cleat {};\nstruct Bollard {};\n}",
    "extra/flag.h": "int hoist();",
    "inlined.h": "int bail();",
    "rig.h": '#include "oar/stay.h"',
    "stay.h": "int tension();",
    "wave.h": "int swell();",
    "lenient.h": "const int buoys = 1;",
}
_NEW = {
    "helped.h": _OLD["helped.h"].replace("size", "length"),
    "base.h": _OLD["base.h"].replace("old_name", "new_name"),
    "split.h": _OLD["split.h"].replace("left", "port"),
    "split.tpl": _OLD["split.tpl"].replace("left", "port"),
    "grown.h": '#include "grown.tpl"',
    "grown.tpl": _OLD["grown.h"],
    "numbered.h": _OLD["numbered.h"].replace("old", "new"),
    "version.gen": "#define OAR_MAJOR 2",
    "all.h": "",
    "rig.h": '#include "oar/stay.h"',
    "inlined.h": '#include "inlined.tcc"',
    "inlined.tcc": "int bail();",
    "moved.h": None,
    "deck/moved.h": _OLD["moved.h"],
    "extra/flag.h": None,
    "late.h": "int arrive();",
    "lenient.h": "inline const int buoys = 1;",
}


def _release(*layers):
    files = {name: text for layer in layers for name, text in layer.items()}
    return {
        f"include/oar/{name}": f"#pragma once\n{text}\n"
        for name, text in files.items()
        if text is not None
    }


_ONE = _OLD, {f"{name}.h": cause.old for name, cause in CAUSES.items()}
_TWO = _OLD, _NEW, {f"{name}.h": cause.new for name, cause in CAUSES.items()}
RELEASES = {
    "1.0": _release(*_ONE),
    "1.5": _release(*_ONE, {"wave.h": "int surge();"}),
    "2.0": _release(*_TWO),
    "2.1": _release(*_TWO, {"wave.h": "/* Unchanged. */\nint swell();"}),
}


def program(name):
    return f"#include <oar/{name}.h>\n{CAUSES[name].use}\n"
