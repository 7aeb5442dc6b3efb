"""`--listings all` on a generated site of Arm NN 22.02's size, and the solver on huge maps."""

import random
import string
from html import escape

from tests.benchmarks.cases import crawl_case, question
from tests.benchmarks.fetch import peer_cases
from tests.benchmarks.measure import compare, serving
from tests.benchmarks.sites import library
from tests.support import model

_LINES_A_FILE = 200
_TOOLTIPS_A_FILE = 38
_MEMBERS_A_PAGE = 45


def true_includes(includes):
    return set(model.answer(includes)["includes"])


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


def write_listings_site(folder):
    """Pages and listings without maps, written one at a time to keep this process small."""
    includes, prose = library(1770), Prose()
    includes = dict(list(includes.items())[:1611])
    folder.mkdir(parents=True)
    for name, page in model.write_site(includes, max_nodes=0).items():
        (folder / name).write_bytes(page.replace(b"</body>", prose.members()))
    for path, targets in includes.items():
        (folder / f"{model.stem(path)}_source.html").write_bytes(prose.listing(path, targets))
    (folder / "files.html").write_bytes(model.file_list(sorted(includes), listings=True))
    return includes


def all_listings(scratch, runs):
    folder, cache = scratch / "site/1", scratch / "cold"
    includes = write_listings_site(folder)
    with serving(folder.parent) as bases:
        urls = [f"{bases[40]}1/{path.name}" for path in sorted(folder.iterdir())]
        curl = next(peer_cases(scratch, urls, 16))
        flags = ("--listings", "all")
        ours = crawl_case(
            "crawl --listings all", bases[40], "1", cache, true_includes(includes), *flags
        )
        compare(f"{len(urls):,} pages and listings, 40 ms, 16 in flight", [curl, ours], runs)
    compare("From that cache", [question(cache, "deps", "core59.h")], runs, against={})
    fetched, stored = (
        sum(path.stat().st_size for path in each.rglob("*") if path.is_file())
        for each in (folder, cache)
    )
    print(f"\nCache: {stored / 1e6:.1f} MB, {stored / fetched:.0%} of {fetched / 1e6:.0f} MB")


def huge_maps(scratch, runs):
    leaves = {f"h{n}.h": [] for n in range(3000)}
    includes = leaves | {"all.h": list(leaves)} | {f"c{n}.cpp": ["all.h"] for n in range(20)}
    folder = scratch / "huge/1"
    folder.mkdir(parents=True)
    for name, body in model.write_site(includes, max_nodes=5000).items():
        if "__dep__" not in name:
            (folder / name).write_bytes(body)
    case = crawl_case("crawl", folder.parent, "1", scratch / "cold", true_includes(includes))
    compare("21 forward maps of 3,000 boxes, from a folder", [case], runs, against={})


def run(scratch, runs):
    huge_maps(scratch, runs)
    all_listings(scratch, runs)
