"""The graph of some files of which only the text is known."""

from collections.abc import Mapping

from crawler.aggregate.assemble import assemble
from crawler.aggregate.evidence import Evidence
from crawler.aggregate.resolver import IncludeResolver
from crawler.aggregate.solver import solve
from crawler.cpp.directives import Directives
from crawler.doxygen.filelist import FileList
from crawler.doxygen.listing import Listing
from crawler.model.graph import Graph


def graph_of_texts(name: str, file_list: FileList, directives: Mapping[str, Directives]) -> Graph:
    """It has every listed file, and is never complete. `directives` are by path."""
    evidence = Evidence(file_list)
    for number, file in enumerate(file_list.files):
        if read := directives.get(file.path):
            evidence.listings[number] = Listing(0, 0, read.includes, module=read.module)
    version = file_list.as_version(name, complete=False)
    return assemble(IncludeResolver(evidence, solve(evidence)), "", version, lambda page: page)
