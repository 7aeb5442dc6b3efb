"""Classifying external headers: the includes that lead to no file in a site's file list.

The module first lists the names of standard, system and well-known headers. `ExternalKinds` then
tells a library's own unlisted headers from other people's.
"""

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
    [
        *_CPP_LIBRARY.split(),
        *(f"{name}.h" for name in _C_LIBRARY.split()),
        *(f"c{name}" for name in _C_LIBRARY.split()),
    ]
)
"""The headers and modules of ISO C and C++, as they are spelled in an include or an import."""

_SYSTEM_NAMES = """aio alloca availability availabilitymacros basetsd byteswap conio cpio cpuid
crtdbg crtdefs cxxabi dbghelp direct dirent dlfcn elf endian err execinfo fcntl features fmtmsg
fnmatch ftw getopt glob grp iconv ifaddrs intrin io langinfo libgen libintl link malloc memory
monetary mqueue mswsock ndbm netdb nl_types objbase omp paths poll process pthread pty pwd regex
resolv sal sched search semaphore shellapi shlobj shlwapi spawn strings stropts sysexits syslog tar
targetconditionals tchar termios ucontext ulimit unistd unwind utime utmp utmpx winapifamily winbase
wincrypt windef windows winerror winnt winsock winsock2 wordexp ws2tcpip xlocale"""
_SYSTEM_HEADERS = frozenset(f"{name}.h" for name in _SYSTEM_NAMES.split())
_SYSTEM_FOLDER_NAMES = """android arpa asm bits experimental ext libkern linux mach mach-o machine
net netinet netinet6 sanitizer sys tr1"""
_SYSTEM_FOLDERS = frozenset(_SYSTEM_FOLDER_NAMES.split())
_INTRINSICS_SUFFIXES = (
    "intrin.h",
    "arm_neon.h",
    "arm_acle.h",
    "arm_sve.h",
    "arm_fp16.h",
    "altivec.h",
)

_LIBRARY_NAMES = """absl arduino asio benchmark boost bzlib catch catch2 cblas cl clang cmocka cuda
cuda_runtime curl curses doctest eigen eigen3 expat flatbuffers fmt gflags gl glfw glib glm glog
gmock gmp google grpc grpcpp gsl gtest gtk hdf5 jni jpeglib llvm lua lz4 mlir mpi ncurses nlohmann
numpy opencv opencv2 openssl png pybind11 python qtcore qtgui qtwidgets rapidjson rclcpp ros sdl
sdl2 spdlog sqlite3 tbb tensorflow thrust unity vulkan x11 yaml-cpp zlib zstd"""
_WELL_KNOWN_LIBRARIES = frozenset(_LIBRARY_NAMES.split())
"""Libraries that count as foreign even in quotes, by folder or only header, in lower case."""

_PRIVATE_FOLDERS = frozenset(
    [".", "..", "config", "detail", "details", "generated", "impl", "internal", "priv", "private"]
)
_LAYOUT_FOLDERS = frozenset([*INCLUDE_FOLDERS, *SOURCE_FOLDERS])
_MIN_LIBRARY_NAME_LENGTH = 3
_PLATFORM_CONDITION = re.compile(r"(?<!!defined\()\b(?!__cplusplus)(?:_[A-Z_]|WIN32\b)")
"""Matches an `#if` condition that needs a platform's macro, such as `defined(__APPLE__)`."""
ExternalKind = Literal["standard", "foreign", "unlisted", "ambiguous"]
"""Whose header an external include names.

- `standard`: ISO C or C++ defines it.
- `foreign`: it belongs to the system or to another library. Its own includes are not followed.
- `unlisted`: it seems to be the library's own, but is not on the site. It may include anything.
- `ambiguous`: its spelling fits several listed files.
"""


def is_platform_header(spelled: str) -> bool:
    """Whether the compiler or the operating system supplies a header with this spelling."""
    folder, slash, _ = spelled.partition("/")
    if slash:
        return folder in _SYSTEM_FOLDERS
    name = spelled.lower()
    return (
        spelled in STANDARD_HEADERS
        or name in _SYSTEM_HEADERS
        or name.endswith(_INTRINSICS_SUFFIXES)
    )


class Spelling(NamedTuple):
    """How an include is written: the text between its delimiters, and whether they are quotes."""

    text: str
    is_quoted: bool


class OwnSpelling(NamedTuple):
    """A spelling by which the library includes its listed file `path` through the include path."""

    spelling: Spelling
    path: str


