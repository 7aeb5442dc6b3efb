"""Decides which files of a release need not be read again, after another release was read."""

from collections import defaultdict
from hashlib import sha256
from typing import NamedTuple

from crawler.cpp.lexer import words_of
from crawler.cpp.lookup import REDIRECTS
from crawler.cpp.preprocess import Preprocessed, Preprocessor
from crawler.model.names import Names, unqualified
from crawler.model.paths import is_source_file


class Inputs(NamedTuple):
    """What the declarations of a file were read from."""

    text: bytes
    context: bytes
    """`text` and `context` are digests. The context is all that was taken from other files."""
    looked_up: str
    """The words that were looked up among the library's macros."""


def inputs_of(file: Preprocessed, library: Preprocessor, looked_up: str) -> Inputs:
    """With equal inputs a file reads the same, unless it has another file read in place."""
    own = {name for name, _ in file.defines()} - file.guards
    includes = [library.included(file, line) for line in file.includes]
    unguarded = (other for other in includes if own and other and not other.is_read_once)
    macros = [
        (name, source.__name__, found.macro, found.branch.rank)
        for name in sorted(library.definers.keys() & looked_up.split())
        for source in (library.inherited, library.elsewhere, library.in_includers)
        for found in source(name, file)
    ]
    context = (
        [file.includes, file.path in library.shared, file.detour, file.shortcuts, macros],
        [(other.path, sorted(own & other.words)) for other in unguarded],
        [other and other.depends_on_includer(set()) for other in includes],
        [branch.holds for _, branch in file.steps],
        [name for name in sorted(file.undefines) if library.elsewhere(name, file)],
        [name for name in sorted(library.structural) if name in file.text],
    )
    text = file.text.encode(errors="surrogatepass")
    return Inputs(sha256(text).digest(), sha256(ascii(context).encode()).digest(), looked_up)


def changed_words(old: Names, new: Names) -> set[str] | None:
    """The words that may mean something else in `new`.

    None if any may, because an inline namespace, a using-directive or a namespace alias changed.
    """
    before, after = _meanings(old), _meanings(new)
    was, now = ([each for each in side if each[1] in REDIRECTS] for side in (before, after))
    if was != now or old.inline_namespaces != new.inline_namespaces:
        return None
    users = defaultdict(list)
    for found in (found for file in new.files.values() for found in file.declarations):
        for word in words_of(found.body) if found.body else ():
            users[word].append(found.name)
    changed = [unqualified(name) for name, *_ in before.keys() ^ after.keys()]
    for word in changed:  # A macro changes with the words in its body.
        changed += users.pop(word, ())
    return set(changed)


def _meanings(names: Names) -> dict[tuple[str, str, object], None]:
    """What the uses of other files take from each declaration in a header, in order."""
    return dict.fromkeys(
        (d.name, d.kind, (path, d.body, d.parameters, d.taken) if d.kind == "macro" else d.target)
        for path, file in names.files.items()
        if not is_source_file(path)
        for d in file.declarations
    )
