"""What `upgrade` fetches for a program of one include, from a cold cache.

By default the site is generated, of Arm NN's size. For a published one that lies in a folder,
set SMALL_QUESTION to `FOLDER OLD NEW HEADER`, as in `docs 21.05 22.02 armnn/ArmNN.hpp`, and
CPPFLAGS to find the old release's headers.
"""

import os
import time
from pathlib import Path

from tests.benchmarks.measure import CRAWL, Case, compare
from tests.benchmarks.server import DELAY
from tests.benchmarks.sites import library
from tests.support import model
from tests.support.doxygen import write_files
from tests.support.server import Server, meanwhile

_CORE = [f"include/core/core{n}.h" for n in range(32)]


def generated(folder):
    """Two releases of 1,580 files, whose main header reaches 33."""
    texts = {}
    for number, (path, targets) in enumerate(
        (library(1600) | {"include/core/all.h": _CORE}).items()
    ):
        spelled = (each.removeprefix("include/") for each in targets if "/" in each)
        lines = ["#pragma once", *(f"#include <{each}>" for each in spelled)]
        lines += [f"int call{number}_{n}(int value);" for n in range(200 if path in _CORE else 1)]
        texts[path] = "\n".join(lines)
    files = model.listings_site(texts)
    for version in ("1.0", "2.0"):
        write_files(folder / version, files)
    return folder, "1.0", "2.0", "core/all.h"


def run(scratch, runs):
    asked = os.environ.get("SMALL_QUESTION", "").split()
    site, old, new, header = asked or generated(scratch / "site")
    app = write_files(scratch / "app", {"app.cpp": f"#include <{header}>\nint main() {{}}\n"})
    server = Server(Path(site))
    server.on("", meanwhile(lambda: time.sleep(DELAY)))
    logs = {}

    def case(label, *arguments, fresh):
        def note(_):
            logs[label] = server.asked()
            server.log.clear()

        cache = scratch / arguments[0]
        command = [*CRAWL, *arguments, "--base-url", server.url, "--cache-dir", cache, "-q"]
        return Case(label, command, fresh=cache if fresh else None, check=note)

    cases = [
        case("upgrade, cold", "upgrade", old, new, app, fresh=True),
        case("upgrade, again", "upgrade", old, new, app, fresh=False),
    ]
    compare(f"One include, {DELAY * 1000:.0f} ms a request", cases, runs)
    print(f"  requests: {len(logs['upgrade, cold'])} cold, {len(logs['upgrade, again'])} again")
    server.stop()