class ExternalKinds:
    """Classifies a library's external includes by comparing them with how it spells its own.

    Telling `unlisted` from `foreign` is an inference. The signs of a library's own header are a
    folder that the library uses for its listed headers, the library's name, and quotes. A bare name
    in angle brackets counts if the library spells its listed headers that way, unless only one
    platform includes it. Well-known libraries count as foreign.
    """

    def __init__(
        self,
        paths: ListedPaths,
        project_name: str | None,
        own: Iterable[OwnSpelling] = (),
        externals: Iterable[Spelling] = (),
    ) -> None:
        """`own` are the includes that lead to one of `paths`, and `externals` those that do not."""
        own = list(own)
        self._paths = paths
        self._own_prefixes = {_top_folder(include.spelling.text) for include in own}
        self._bracketed_external_prefixes = {
            _top_folder(spelling.text) for spelling in externals if not spelling.is_quoted
        }
        self._folders = {
            path[: slash.start()] for path in paths for slash in re.finditer("/", path)
        }
        self._top_folders = _folders_on_include_path(self._folders, own)
        self._library_names = _library_names(self._folders, project_name)
        self._bracketed_extensions = _extensions_of_bare_names(paths, own)

    def kind_of(self, spelling: Spelling, includer: str, condition: str = "") -> ExternalKind:
        """Classify an external include that is known not to be ambiguous.

        `includer` is the path of the file that has the include, and `condition` the `#if` around
        it.
        """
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
        """Whether a spelling with a folder, such as `lib/a.h`, seems to be the library's own."""
        top, *inner, _ = spelling.text.split("/")
        if top in self._own_prefixes or _slug(top) in self._library_names:
            return True
        if top.lower() in _WELL_KNOWN_LIBRARIES:
            return False
        if spelling.is_quoted:
            # Quotes prove nothing if the same folder is included in angle brackets elsewhere.
            is_always_quoted = top not in self._bracketed_external_prefixes
            if is_always_quoted or f"{_parent(includer)}/{top}".lstrip("/") in self._folders:
                return True
        return (
            top in self._top_folders
            or top in _PRIVATE_FOLDERS
            or not _LAYOUT_FOLDERS.isdisjoint([top, *inner])
            or self._is_named_after_library(top)
        )

    def _has_own_name(self, spelling: Spelling, condition: str) -> bool:
        """Whether a spelling without a folder, such as `a.h`, seems to be the library's own."""
        name = spelling.text
        is_module_partition = ":" in name
        if is_module_partition or self._is_named_after_library(name):
            return True
        if name.partition(".")[0].lower() in _WELL_KNOWN_LIBRARIES:
            return False
        if spelling.is_quoted or self._paths.ending_in(name):
            return True
        # The extension is the weakest sign, so it does not count if only one platform includes
        # the header, which is then more likely a system header.
        looks_like_own = "." in name and _extension(name) in self._bracketed_extensions
        return looks_like_own and not _PLATFORM_CONDITION.search(condition)

    def _is_named_after_library(self, name: str) -> bool:
        slug = _slug(name)
        return any(slug.startswith(library) for library in self._library_names)


def _folders_on_include_path(folders: set[str], own: list[OwnSpelling]) -> set[str]:
    """Return the names of the folders that lie directly in a likely root of the include path."""
    roots = {""}
    roots |= {include.path.removesuffix(include.spelling.text).rstrip("/") for include in own}
    roots |= {folder for folder in folders if _base_name(folder).lower() in _LAYOUT_FOLDERS}
    return {_base_name(folder) for folder in folders if _parent(folder) in roots}


def _library_names(folders: set[str], project_name: str | None) -> set[str]:
    """Return the slugs of the project's name and of each folder such as `include/NAME`."""
    names = [project_name or ""]
    for folder in folders:
        if _base_name(_parent(folder)).lower() in INCLUDE_FOLDERS:
            names.append(_base_name(folder))
    return {slug for slug in map(_slug, names) if len(slug) >= _MIN_LIBRARY_NAME_LENGTH}


def _extensions_of_bare_names(paths: ListedPaths, own: list[OwnSpelling]) -> set[str]:
    """Return the extensions of the headers that the library includes like `<a.hpp>`."""
    if own:
        names = [include.spelling.text for include in own if not include.spelling.is_quoted]
    else:  # With no spelling to go by, assume it of the headers that lie directly in a root.
        names = [_base_name(path) for path in paths if _base_name(_parent(path)) in ("", "include")]
    return {_extension(name) for name in names if "/" not in name}


def _slug(name: str) -> str:
    """Reduce a name for comparison, so that `libFoo-Bar` equals `foo_bar`."""
    return re.sub(r"[\W_]", "", name.lower()).removeprefix("lib")


def _top_folder(spelled: str) -> str | None:
    return spelled.partition("/")[0] if "/" in spelled else None


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _extension(name: str) -> str:
    return name.rpartition(".")[2]
