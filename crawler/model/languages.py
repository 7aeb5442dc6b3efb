"""Which language a listed file is in, by its name."""

from crawler.model.paths import is_source_file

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
