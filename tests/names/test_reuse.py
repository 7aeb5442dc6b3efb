"""A reading that builds on another release's gives what a fresh one does, with less work."""

import asyncio
import random

import pytest

import crawler
from crawler.cpp import library
from crawler.cpp.library import in_one_share, read_library, read_names
from tests.support import model
from tests.support.doxygen import write_files

LINES = [
    "#pragma once",
    *(f'#include "{name}"' for name in ("a.h", "b.h", "c.h", "d.def")),
    'namespace n {\n#include "c.h"\n}',
    "#define NS one",
    "#define NS two",
    "#undef NS",
    "#ifndef NS\n#define NS three\n#endif",
    "#define OPEN namespace NS {\n#define SHUT }",
    "#define MAKE(n) struct n##_t {};",
    "#define MAKE(n) int n##_v;",
    "#define PASTE(a, b) a##b\nPASTE(MA, KE)(pasted)",
    "#define PAL friend int pal(int);",
    "#define CALL helper(LEVEL)",
    "#define LEVEL 1",
    "#define LEVEL 2",
    "#if LEVEL > 1\nint high;\n#endif",
    "namespace NS { struct Box {}; }",
    "OPEN int inner; SHUT",
    "MAKE(file)",
    "struct Holder { PAL };",
    "struct Box;",
    "int helper(int);",
    "namespace one { inline namespace v1 {} }",
    "namespace one { namespace v1 { int deep; } }",
    "using namespace one;",
    "namespace alias = two;",
    "inline int use(Box* box, alias::Box b) { return CALL + deep + file_v + high; }",
]
PATHS = ("a.h", "b.h", "c.h", "d.def", "main.cpp")


@pytest.mark.parametrize("rounds", [80, pytest.param(1000, marks=pytest.mark.slow)])
def test_each_release_reads_as_it_would_afresh(rounds):
    chance, texts, earlier = random.Random(rounds), {}, None
    for _ in range(rounds):
        texts[chance.choice(PATHS)] = "\n".join(chance.sample(LINES, chance.randrange(6)))
        if chance.random() < 0.05:
            texts.pop(chance.choice(PATHS), None)
        earlier = read_library(texts, in_one_share, earlier)
        assert earlier.names == read_names(texts), texts


def test_only_the_files_that_a_change_can_affect_are_read_again(tmp_path, monkeypatch):
    old = {
        "api.h": "#define MAKE(n) int n;\nint same();",
        "made.h": '#include "api.h"\nMAKE(count)',
        "plain.h": '#include "api.h"\nint plain();',
        "user.cpp": '#include "api.h"\nint n = added();',
    }
    new = old | {"api.h": "#define MAKE(n) long n();\nint same();\nint added();"}
    place = {"base_url": tmp_path / "site", "cache_dir": tmp_path / "cache"}
    for version, texts in (("1", old), ("2", new)):
        write_files(tmp_path / "site" / version, model.listings_site(texts))
        asyncio.run(crawler.crawl(version, **place))
    crawler.load_names("1", **place)
    expected = read_names({path: f"{text}\n" for path, text in new.items()})

    declared, used = [], []
    read_file, added_to = library.read_file, library.LibraryUses.added_to
    monkeypatch.setattr(
        library, "read_file", lambda file, all: declared.append(file.path) or read_file(file, all)
    )
    monkeypatch.setattr(
        library.LibraryUses,
        "added_to",
        lambda uses, path, text: used.append(path) or added_to(uses, path, text),
    )
    assert crawler.load_names("2", **place) == expected
    assert declared == ["api.h", "made.h"]
    assert sorted(used) == ["api.h", "made.h", "user.cpp"]
