"""The folder of a `sync` job over the demo's site, as a released doxycrawl left it.

Each holds `doxycrawl.toml`, `rules.toml`, `baseline.json` and `out`. Those of 0.2 and 0.3 also have
their `cache`, and a tracker in `public` where `latest` has moved once, from 1.0 to 2.0.

Release 0.2 crawled with `--listings all`. Release 0.3 made plain crawls, which read no listing of
this site. It also checked the demo's application from `old` (1.0) to `new` (2.0), so its cache has
an excerpt of each.
"""

import os
import tarfile
import tomllib
from hashlib import sha256
from pathlib import Path

from tests.support.doxygen import write_files

_FIXTURES = Path(__file__).parents[1] / "fixtures"


def unpack_stored(release):
    """Unpacks it into the current folder, and gives the address of its site."""
    with tarfile.open(_FIXTURES / f"stored-by-{release}.tar.xz") as tar:
        write_files(Path(), {m.name: tar.extractfile(m).read() for m in tar if m.isfile()})
    url = tomllib.loads(Path("doxycrawl.toml").read_text())["site"][0]["base_url"]
    # A journal is named after its site and the job's output folder, which has moved.
    name = sha256(os.fsencode(f"{url}\n{Path('out/tidepool').absolute()}")).hexdigest()[:32]
    for journal in list(Path("cache/journals").glob("*.json")):
        journal.rename(journal.with_stem(name))
    return url
