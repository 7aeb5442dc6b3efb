"""The site of a library that a compiler is to judge."""

import subprocess

from tests.support.needs import program


def document(include, output):
    """A site as Doxygen's defaults make it: listings, and no graphs."""
    output.mkdir(parents=True)
    config = f"INPUT = .\nRECURSIVE = YES\nGENERATE_LATEX = NO\nOUTPUT_DIRECTORY = {output}\n"
    config += "HTML_OUTPUT = .\nHAVE_DOT = NO\nQUIET = YES\n"
    subprocess.run(
        [program("doxygen"), "-"], input=config.encode(), cwd=include, capture_output=True
    )
