"""A version made of texts alone: its graph as a site with every listing gives it, and its names."""

import re

from crawler.analysis.symbols.provides import Providers
from crawler.cpp.directives import scan_directives
from crawler.cpp.library import read_names
from crawler.cpp.spellings import Spellings
from crawler.model.graph import Conditional, External, File, Graph, Include, Version


def graph_of(texts, version="1"):
    """An include in quotes that names none of `texts` is unlisted."""
    spellings, versions = Spellings(texts), (version,)
    includes, externals, conditional = [], [], []
    for path, text in texts.items():
        for found in scan_directives(text).includes:
            name = found.spelled
            target = spellings.beside(name, path) or next(iter(spellings.fitting(name)), None)
            kind = None if target else "unlisted" if found.form.name == "QUOTES" else "foreign"
            if found.condition and not re.fullmatch(r"!defined\(\w+\)", found.condition):
                where = found.line, found.condition, versions
                conditional.append(Conditional(path, target, name, *where, kind))
            elif target:
                includes.append(Include(path, target, "proven", ("listing",), versions, found.line))
            else:
                externals.append(External(path, name, versions, kind))
    return Graph(
        site=None,
        versions=(Version(version, None, None, True),),
        files=tuple(
            File(path, versions, None, "known", lines=len(texts[path].splitlines()))
            for path in sorted(texts)
        ),
        includes=tuple(includes),
        reaches=(),
        externals=tuple(externals),
        conditional=tuple(conditional),
    )


def providers_of(texts):
    return Providers(graph_of(texts), read_names(texts))


def texts_in(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(errors="replace") for path in files}
