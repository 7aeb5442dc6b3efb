"""Two releases of a made-up library, documented by Doxygen, with g++ to judge its users."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import program


@dataclass
class TwoReleases:
    """Versions `1` and `2`. Each is `{path below include/: text}`."""

    home: Path

    @classmethod
    def of(cls, home, old, new, elsewhere=()):
        """`elsewhere` are other libraries' headers, which only the compiler sees."""
        for version, files in (("1", old), ("2", new)):
            headers = {f"include/{path}": f"#pragma once\n{text}\n" for path, text in files.items()}
            document(write_files(home / version, headers), home / "site" / version)
        write_files(home / "elsewhere", dict(elsewhere))
        return cls(home)

    @property
    def flags(self):
        return "--base-url", self.home / "site", "--cache-dir", self.home / "cache"

    def refused(self, version, paths, *flags):
        """The files among `paths` that do not compile against `version`."""
        folders = f"-I{self.home / version / 'include'}", f"-I{self.home / 'elsewhere'}"
        command = [program("gcc"), "-std=c++17", "-fsyntax-only", *folders, *flags]
        command.append("-Werror=implicit-function-declaration")  # As from GCC 14 on.
        runs = {path: subprocess.run([*command, path], capture_output=True) for path in paths}
        return {path for path, ran in runs.items() if ran.returncode}
