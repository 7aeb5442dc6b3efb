"""Generated libraries, with maps about as long as Arm NN's."""

import random

from tests.support import model

_MODULE_FILES = 190
_STANDARD = [f"std{n}" for n in range(30)]


def library(files, release=0):
    """Modules over one shared core. Each release rewires a few files."""
    rng = random.Random(0)
    core = [f"include/core/core{n}.h" for n in range(60)]
    includes = {}

    def add(path, *pools):
        picks = [rng.sample(pool, min(len(pool), count)) for pool, count in pools]
        includes[path] = [t for pick in picks for t in pick] + rng.sample(
            _STANDARD, rng.randrange(3)
        )

    for n, path in enumerate(core):
        add(path, (core[:n], 3))
    for module in range((files - len(core)) // _MODULE_FILES):
        folder = f"src/group{module // 8}/module{module}"
        headers = [f"{folder}/m{module}h{n}.h" for n in range(105)]
        for n, path in enumerate(headers):
            add(path, (headers[: min(n, 25)], 2), (core, 1))
        for n in range(_MODULE_FILES - len(headers)):
            add(f"{folder}/m{module}s{n}.cpp", ([headers[20 + n]], 1), (headers, 2), (core, 1))
    rng = random.Random(release)
    for path in rng.sample(sorted(includes.keys() - set(core)), files // 100 if release else 0):
        includes[path] = includes[path][1:]
    return includes


def extreme_library():
    """A chain 5,000 includes deep, below a header with 10,000 includers."""
    includes = {f"chain/h{n}.h": [f"chain/h{n + 1}.h"] for n in range(5000)} | {"chain/h5000.h": []}
    return includes | {f"users/s{n}.cpp": ["chain/h0.h"] for n in range(10_000)}


def libraries(name):
    """The versions of the generated site called `name`."""
    if name == "extreme":
        return {"1": extreme_library()}
    files, count = {"usual": (1200, 2), "many": (1200, 20), "large": (12_030, 2)}[name]
    return {str(release + 1): library(files, release) for release in range(count)}


def generated_site(name):
    files = {}
    for version, includes in libraries(name).items():
        max_nodes = 50 if name == "extreme" else 500
        files |= model.write_site(includes, max_nodes=max_nodes, prefix=f"{version}/")
    return files
