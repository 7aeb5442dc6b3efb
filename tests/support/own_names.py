"""Makes a library lose every name that some real code declares for itself.

The code compiles with the new release, which declares nothing, so any `breaks` is false.
The names come from the preprocessor, and never from our own reader.
"""

import asyncio
import json
import re
import shutil
import subprocess

from crawler.upgrading.job import upgrade
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import program

_MARKER = re.compile(r'^# \d+ "([^"]*)".*\n', re.MULTILINE)
_WORD = re.compile(r"\b[A-Za-z]\w*")
_LITERAL = re.compile(r'"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)*\'')
_RESERVED = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval
constexpr constinit continue decltype default define defined delete do double dynamic_cast else enum
explicit export extern false final float for friend goto if import inline int long module mutable
namespace new noexcept not not_eq nullptr operator or or_eq override private protected public
register reinterpret_cast requires restrict return short signed sizeof static static_assert
static_cast struct switch template this thread_local throw true try typedef typeid typename typeof
union unsigned using virtual void volatile wchar_t while xor xor_eq"""
FORMS = {
    "class": "struct {0} {{}};\n",
    "macro": "#define {0} lost_{0}\n",
    "variable": "extern int {0};\n",
}


def own_words(commands, home):
    """The words that the compiler meets in the files under `home`, and in no other file."""
    own, foreign = set(), set(_RESERVED.split())
    for command in commands:
        subprocess.run([*command, "-fsyntax-only"], check=True, capture_output=True)
        text = subprocess.run([*command, "-E", "-dD"], capture_output=True).stdout
        _, *parts = _MARKER.split(text.decode(errors="replace"))
        for file, code in zip(parts[::2], parts[1::2], strict=True):
            words = own if file.startswith(str(home)) else foreign
            words.update(_WORD.findall(_LITERAL.sub(" ", code)))
    return sorted(own - foreign)


def findings_on(scratch, sources, flags, form="class"):
    """`sources` stand under `scratch / "app"`. Also returns the number of names that are lost."""
    app = scratch / "app"
    for version in ("1", "2"):
        shutil.rmtree(scratch / version, ignore_errors=True)
    write_files(scratch / "2", {"lost/all.h": "\n", "lost/names.h": "\n"})
    flags = [*flags, f"-I{scratch / '2'}", "-include", "lost/all.h", "-w"]
    compilers = {source: program("gcc" if source.suffix == ".c" else "g++") for source in sources}
    commands = [[compiler, *flags, str(source)] for source, compiler in compilers.items()]
    words = own_words(commands, app)
    names = "".join(map(FORMS[form].format, words))
    write_files(scratch / "1", {"lost/all.h": '#include "lost/names.h"\n', "lost/names.h": names})
    for version in ("1", "2"):
        document(scratch / version, scratch / form / "site" / version)
    entries = [{"directory": str(app), "file": each[-1], "arguments": each} for each in commands]
    text = json.dumps(entries).replace(f'"-I{scratch / "2"}", ', "")
    (app / "compile_commands.json").write_text(text)
    where = {"base_url": scratch / form / "site", "cache_dir": scratch / form / "cache"}
    result = asyncio.run(upgrade("1", "2", app / "compile_commands.json", **where))
    return result.findings, len(words)
