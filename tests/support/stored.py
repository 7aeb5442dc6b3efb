"""The folder of a `sync` job over the demo's site, as a released doxycrawl left it.

Each holds `doxycrawl.toml`, `rules.toml`, `baseline.json` and `out`. That of 0.2 also has its
`cache`, and a tracker in `public` where `latest` has moved once, from 1.0 to 2.0.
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
    # Release 0.2 names a journal after its site and the job's output folder, which has moved.
    name = sha256(os.fsencode(f"{url}\n{Path('out/tidepool').absolute()}")).hexdigest()[:32]
    for journal in list(Path("cache/journals").glob("*.json")):
        journal.rename(journal.with_stem(name))
    return url
