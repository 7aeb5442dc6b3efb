"""Headers that no library documents as its own: the standard's, the system's, and famous ones."""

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
