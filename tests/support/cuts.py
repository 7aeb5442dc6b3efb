"""Makes a cut in a copy of the sources, adds what it asks for, and lets g++ judge."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.needs import program


@dataclass
class Checkout:
    """Sources whose paths are those of a graph."""

    root: Path
    flags: tuple

    def refused(self, paths):
        """Map each of `paths` that does not compile alone to g++'s first error."""
        errors = {}
        for path in paths:
            command = [program("g++"), "-fsyntax-only", "-w", *self.flags, "-"]
            text = f'#include "{self.root / path}"\n'
            ran = subprocess.run(command, input=text, capture_output=True, text=True, cwd=self.root)
            if ran.returncode:
                errors[path] = re.search(".*error.*", ran.stderr)[0]
        return errors

    def refused_after(self, cut, paths):
        """Make `cut`, return what `refused` then gives for `paths`, and restore the files."""
        touched = {cut.source, *(each.file for each in cut.must_add)}
        originals = {path: (self.root / path).read_bytes() for path in touched}
        lines = {path: text.split(b"\n") for path, text in originals.items()}
        lines[cut.source][cut.line - 1] = b""
        for each in cut.must_add:
            name = each.include if each.include[0] == "<" else f'"{self.root / each.include}"'
            place = cut.line - 1 if each.file == cut.source else _first_code(lines[each.file])
            lines[each.file][place] = f"#include {name}\n".encode() + lines[each.file][place]
        try:
            for path in touched:
                (self.root / path).write_bytes(b"\n".join(lines[path]))
            return self.refused(paths)
        finally:
            for path, text in originals.items():
                (self.root / path).write_bytes(text)


def _first_code(lines):
    """The first line below the file's opening comments and its guard."""
    opening = rb"(?:\s+|//.*|(?s:/\*.*?\*/)|#pragma once|#ifndef (\w+)\s+#define \1\b.*)*"
    return re.match(opening, b"\n".join(lines))[0].count(b"\n")


def checkout(sources, folder, *flags):
    return Checkout(Path(shutil.copytree(sources, folder)).resolve(), flags)
