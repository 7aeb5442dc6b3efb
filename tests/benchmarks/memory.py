"""Peak memory on a site of pages near --max-body-mb, and on a map past --max-boxes."""

import shlex

from tests.benchmarks.measure import CRAWL, Case, compare
from tests.support import model
from tests.support.server import Server

SIZE = 30_000_000
MEMBER = b'<tr class="memitem"><td class="memItemLeft">int</td><td><a href="#a">f</a></td></tr>\n'
BOX = b'<area shape="poly" id="node2" href="$a.html" coords="1,1,2,2">'


def run(scratch, runs):
    includes = {f"f{n}.cpp": ["a.h"] for n in range(24)} | {"a.h": []}
    filler = b"<table>%s</table></body>" % (MEMBER * (SIZE // len(MEMBER)))
    huge_map = b"<map>%s</map>" % (BOX * (SIZE // len(BOX)))
    server = Server(model.write_site(includes), etags=False, dates=False)
    cache = scratch / "memory"
    command = [*CRAWL, "-q", "--base-url", server.url, "--cache-dir", cache]
    try:
        server.on(r"8cpp\.html", lambda r: r.reply(200, r.body.replace(b"</body>", filler)))
        cases = [
            Case("24 pages of 30 MB, 16 in flight", [*command, "--pages", "all"], cache),
            Case("the same again, compared with the cache", [*command, "--pages", "all"]),
            Case("2 in flight", [*command, "--pages", "all", "--concurrency", 2], cache),
        ]
        compare("Large pages", cases, 1)
    finally:
        server.stop()
    (scratch / "a_8h__incl.map").write_bytes(huge_map)
    refuse = shlex.join([*CRAWL, "parse", str(scratch / "a_8h__incl.map")])
    refused = Case("30 MB, refused", ["sh", "-c", f"{refuse} 2>&1 | grep max-boxes"])
    compare("A map past --max-boxes", [refused], runs)
