"""Classifying files by their paths, and finding the listed paths that fit an include's spelling."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

INCLUDE_FOLDERS = ("include", "includes", "inc", "public")
"""The usual names of the folder that holds a library's public headers."""
SOURCE_FOLDERS = ("src", "source", "sources")

_SOURCE_EXTENSIONS = (".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".m", ".mm", ".ino")

_HEADER_EXTENSIONS = (
    ".h",
    ".hh",
    ".hp",
    ".hpp",
    ".hxx",
    ".h++",
    ".cuh",
    ".inl",
    ".ipp",
    ".tcc",
    ".tpp",
    ".txx",
)
_MODULE_EXTENSIONS = (".cppm", ".ixx", ".ccm", ".cxxm", ".c++m", ".mpp", ".mxx")
_IDL_EXTENSIONS = (".idl", ".odl", ".ddl", ".ice")
_NON_CODE_EXTENSIONS = (
    ".md",
    ".markdown",
    ".dox",
    ".doc",
    ".txt",
    ".rst",
    ".cmake",
    ".sh",
    ".xml",
    ".json",
)
_OTHER_LANGUAGES = {
    "Python": ".py .pyw .pyi",
    "Java": ".java",
    "C#": ".cs",
    "D": ".d",
    "Fortran": ".f .for .f90 .f95 .f03 .f08 .f18",
    "JavaScript": ".js .ts",
    "PHP": ".php .php4 .php5 .phtml",
    "Tcl": ".tcl",
    "VHDL": ".vhd .vhdl",
}
"""The extensions of the languages that Doxygen documents without showing their imports."""
_LANGUAGE_BY_EXTENSION = {
    extension: language
    for language, extensions in _OTHER_LANGUAGES.items()
    for extension in extensions.split()
}


_UNSAFE_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\\\ud800-\udfff]")
_TESTS_AND_EXAMPLES = re.compile(
    r"(?i)(?:^|/)(?:examples?|samples?|demos?|tutorials?|(?:unit_?)?tests?)/"
)


def folder_prefix(path: str) -> str:
    """Return a path's folder with its trailing slash, or an empty string for a path at the top."""
    return path[: path.rfind("/") + 1]


def is_test_or_example(path: str) -> bool:
    """Whether a path lies among a library's tests or examples. A folder must end in a slash."""
    return bool(_TESTS_AND_EXAMPLES.search(path))


def is_source_file(path: str) -> bool:
    """Whether a file is compiled on its own, rather than included."""
    return path.lower().endswith(_SOURCE_EXTENSIONS)


def is_safe_name(name: str) -> bool:
    """Whether a relative path stays below its folder on every system, and is safe to print."""
    segments = name.split("/")
    return (
        not _UNSAFE_CHARACTER.search(name)
        and ":" not in name
        and len(name) <= 1024
        and all(segment.strip(". ") for segment in segments)
    )


def is_module_unit(path: str) -> bool:
    """Whether a file has the extension of a C++20 module interface."""
    return path.lower().endswith(_MODULE_EXTENSIONS)


def has_c_extension(path: str) -> bool:
    """Whether a file's extension says that it is C or C++."""
    return path.lower().endswith(_HEADER_EXTENSIONS) or is_source_file(path) or is_module_unit(path)


def language_with_hidden_imports(path: str) -> str | None:
    """Return a file's language if Doxygen documents it without its imports, and else None."""
    return _LANGUAGE_BY_EXTENSION.get(path[path.rfind(".") :].lower())


def is_c_family(path: str) -> bool:
    """Whether `#include` means in this file what it does in C.

    A header may have any extension or none, so this holds unless the extension rules it out.
    """
    return not (language_with_hidden_imports(path) or path.lower().endswith(_NON_CODE_EXTENSIONS))


def is_c_or_cpp(path: str) -> bool:
    """Whether a file `is_c_family` and is not in an interface language such as IDL."""
    return is_c_family(path) and not path.lower().endswith(_IDL_EXTENSIONS)


def normal_spelling(spelled: str) -> str:
    """Return an include's spelling with forward slashes, and without `.` and `..` segments."""
    return posixpath.normpath("/" + spelled.replace("\\", "/").lstrip("/"))[1:]


class ListedPaths:
    """The paths of a file list, indexed so that an include's spelling finds its candidates."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = dict.fromkeys(paths)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in self._paths:
            self._by_name[path.rpartition("/")[2]].append(path)
        self._matches: dict[str, tuple[str, ...]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def ending_in(self, spelled: str) -> tuple[str, ...]:
        """Return the paths that end in a spelling: `b/c.h` fits `a/b/c.h`, but not `ab/c.h`."""
        if spelled not in self._matches:
            tail = "/" + normal_spelling(spelled)
            same_name = self._by_name.get(tail.rpartition("/")[2], ())
            self._matches[spelled] = tuple(path for path in same_name if f"/{path}".endswith(tail))
        return self._matches[spelled]
