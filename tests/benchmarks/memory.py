"""Peak memory on a site of pages near --max-body-mb, and on a map past --max-boxes."""

import shlex
import subprocess
import sys
from itertools import chain, repeat

from tests.benchmarks.measure import CRAWL, Case, compare
from tests.support import model
from tests.support.server import Server

SIZE = 30_000_000
MEMBER = b'<tr class="memitem"><td class="memItemLeft">int</td><td><a href="#a">f</a></td></tr>\n'
BOX = b'<area shape="poly" id="node2" href="$a.html" coords="1,1,2,2">'


def serve():
    """In a process of its own, since a child's peak memory starts at its parent's."""
    includes = {f"f{n}.cpp": ["a.h"] for n in range(20)} | {"a.h": []}
    filler = b"<table>%s</table></body>" % (MEMBER * (SIZE // len(MEMBER)))
    server = Server(model.write_site(includes), etags=False, dates=False)
    server.on(r"8cpp\.html", lambda r: r.reply(200, r.body.replace(b"</body>", filler)))
    print(server.url, flush=True)
    sys.stdin.read()


def run(scratch, runs):
    cache, pipes = scratch / "memory", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", __name__], text=True, **pipes) as server:
        url = server.stdout.readline().strip()
        command = [*CRAWL, "-q", "--base-url", url, "--cache-dir", cache, "--pages", "all"]
        cases = [Case("20 of 30 MB, 16 in flight", command, cache), Case("once more", command)]
        compare("Large pages", cases, 1)

    path = scratch / "a_8h__incl.map"
    with path.open("wb") as file:
        file.writelines(chain([b"<map>"], repeat(BOX, SIZE // len(BOX)), [b"</map>"]))
    refuse = shlex.join([*CRAWL, "parse", str(path)])
    refused = Case("30 MB, refused", ["sh", "-c", f"{refuse} 2>&1 | grep max-boxes"])
    compare("A map past --max-boxes", [refused], runs)


if __name__ == "__main__":
    serve()
