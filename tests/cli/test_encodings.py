"""On Windows, standard output may be cp1252, which lacks most of the world's letters."""

import gc
import io
import json
import os
import sys

import pytest

from crawler.cli import main
from tests.support import model
from tests.support.commands import every_command, finish, start
from tests.support.doxygen import write_files

OLD = {"größe.h": '#include "東京.h"\n', "東京.h": '#include "größe.h"\nstruct Town {};\n'}
NEW = {"größe.h": "struct Size {};\n", "大阪.h": '#include "größe.h"\nstruct Town {};\n'}
RULES = '[[rule]]\nname = "規則"\nkind = "forbidden"\nfrom = "大阪.h"\nto = "größe.h"\n'
NAMING_A_FILE = [
    "deps größe.h --version 1",
    "deps größe.h --version 1 --tree",
    "rdeps größe.h",
    "why 大阪.h größe.h",
    "cycles --version 1",
    "top",
    "where Town",
    "diff 1 2",
    "diff 1 2 --code",
    "check --rules rules.toml",
    "upgrade 1 2 app",
    "deps 京都.h",
]


class Console(io.BytesIO):
    is_terminal = False

    def isatty(self):
        return self.is_terminal


@pytest.fixture
def run(monkeypatch):
    """Runs a command line as its own process would. Gives its exit code and all that it wrote."""
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)

    def run(line, *, is_terminal=False):
        console = Console()
        console.is_terminal = is_terminal
        with monkeypatch.context() as patch:
            stream = io.TextIOWrapper(console, "cp1252", write_through=True)
            for name in ("stdout", "stderr"):
                patch.setattr(sys, name, stream)
            patch.setattr(sys, "argv", ["crawl", *line.split()])
            code = main()
        stream.detach()
        return code, console.getvalue()

    return run


def test_every_answer_can_be_written_and_no_name_is_lost(run, tmp_path):
    for version, texts in (("1", OLD), ("2", NEW)):
        write_files(tmp_path / "site" / version, model.listings_site(texts))
    user = "#include <東京.h>\nTown town;\n"
    write_files(tmp_path, {"rules.toml": RULES, "app/main.cpp": user})
    assert run("--base-url site --version all --listings all -q")[0] == 0
    for line in NAMING_A_FILE:
        for is_terminal in (False, True):
            _, written = run(f"{line} --base-url site", is_terminal=is_terminal)
            assert rb"\u" in written or "阪".encode() in written, (line, written)
            assert b"??" not in written and rb"\u25" not in written, (line, written)
    _, written = run("deps größe.h --version 1 --json -q --base-url site")
    assert "東京.h" in json.dumps(json.loads(written.decode()), ensure_ascii=False)


def test_every_help_is_plain_ascii(run):
    for name in every_command():
        code, written = run(f"{name} --help")
        assert code == 0 and written.isascii() and rb"\u" not in written, name


@pytest.mark.skipif(sys.platform != "linux", reason="needs a system whose locale spells file names")
@pytest.mark.parametrize(("name", "version"), [("zoë", "1"), ("lib", "é")])
def test_a_name_that_the_locale_cannot_spell_is_explained(serve, tmp_path, name, version):
    server = serve(model.write_site({"a.h": ["map"]}, prefix=f"{version}/"))
    table = f'[[site]]\nname = "{name}"\nbase_url = "{server.url}"\nversions = ["{version}"]\n'
    write_files(tmp_path, {"sync.toml": table})
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    ran = finish(start("sync", "--config", "sync.toml", env=ascii_only))
    assert ran.code == 1 and "Traceback" not in ran.err
    assert "spells file names in ascii. Set LC_ALL=C.UTF-8" in ran.err
