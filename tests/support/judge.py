"""Small programs against two versions of a real library, with g++ as the judge of each.

A program is one include and one use. The names come from the preprocessor and the compiler,
never from our own reader. One run of g++ judges all the uses of a header, a line each.
"""

import asyncio
import random
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field

from crawler.upgrading.job import upgrade
from tests.support.needs import program

_MARKER = re.compile(r'^# \d+ "([^"]*)".*\n', re.MULTILINE)
_GUARD = re.compile(r"^#define (\w+_H(?:PP)?(?:_\w*)?) $", re.MULTILINE | re.IGNORECASE)
_WORD = re.compile(r"\b[A-Za-z_]\w*")


def document(include, output):
    """A site as Doxygen's defaults make it: listings, and no graphs."""
    output.mkdir(parents=True)
    config = f"INPUT = .\nRECURSIVE = YES\nGENERATE_LATEX = NO\nOUTPUT_DIRECTORY = {output}\n"
    config += "HTML_OUTPUT = .\nHAVE_DOT = NO\nQUIET = YES\n"
    subprocess.run(
        [program("doxygen"), "-"], input=config.encode(), cwd=include, capture_output=True
    )


@dataclass
class Compiler:
    """g++ with one version of the library."""

    include: object
    flags: tuple = ()

    def run(self, text, *flags):
        command = [program("g++"), "-std=c++17", "-w", f"-I{self.include}", *self.flags, *flags]
        return subprocess.run(
            [*command, "-xc++", "-"], input=text, capture_output=True, text=True, errors="replace"
        )

    def refused(self, includes, uses):
        """Those of `uses` that do not compile after `includes`. If the includes fail, None."""
        lines = [None] * includes.count("\n")
        for use in uses:
            lines += [use] * use.count("\n")
        text = includes + "".join(uses)
        errors = self.run(text, "-fsyntax-only", "-ftrack-macro-expansion=0").stderr
        places = re.findall(r"^([^:\n]+):(\d+):\d+: (?:fatal )?error", errors, re.MULTILINE)
        refused = {lines[int(line) - 1] if file == "<stdin>" else None for file, line in places}
        return None if None in refused else refused

    def candidate_uses(self, header):
        """Each word of the library's own text, as a name in each namespace, a type and a macro."""
        _, *parts = _MARKER.split(self.run(f"#include <{header}>\n", "-E", "-dD").stdout)
        own, others = "", ""
        for file, text in zip(parts[::2], parts[1::2], strict=True):
            if file.startswith(str(self.include)):
                own += text
            else:
                others += text
        foreign = set(_WORD.findall(others))
        macros = set(re.findall(r"^#define (\w+)", own, re.MULTILINE)) - foreign
        macros -= set(_GUARD.findall(own))
        uses = [f"#ifndef {macro}\n#error\n#endif\n" for macro in sorted(macros)]
        code = re.sub(r'(?m)^#.*|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)\'', "", own)
        tags = set(
            re.findall(r"\b(?:struct|class|union)\s+(?:__attribute__.*?\)\)\s*)?(\w+)", code)
        )
        for scope, word in sorted(_words_by_namespace(code)):
            if word not in macros and word not in _KEYWORDS and (scope or word not in foreign):
                name = f"{scope}::{word}"
                uses.append(f"namespace n{len(uses)} {{ using {name}; }}\n")
                if word in tags:
                    uses.append(f'static_assert(sizeof({name}) > 0, "");\n')
        return uses


_KEYWORDS = _WORD.findall(
    """alignas alignof and asm auto bool break case catch char char16_t char32_t class const
    const_cast constexpr continue decltype default delete do double dynamic_cast else enum explicit
    extern false float for friend goto if inline int long mutable namespace new noexcept not nullptr
    operator or private protected public register reinterpret_cast return short signed sizeof static
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid
    typename union unsigned using virtual void volatile wchar_t while __attribute__ __extension__
    __restrict __inline__ __inline __typeof__ __asm__ __int128 __null _Pragma __func__"""
)


