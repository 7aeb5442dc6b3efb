"""The kinds of external header: the standard's, other people's, and a library's unlisted ones."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from crawler.model.paths import INCLUDE_FOLDERS, SOURCE_FOLDERS, ListedPaths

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

_SYSTEM_NAMES = """aio alloca availability availabilitymacros basetsd byteswap conio cpio cpuid
crtdbg crtdefs cxxabi dbghelp direct dirent dlfcn elf endian err execinfo fcntl features fmtmsg
fnmatch ftw getopt glob grp iconv ifaddrs intrin io langinfo libgen libintl link malloc memory
monetary mqueue mswsock ndbm netdb nl_types objbase omp paths poll process pthread pty pwd regex
resolv sal sched search semaphore shellapi shlobj shlwapi spawn strings stropts sysexits syslog tar
targetconditionals tchar termios ucontext ulimit unistd unwind utime utmp utmpx winapifamily winbase
wincrypt windef windows winerror winnt winsock winsock2 wordexp ws2tcpip xlocale"""
_SYSTEM_HEADERS = frozenset(f"{name}.h" for name in _SYSTEM_NAMES.split())
_SYSTEM_FOLDERS_TEXT = """android arpa asm bits experimental ext libkern linux mach mach-o machine
net netinet netinet6 sanitizer sys tr1"""
SYSTEM_FOLDERS = frozenset(_SYSTEM_FOLDERS_TEXT.split())
_INTRINSICS = ("intrin.h", "arm_neon.h", "arm_acle.h", "arm_sve.h", "arm_fp16.h", "altivec.h")

_FAMOUS = """absl arduino asio benchmark boost bzlib catch catch2 cblas cl clang cmocka cuda
cuda_runtime curl curses doctest eigen eigen3 expat flatbuffers fmt gflags gl glfw glib glm glog
gmock gmp google grpc grpcpp gsl gtest gtk hdf5 jni jpeglib llvm lua lz4 mlir mpi ncurses nlohmann
numpy opencv opencv2 openssl png pybind11 python qtcore qtgui qtwidgets rapidjson rclcpp ros sdl
sdl2 spdlog sqlite3 tbb tensorflow thrust unity vulkan x11 yaml-cpp zlib zstd"""
FAMOUS_LIBRARIES = frozenset(_FAMOUS.split())
"""By their folder or their one header, in lower case. Some projects spell them in quotes."""


def is_platform_header(spelled: str) -> bool:
    """Whether the compiler or the operating system supplies a header of this name."""
    folder, slash, _ = spelled.partition("/")
    if slash:
        return folder in SYSTEM_FOLDERS
    name = spelled.lower()
    return spelled in STANDARD_HEADERS or name in _SYSTEM_HEADERS or name.endswith(_INTRINSICS)


ExternalKind = Literal["standard", "foreign", "unlisted", "ambiguous"]

_PRIVATE_FOLDERS = frozenset(
    [".", "..", "config", "detail", "details", "generated", "impl", "internal", "priv", "private"]
)
_LAYOUT_FOLDERS = frozenset([*INCLUDE_FOLDERS, *SOURCE_FOLDERS])
_SHORTEST_NAME = 3
_ON_ONE_PLATFORM = re.compile(r"(?<!!defined\()\b(?!__cplusplus)(?:_[A-Z_]|WIN32\b)")


class Spelling(NamedTuple):
    """How an include is written."""

    text: str
    is_quoted: bool


class OwnSpelling(NamedTuple):
    """A spelling that finds a listed file through the include path."""

    spelling: Spelling
    path: str


class ExternalKinds:
    """Judges an include that the site does not resolve by how the library spells its own."""

    def __init__(
        self,
        paths: ListedPaths,
        project_name: str | None,
        own: Iterable[OwnSpelling] = (),
        externals: Iterable[Spelling] = (),
    ) -> None:
        own = list(own)
        self._paths = paths
        self._spelled_folders = {_top_folder(each.spelling.text) for each in own}
        self._bracketed_folders = {_top_folder(s.text) for s in externals if not s.is_quoted}
        self._folders = {
            path[: slash.start()] for path in paths for slash in re.finditer("/", path)
        }
        roots = {"", *(each.path.removesuffix(each.spelling.text).rstrip("/") for each in own)}
        roots |= {f for f in self._folders if _base_name(f).lower() in _LAYOUT_FOLDERS}
        self._top_folders = {_base_name(f) for f in self._folders if _parent(f) in roots}
        public = {f for f in self._folders if _base_name(_parent(f)).lower() in INCLUDE_FOLDERS}
        names = {_slug(name) for name in (project_name or "", *map(_base_name, public))}
        self._library_names = {name for name in names if len(name) >= _SHORTEST_NAME}
        flat = [each.spelling.text for each in own if not each.spelling.is_quoted]
        if not own:  # With no spelling to go by, headers that lie in a root may be spelled so.
            flat = [_base_name(p) for p in paths if _base_name(_parent(p)) in ("", "include")]
        self._bracketed_endings = {_ending(name) for name in flat if "/" not in name}

    def kind_of(self, spelling: Spelling, includer: str, condition: str = "") -> ExternalKind:
        """Whose header it is, given that it is not ambiguous."""
        text = spelling.text.replace("\\", "/")
        if text in STANDARD_HEADERS:
            return "standard"
        if is_platform_header(text):
            return "foreign"
        if "/" in text:
            is_own = self._has_own_folder(spelling._replace(text=text), includer)
        else:
            is_own = self._has_own_name(spelling, condition)
        return "unlisted" if is_own else "foreign"

    def _has_own_folder(self, spelling: Spelling, includer: str) -> bool:
        top, *inner, _ = spelling.text.split("/")
        if top in self._spelled_folders or _slug(top) in self._library_names:
            return True
        if top.lower() in FAMOUS_LIBRARIES:
            return False
        if spelling.is_quoted and (
            top not in self._bracketed_folders
            or f"{_parent(includer)}/{top}".lstrip("/") in self._folders
        ):
            return True
        return (
            top in self._top_folders
            or top in _PRIVATE_FOLDERS
            or not _LAYOUT_FOLDERS.isdisjoint([top, *inner])
            or self._is_named_after_library(top)
        )

    def _has_own_name(self, spelling: Spelling, condition: str) -> bool:
        name = spelling.text
        if ":" in name or self._is_named_after_library(name):  # A partition is its module's own.
            return True
        if name.partition(".")[0].lower() in FAMOUS_LIBRARIES:
            return False
        if spelling.is_quoted or self._paths.ending_in(name):
            return True
        # The weakest sign: a bare name that only one platform includes is that platform's.
        looks_like_own = "." in name and _ending(name) in self._bracketed_endings
        return looks_like_own and not _ON_ONE_PLATFORM.search(condition)

    def _is_named_after_library(self, name: str) -> bool:
        slug = _slug(name)
        return any(slug.startswith(library) for library in self._library_names)


def _slug(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()).removeprefix("lib")


def _top_folder(spelled: str) -> str | None:
    return spelled.partition("/")[0] if "/" in spelled else None


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _ending(name: str) -> str:
    return name.rpartition(".")[2]
