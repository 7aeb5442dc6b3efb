"""Generated libraries, with maps about as long as Arm NN's."""

import random
import string
from html import escape

from tests.support import model

_MODULE_FILES = 190
_LINES_A_FILE = 200
_TOOLTIPS_A_FILE = 38
_MEMBERS_A_PAGE = 45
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


class Prose:
    """Markup about as dense, and as hard to compress, as that of Arm NN's listings and pages."""

    def __init__(self):
        self.rng = random.Random(0)
        self.words = [
            "".join(self.rng.choices(string.ascii_letters, k=self.rng.randrange(5, 16)))
            for _ in range(20_000)
        ]

    def links(self, count):
        return [
            f'<a class="code" href="class{word}.html#a{self.rng.getrandbits(128):032x}">{word}</a>'
            for word in self.rng.sample(self.words, count)
        ]

    def listing(self, path, targets):
        links, words = self.links(_TOOLTIPS_A_FILE), self.rng.sample(self.words, 60)
        pick = self.rng.choice
        lines = [f'<span class="preprocessor">#include &lt;{escape(t)}&gt;</span>' for t in targets]
        while len(lines) < _LINES_A_FILE:
            lines += [
                f'<span class="comment">// {" ".join(self.rng.sample(words, 4))}</span>',
                f'<span class="keyword">const</span> {pick(links)}&amp; {pick(words)}() {{',
                f'  <span class="keywordflow">return</span> {pick(links)}({pick(words)});',
                f"  {pick(words)} = {pick(links)}; }}",
                "&#160;",
            ]
        tooltips = "".join(
            f'<div class="ttc" id="a{pick(words)}"><div class="ttname">{link}</div>'
            f'<div class="ttdeci">{" ".join(self.rng.sample(words, 5))}</div>'
            f'<div class="ttdef"><b>Definition:</b> {pick(links)}</div></div>\n'
            for link in links
        )
        return model.listing(path, lines, tooltips)

    def members(self):
        links = self.links(20)
        row = '<tr class="memitem"><td class="memItemLeft">{}</td><td>{} ({}, {}, {})</td></tr>\n'
        rows = (row.format(*self.rng.sample(links, 5)) for _ in range(_MEMBERS_A_PAGE))
        return f"<table>{''.join(rows)}</table></body>".encode()
