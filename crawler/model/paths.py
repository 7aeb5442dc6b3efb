"""What the path of a file says about it, and a site's paths looked up by how they end."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\\\ud800-\udfff]")
_TESTS_AND_EXAMPLES = re.compile(
    r"(?i)(?:^|/)(?:examples?|samples?|demos?|tutorials?|(?:unit_?)?tests?)/"
)


def is_test_or_example(path: str) -> bool:
    """Whether a path, or a folder with its slash, lies among a library's tests or examples."""
    return bool(_TESTS_AND_EXAMPLES.search(path))


def is_source_file(path: str) -> bool:
    """Whether a file is compiled on its own, rather than included."""
    return path.lower().endswith((".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".m", ".mm", ".ino"))


def is_safe_name(name: str) -> bool:
    """Whether a relative name stays below its folder on every system, and prints harmlessly."""
    segments = name.split("/")
    return (
        not _UNSAFE.search(name)
        and ":" not in name
        and len(name) <= 1024
        and all(segment.strip(". ") for segment in segments)
    )


_HEADERS = (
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
_MODULE_UNITS = (".cppm", ".ixx", ".ccm", ".cxxm", ".c++m", ".mpp", ".mxx")
_IMPORTING = {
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
_LANGUAGE_OF = {end: name for name, endings in _IMPORTING.items() for end in endings.split()}
_INTERFACES = (".idl", ".odl", ".ddl", ".ice")
_PROSE = (".md", ".markdown", ".dox", ".doc", ".txt", ".rst", ".cmake", ".sh", ".xml", ".json")


def is_module_unit(path: str) -> bool:
    return path.lower().endswith(_MODULE_UNITS)


def has_c_ending(path: str) -> bool:
    """Whether the name alone says that a file is C or C++."""
    return path.lower().endswith(_HEADERS) or is_source_file(path) or is_module_unit(path)


def language_with_hidden_imports(path: str) -> str | None:
    """The file's language, if Doxygen documents it without showing what it imports."""
    return _LANGUAGE_OF.get(path[path.rfind(".") :].lower())


def is_c_family(path: str) -> bool:
    """Whether `#include` means in this file what it does in C. Headers have any ending, or none."""
    return not (language_with_hidden_imports(path) or path.lower().endswith(_PROSE))


def is_c_or_cpp(path: str) -> bool:
    """As `is_c_family`, but without the interface languages that only borrow C's preprocessor."""
    return is_c_family(path) and not path.lower().endswith(_INTERFACES)


INCLUDE_FOLDERS = ("include", "includes", "inc", "public")
SOURCE_FOLDERS = ("src", "source", "sources")


def normal_spelling(spelled: str) -> str:
    """With forward slashes, and without `.` and `..`."""
    return posixpath.normpath("/" + spelled.replace("\\", "/").lstrip("/"))[1:]


class ListedPaths:
    """The paths of a file list."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = dict.fromkeys(paths)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in self._paths:
            self._by_name[path.rpartition("/")[2]].append(path)
        self._endings: dict[str, tuple[str, ...]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def ending_in(self, spelled: str) -> tuple[str, ...]:
        """The paths that end in a spelling, folder for folder."""
        if spelled not in self._endings:
            tail = "/" + normal_spelling(spelled)
            namesakes = self._by_name.get(tail.rpartition("/")[2], ())
            self._endings[spelled] = tuple(p for p in namesakes if f"/{p}".endswith(tail))
        return self._endings[spelled]