def _words_by_namespace(code):
    """The words at namespace scope or one brace below it, where enumerators are."""
    found, stack = set(), []
    pattern = r"(inline\s+)?namespace\s*([\w:]*)\s*\{|extern\s*\{|[{}]|\b[A-Za-z_]\w*"
    for token in re.finditer(pattern, code):
        if token[0] == "}":
            stack = stack[:-1]
        elif token[0].endswith("{"):
            stack.append(None if token[0] == "{" else "" if token[1] else token[2] or "")
        elif stack.count(None) <= 1 and "std" not in stack:
            found.add(("::".join(filter(None, stack)), token[0]))
    return found


@dataclass
class Score:
    """What `upgrade` said of each program, against what g++ did."""

    broken: int = 0
    sound: int = 0
    fixed: int = 0
    missed: list = field(default_factory=list)
    false_breaks: list = field(default_factory=list)
    noisy: list = field(default_factory=list)
    bad_fixes: list = field(default_factory=list)

    def __str__(self):
        found, working = self.broken - len(self.missed), self.fixed - len(self.bad_fixes)
        return (
            f"{found} of {self.broken} breaks found; of {self.sound} sound programs, "
            f"{len(self.false_breaks)} called broken and {len(self.noisy)} with a finding; "
            f"{working} of {self.fixed} fixes compile"
        )


def programs_for(headers, old, new, per_header):
    """Those that compile with the old version, each with whether the new one refuses it."""
    chance, programs = random.Random(1), {}
    for header in headers:
        include, uses = f"#include <{header}>\n", old.candidate_uses(header)
        if (invalid := old.refused(include, uses)) is None:
            continue
        uses = [use for use in uses if use not in invalid]
        refused = new.refused(include, uses)
        if refused is None and (new.include / header).exists():
            continue  # The library broke its own header, whatever a program does with it.
        refused = set(uses) if refused is None else refused
        uses = _without_changes_of_kind(uses, new.run(include, "-E", "-dD").stdout)
        for breaks in (True, False):
            group = [use for use in uses if (use in refused) is breaks]
            chosen = chance.sample(group, min(per_header, len(group)))
            programs |= {include + use: breaks for use in chosen}
    return programs


def _without_changes_of_kind(uses, text):
    """A name that became a macro, or stopped being one, still works where a program uses it."""
    macros = set(re.findall(r"^#define (\w+)", text, re.MULTILINE))
    words = set(_WORD.findall(re.sub(r"(?m)^#.*", "", text)))
    return [
        use
        for use in uses
        if macros.isdisjoint(re.findall(r"using ::(\w+)", use))
        and words.isdisjoint(re.findall(r"#ifndef (\w+)", use))
    ]


def score(programs, new, folder, versions, **site):
    folder.mkdir()
    paths = {folder / f"p{number}.cpp": text for number, text in enumerate(programs)}
    for path, text in paths.items():
        path.write_text(text)
    findings = defaultdict(list)
    for finding in asyncio.run(upgrade(*versions, folder, **site)).findings:
        findings[finding.file].append(finding)
    asyncio.run(upgrade(*versions, folder, fix=True, **site))

    result, mended = Score(), defaultdict(list)
    for path, text in paths.items():
        found, breaks = findings[str(path)], programs[text]
        says_breaks = any(finding.verdict == "breaks" for finding in found)
        result.broken += breaks
        result.sound += not breaks
        if says_breaks != breaks:
            (result.missed if breaks else result.false_breaks).append((text, found))
        if found and not breaks:
            result.noisy.append((text, found))
        if any(finding.fix for finding in found):
            includes = "".join(re.findall(r"#include .*\n", path.read_text()))
            is_whole = all(finding.fix for finding in found)
            mended[includes].append((text.partition("\n")[2] if is_whole else "", found))
    for includes, cases in mended.items():
        refused = new.refused(includes, list(dict.fromkeys(use for use, _ in cases)))
        result.fixed += len(cases)
        result.bad_fixes += [
            (includes + use, found) for use, found in cases if refused is None or use in refused
        ]
    return result
