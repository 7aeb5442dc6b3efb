"""Asks g++ which names a header provides. One run judges them all, each on lines of its own."""

import re
import subprocess
from collections import defaultdict

from crawler.cpp.standard_names import STANDARD_NAMES
from tests.support.needs import program


def missing(folder, headers, declarations, *flags):
    """The names that a program which includes `headers` cannot use. None if it cannot start."""
    declarations = list(declarations)
    source = "".join(f"#include <{header}>\n" for header in headers) + '#line 3 "probe"\n'
    for number, found in enumerate(declarations):
        use = f"namespace probe{number} {{ using ::{found.name}; }}"
        if found.kind.startswith("namespace"):
            use = f"namespace probe{number} = ::{found.name};"
        source += f"#ifndef {found.name.rpartition('::')[2]}\n{use}\n#endif\n"
    command = [program("g++"), "-xc++", "-std=c++17", "-fsyntax-only", "-w", f"-I{folder}", *flags]
    ran = subprocess.run([*command, "-"], input=source, capture_output=True, text=True)
    errors = re.findall(r"^(\S+?):(\d+):\d+: (?:fatal )?error", ran.stderr, re.M)
    if any(file != "probe" for file, _ in errors):
        return None
    return {declarations[int(line) // 3 - 1].name for _, line in errors}


def standard_rows():
    rows = defaultdict(list)
    for name, headers in STANDARD_NAMES.items():
        for header in headers:
            rows[header].append(name)
    return rows


def standard_program(header, names):
    """A program that includes `header` and uses each name: in C for a `.h`, else in C++."""
    text = f"#include <{header}>\n"
    for name in names:
        if header.endswith(".h"):  # `__typeof__` takes a type as well as a value.
            spelled = f"struct {name}" if name in ("tm", "timespec", "lconv") else name
            use = f"extern __typeof__({spelled}) *use_{name};\n"
        else:
            use = f"namespace use_{name.replace(':', '_')} {{ using ::{name}; }}\n"
        text += use if "::" in name else f"#ifndef {name}\n{use}#endif\n"
    return text


def compile_standard(path, *flags):
    compiler, standard = ("gcc", "c17") if path.suffix == ".c" else ("g++", "c++20")
    command = [program(compiler), f"-std={standard}", "-w", *flags, path]
    return subprocess.run(command, capture_output=True, text=True)
