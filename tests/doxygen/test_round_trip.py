"""Random headers go through real Doxygen. Each comes back token for token, or is called unclear."""

import random
import re

import pytest

from crawler import ParseError
from tests.support.doxygen import DOXYGEN, listing_text, run_doxygen, write_files
from tests.support.needs import program

# Each is a few whole lines. `@` becomes a number of its own.
CODE = [
    "int n@;",
    "struct S@ {\n  int field;\n};",
    "namespace space@ {\nclass C;\n}",
    "inline int f@(int x) { return x */* times */ 2; }",
    "template <class Pointer, int Side>\nstruct T@ {};",
    "typedef struct\n{\n  int x;\n} t@;",
    "enum E@ {\n  /** A. */ A@,\n  /// B.\n  B@,\n  C@ ///< C.\n};",
    "int p@(int a /**< [in] A. */, int b /*!< B,\n  at length. */);",
    "",
]
DIRECTIVES = [
    '#include "other@.h"',
    "#include <sys/other@.h> // Why.",
    "  #  include <indented@> /* Why. */",
    "#define EMPTY@",
    "#define SIZE@ 4",
    "#define SIZE@ (1 + 2) ///< Why.",
    "#define TWICE@(x) twice(x);",
    "#define BEGIN@ namespace lib {\n#define END@ }",
    "#undef OLD@",
    "#ifdef A@\nint a@;\n#else\nint b@;\n#endif",
    "#if defined(A@) && B > 2\n/** Why. */ int a@;\n#endif // A@",
    "#if 0\nThis isn't code.\n#endif",
    "#pragma pack(1)",
]
CONTINUATIONS = [
    "#define TYPE@(x) \\\n  struct x {};",
    "#define SUM@(a, b) \\\n  ((a) + \\\n   \\\n   (b))",
    "#define NAME@(line) \\\n  #line",
    '#define TEXT@ \\\n  "one" \\\n  "two"',
    "#define BLOCK@(x) \\\n{ \\\n  run(x); \\\n}",
    "#define FIELD@(x) \\\n  /** Why,\n   * at length. */ \\\n  int x;",
    "#if defined(A@) \\\n  || B@\nint c@;\n#endif",
    "#if A@ && \\\n  1\nint d@;\n#endif",
    '#include \\\n  "continued@.h"',
    "// A comment \\\nthat goes on.",
    'const char* s@ = "one \\\ntwo";',
]
COMMENTS = [
    "// Plain.",
    "/* Plain. */",
    "/*\n * Plain.\n */",
    "/// Why.",
    "//! Why.\n//! More.",
    "/** Why. */",
    "/*! Why. */",
    "/**\n * Why.\n * \\code\n#include <example>\n\\endcode\n */",
    "/** Why. */ int joined@;",
    "/*! Why. */ struct Joined@ {};",
    '/** Why. */ #include "joined@.h"',
    "/** Why. */ #define JOINED@ 1",
    "/**\n * Why. */ void joined@();",
    "////////////////////",
    "/********************\n  Banner\n ********************/",
    "/*//////////////////\n  Banner\n//////////////////*/",
    "/* Not used:\n/// Why.\nint unused@;\n*/",
    "/* Never closed:\n/** Why. */",
    "//@{\nint grouped@;\n//@}",
    "/**/",
]
LITERALS = [
    'const char* s@ = "/* no comment */ /// nor this /** nor this */";',
    'const char* s@ = "http://host/*/x";',
    r'const char* s@ = "\\(a\\) \\[b\\] \"c\" <&amp;>";',
    "char c@[] = {'\"', '\\'', '/', '\\\\'};",
    "int big@ = 1'000'000;",
    'const char* r@ = R"x(\n#include <no>\n)" /* \n)x";',
    'const char* r@ = R"(\n/// Data.\n)";',
    'const char* u@ = "\u00e9\u00a0\u2400\u240c";',
]
CONTROLS = [
    "\f",
    "\f#include <paged@>",
    "int\vv@;\f",
    "\tint\ttabbed@;",
    "// A bell: \a",
    'const char* e@ = "\x1b[0m\x01\f";',
]
PARTS = [CODE, CODE, DIRECTIVES, DIRECTIVES, CONTINUATIONS, COMMENTS, COMMENTS, LITERALS, CONTROLS]
SETTINGS = {
    "defaults": {},
    "comments-kept": {"STRIP_CODE_COMMENTS": "NO"},
    "javadoc-banner": {"JAVADOC_BANNER": "YES", "SOURCE_BROWSER": "YES"},
    "clang": {"CLANG_ASSISTED_PARSING": "YES"},
}
TOKEN = re.compile(
    r"""(?P<blank>//(?:\\\n|[^\n])*|/\*.*?\*/|\\\n)|R"(?P<fence>\w*)\(.*?\)(?P=fence)"
    |"(?:\\.|[^"\\\n])*"|\d[\w']*|'(?:\\.|[^'\\\n])'|\w+|\n|[^ \t\f\v]""",
    re.DOTALL | re.VERBOSE,
)
UNSEEN_JOIN = re.compile(r"//.*[^.\n]\n/\*[*!][^/]*\*/ \S")
"""A known limit: where the markup gives no sign, code that is joined to a `//` comment without a
full stop passes for part of that comment."""


