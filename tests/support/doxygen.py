"""Runs real Doxygen, and reads its XML output as the independent answer."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from crawler import ParseError
from crawler.doxygen.listing import UnclearText, parse_text
from crawler.doxygen.listing_markup import read_lines
from tests.support.needs import program

SAMPLE = Path(__file__).parents[1] / "sample"
DOXYGEN = os.environ.get("DOXYGEN", "doxygen")
OTHER_VERSIONS = ["1.9.1", "1.9.7", "1.13.2", "1.18.0"]
_DEFAULTS = {
    "PROJECT_NAME": "Tidepool",
    "INPUT": ".",
    "RECURSIVE": "YES",
    "EXTRACT_ALL": "YES",
    "INCLUDE_PATH": "include src",
    "HAVE_DOT": "YES",
    "DOT_CLEANUP": "YES",
    "DOT_MULTI_TARGETS": "YES",
    "GENERATE_XML": "YES",
    "XML_PROGRAMLISTING": "NO",
    "QUIET": "YES",
    **dict.fromkeys(["GENERATE_LATEX", "SEARCHENGINE", "CLASS_GRAPH", "COLLABORATION_GRAPH"], "NO"),
    **dict.fromkeys(["DIRECTORY_GRAPH", "GRAPHICAL_HIERARCHY", "GENERATE_LEGEND"], "NO"),
}


@cache
def fixture_site(version, folder=None):
    """What another Doxygen version wrote, or one folder of it. See tests/fixtures/generate.py."""
    if folder:
        files = fixture_site(version).items()
        return {n.removeprefix(f"{folder}/"): b for n, b in files if n.startswith(f"{folder}/")}
    with tarfile.open(SAMPLE.parent / f"fixtures/doxygen-{version}.tar.xz") as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def sample_library(folder, release="2.0"):
    """Release 2.0 is 1.0 with the files of `sample/2.0` laid over it, less two that moved."""
    shutil.copytree(SAMPLE / "1.0", folder)
    if release == "2.0":
        shutil.copytree(SAMPLE / "2.0", folder, dirs_exist_ok=True)
        (folder / "src/storage/checksum.h").unlink()
        (folder / "include/tidepool/csv.h").unlink()
    return folder


def run_doxygen(source, output, doxygen=DOXYGEN, **settings):
    """Document `source` into `output`/html, and return that folder."""
    output.mkdir(parents=True, exist_ok=True)
    values = {**_DEFAULTS, "OUTPUT_DIRECTORY": output, **settings}
    if values["HAVE_DOT"] == "YES" and "DOT_IMAGE_FORMAT" not in values:
        _draw_ahead(source, output, doxygen, values)
    _run(source, doxygen, values)
    return output / "html"


def _run(source, doxygen, values):
    config = "".join(f"{key} = {value}\n" for key, value in values.items())
    subprocess.run(
        [program(doxygen), "-"], input=config.encode(), cwd=source, check=True, capture_output=True
    )


def _draw_ahead(source, output, doxygen, values):
    """Make all maps in one `dot` process, which is many times faster than one for each.

    A first run, whose `dot` does nothing, leaves the graphs and their checksums. The real run
    then finds each graph up to date.
    """
    dot = program("dot")
    with tempfile.TemporaryDirectory() as idle:
        Path(idle, "dot").symlink_to(shutil.which("true"))
        _run(source, doxygen, values | {"DOT_PATH": idle, "DOT_CLEANUP": "NO"})
    if graphs := sorted((output / "html").rglob("*.dot")):
        subprocess.run([dot, "-Tcmapx", "-O", *graphs], check=True, capture_output=True)
    for graph in graphs:
        Path(f"{graph}.cmapx").rename(graph.with_suffix(".map"))
        graph.with_suffix(".png").write_bytes(b"\x89PNG")  # Nothing looks at the pictures.
        if values["DOT_CLEANUP"] == "YES":
            graph.unlink()


def xml_answer(output):
    """Files, includes and externals, in the form of the real sites' expected answers."""
    compounds = [
        ElementTree.parse(path).find("compounddef")
        for path in (output / "xml").rglob("*.xml")
        if b'kind="file" language' in path.read_bytes()[:1500]
    ]
    paths = {each.get("id"): each.find("location").get("file") for each in compounds}
    includes, externals = set(), set()
    for compound in compounds:
        source = paths[compound.get("id")]
        for line in compound.findall("includes"):
            if line.get("refid") in paths:
                includes.add((source, paths[line.get("refid")]))
            else:
                externals.add((source, line.text))
    return {
        "files": sorted(paths.values()),
        "source_only": [],
        "includes": sorted(pair for pair in includes if pair[0] != pair[1]),
        "externals": sorted(externals),
    }


def listing_text(body):
    """A listing's code, whichever file it shows. Raises `ParseError` if that is unclear."""
    text = parse_text(body, "", read_lines(body).ending)
    if isinstance(text, UnclearText):
        raise ParseError(text.doubt)
    return text
