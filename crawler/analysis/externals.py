"""The headers that a library includes but does not contain."""

from collections import defaultdict

import msgspec

from crawler.analysis.compare.align import aligned
from crawler.analysis.index import Index
from crawler.analysis.names import under_folder
from crawler.errors import NotCachedError
from crawler.model.graph import Graph

_C_LIBRARY = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp
signal stdalign stdarg stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn
string tgmath threads time uchar wchar wctype"""
_CPP_LIBRARY = """algorithm any array atomic barrier bit bitset charconv chrono codecvt compare
complex concepts condition_variable contracts coroutine debugging deque exception execution
expected filesystem flat_map flat_set format forward_list fstream functional future generator
hazard_pointer hive initializer_list inplace_vector iomanip ios iosfwd iostream istream iterator
latch limits linalg list locale map mdspan memory memory_resource meta mutex new numbers numeric
optional ostream print queue random ranges ratio rcu regex scoped_allocator semaphore set
shared_mutex simd source_location span spanstream sstream stack stacktrace stdexcept stdfloat
stop_token streambuf string string_view strstream syncstream system_error text_encoding thread
tuple type_traits typeindex typeinfo unordered_map unordered_set utility valarray variant vector
version std std.compat"""
STANDARD_HEADERS = frozenset(
    [*_CPP_LIBRARY.split(), *(n for name in _C_LIBRARY.split() for n in (f"{name}.h", f"c{name}"))]
)


class ExternalHeader(msgspec.Struct, frozen=True):
    name: str
    standard: bool
    """Whether ISO C or C++ defines it."""
    includers: tuple[str, ...]


def externals(
    graph: Graph, *, under: str | None = None, new_since: Graph | None = None
) -> list[ExternalHeader]:
    """External headers, most included first. Both graphs need a crawl of all pages."""
    paths = [file.path for each in (graph, new_since) if each for file in each.files]
    is_under = under_folder(under, paths)
    includers: defaultdict[str, list[str]] = defaultdict(list)
    for source, name in _external_includes(graph):
        if is_under(source):
            includers[name].append(source)
    if new_since:
        for source, name in _external_includes(aligned(new_since, graph)[0]):
            if is_under(source):
                includers.pop(name, None)
    rows = (ExternalHeader(n, n in STANDARD_HEADERS, tuple(f)) for n, f in includers.items())
    return sorted(rows, key=lambda row: (-len(row.includers), row.name))


def _external_includes(graph: Graph) -> list[tuple[str, str]]:
    version = Index(graph).version
    if graph.externals is None:
        raise NotCachedError(
            f"Only file pages name external headers, and not all of {version}'s were read. "
            "Crawl it with --pages all."
        )
    return [(external.source, external.name) for external in graph.externals]