def header(seed):
    rng = random.Random(seed)
    parts = [rng.choice(rng.choice(PARTS)) for _ in range(rng.randint(1, 8))]
    if rng.random() < 0.3:
        parts = [rng.choice(COMMENTS), "#ifndef G@_H\n#define G@_H", *parts, "#endif"]
    numbered = (re.sub(r"@(?![{}])", str(n), part) for n, part in enumerate(parts))
    return "\n".join(numbered) + "\n"


def tokens(text):
    """(token, line) pairs. The bounds of each directive are tokens too."""
    found, line, starts_line, in_directive = [], 1, True, False
    for token in TOKEN.finditer(text):
        if token[0] == "\n":
            found += [("end of directive", None)] * in_directive
            starts_line, in_directive = True, False
        elif not token["blank"]:
            if starts_line and token[0] == "#":
                found.append(("directive", line))
                in_directive = True
            found.append((token[0], line))
            starts_line = False
        line += token[0].count("\n")
    return found


def has_moved(source, line):
    """Code after a dropped comment may stand a few lines early."""
    return line is None or re.search(r"\*/ *\S", source.split("\n")[line - 1])


def round_trip(folder, seeds, settings):
    """How many headers came back, after checking that none came back wrong."""
    program(DOXYGEN)
    sources = {f"h{seed}.h": header(seed) for seed in seeds}
    saved = {n: t.replace("\n", "\r\n") if len(t) % 5 == 0 else t for n, t in sources.items()}
    quick = {"HAVE_DOT": "NO", "GENERATE_XML": "NO", "EXTRACT_ALL": "NO"}
    html = run_doxygen(write_files(folder / "in", saved), folder / "out", **quick | settings)
    recovered, wrong = 0, {}
    for name, source in sources.items():
        try:
            text = listing_text((html / f"{name[:-2]}_8h_source.html").read_bytes())
        except ParseError:
            continue
        recovered += 1
        if UNSEEN_JOIN.search(source):
            continue
        expected, got = tokens(source), tokens(text)
        if len(expected) != len(got) or not all(
            token == other and (line == other_line or has_moved(source, line))
            for (token, line), (other, other_line) in zip(expected, got, strict=True)
        ):
            wrong[name] = (source, text)
    assert not wrong
    return recovered


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_header_comes_back_or_is_called_unclear(tmp_path, setting):
    count = 40 if setting == "clang" else 150
    assert round_trip(tmp_path, range(count), SETTINGS[setting]) >= 0.8 * count


@pytest.mark.slow
@pytest.mark.parametrize("setting", SETTINGS)
def test_many_more_headers(tmp_path, setting):
    assert round_trip(tmp_path, range(1000, 2500), SETTINGS[setting]) >= 0.8 * 1500
