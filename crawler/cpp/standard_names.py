"""Which of the standard's headers declare a name."""

from collections import defaultdict
from collections.abc import Iterator

from crawler.cpp.standard_c import C_MACRO_OR_STD, C_MACROS, C_NAMES, ONLY_C_HEADER
from crawler.cpp.standard_cpp import CPP_NAMES, IMPLIED
from crawler.model.names import unqualified


def _rows() -> Iterator[tuple[str, str]]:
    for header, names in CPP_NAMES.items():
        for line in names.split(";"):
            namespace, _, listed = line.rpartition(": ")
            prefix = f"std::{namespace.strip()}::" if namespace else "std::"
            yield from ((prefix + name, header) for name in listed.split())
    for header, names in C_NAMES.items():
        for name in names.split():
            yield from ((name, f"{header}.h"), (name, f"c{header}"))
            yield f"std::{name}", f"c{header}"
    for header, names in C_MACROS.items():
        for name in names.split():
            yield from ((name, f"{header}.h"), (name, f"c{header}"))
    for header, names in C_MACRO_OR_STD.items():
        for name in names.split():
            yield from ((name, f"{header}.h"), (f"std::{name}", f"c{header}"))
    for header, names in ONLY_C_HEADER.items():
        yield from ((name, f"{header}.h") for name in names.split())


def _table() -> dict[str, tuple[str, ...]]:
    table: dict[str, list[str]] = defaultdict(list)
    for name, header in _rows():
        table[name].append(header)
    includers: dict[str, list[str]] = defaultdict(list)
    for header, included in IMPLIED.items():
        for other in included.split():
            includers[other].append(header)
    for headers in table.values():
        for header in headers:
            headers += [other for other in includers[header] if other not in headers]
    return {name: tuple(headers) for name, headers in table.items()}


STANDARD_NAMES = _table()
"""Each name with the headers that declare it, the usual one first."""
STANDARD_WORDS = frozenset(map(unqualified, STANDARD_NAMES))


def standard_headers_of(name: str) -> tuple[str, ...]:
    """The headers that declare `std::vector` or `uint8_t`; none for a name not in the table."""
    return STANDARD_NAMES.get(name, ())
