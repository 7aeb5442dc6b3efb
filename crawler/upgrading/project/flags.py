"""What a compiler's arguments say about includes and macros."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from crawler.upgrading.project.paths import absolute

# Each spelling, and the flag that it stands for. The value may follow without a space.
_GNU = {
    **{flag: flag for flag in ("-I", "-D", "-U", "-iquote", "-isystem", "-idirafter")},
    **{flag: flag for flag in ("-include", "-imacros", "-include-pch")},
    "-isystem-after": "-idirafter",
    "-cxx-isystem": "-isystem",
    "--include": "-include",
    "--pre-include": "-include",
    "--imacros": "-imacros",
    "--include-directory": "-I",
    "--include-path": "-I",
    "--include-directory-after": "-idirafter",
    "--system-include": "-isystem",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
}
_CL = {"I": "-I", "D": "-D", "U": "-U", "FI": "-include", "external:I": "-isystem"}
_CL |= {"imsvc": "-isystem"}
_MSVC = _GNU | {mark + name: flag for name, flag in _CL.items() for mark in "/-"}
_MSVC_DRIVERS = frozenset({"cl", "clang-cl", "icl", "icx-cl"})

# These can change what a file sees, by way of other files that we do not read.
_NOT_FOLLOWED = (
    *("@", "--config=", "-specs", "--specs", "--options-file", "-optf"),
    *("-fmodules", "-fmodule-file", "-fmodule-map", "-fprebuilt-module", "-fcxx-modules"),
    *("/reference", "-reference", "/headerUnit", "-headerUnit"),
    *("-iwithprefix", "--include-with-prefix", "-ivfsoverlay", "-remap", "--include-barrier"),
)
# These hand the next argument to a later stage, which reads it as the driver would.
_PASS_ON = frozenset({"-Xclang", "-Xpreprocessor", "-Xcompiler"})


@dataclass(frozen=True)
class Flags:
    """The part of a command that concerns the preprocessor."""

    folder: Path
    quoted: tuple[Path, ...] = ()
    """From `-iquote`."""
    searched: tuple[Path, ...] = ()
    """From `-I`."""
    system: tuple[Path, ...] = ()
    """From `-isystem` and `-idirafter`."""
    forced: tuple[str, ...] = ()
    """From `-imacros` and `-include`."""
    defines: Mapping[str, str | None] = field(default_factory=dict)
    """From `-D`; None for `-U`."""
    unknown: str | None = None
    """The first flag that could change what is included or defined, and is not followed."""


def is_msvc(arguments: Sequence[str]) -> bool:
    """Whether the compiler takes Microsoft's flags, also behind a launcher: `ccache cl /c`."""
    programs = arguments[:1], takewhile(lambda word: not word.startswith("-"), arguments[1:2])
    names = {PureWindowsPath(word).name.lower() for words in programs for word in words}
    return "--driver-mode=cl" in arguments or any(
        name.removesuffix(".exe").rstrip("-0123456789") in _MSVC_DRIVERS for name in names
    )


def read_flags(arguments: Sequence[str], folder: Path, *, is_windows: bool = False) -> Flags:
    """The flags of a command that runs in `folder`. `arguments` start with the compiler."""
    values: dict[str, list[str]] = {flag: [] for flag in _GNU.values()}
    defines: dict[str, str | None] = {}
    unknown = []
    for flag, value in _options(arguments):
        if flag in ("-D", "-U"):
            name, has_body, body = value.partition("=")
            defines[name] = None if flag == "-U" else body if has_body else "1"
        elif flag in values:
            values[flag].append(value.replace("\\", "/") if is_windows else value)
        else:
            unknown.append(flag)
    forced = (*values["-imacros"], *values["-include"])
    # CMake forces in the header too, and that says what the precompiled one holds.
    unknown += [
        f"-include-pch {name}"
        for name in values["-include-pch"]
        if name.rpartition(".")[0] not in forced
    ]

    def folders(*flags: str) -> tuple[Path, ...]:
        names = (value for flag in flags for value in values[flag])
        return tuple(dict.fromkeys(_folder(folder, name) for name in names))

    quoted, system = folders("-iquote"), folders("-isystem", "-idirafter")
    # Compilers ignore the -I of a folder that is also a system folder.
    searched = tuple(each for each in folders("-I") if each not in system)
    return Flags(folder, quoted, searched, system, forced, defines, next(iter(unknown), None))


@lru_cache(maxsize=1 << 12)  # Thousands of commands name the same few folders.
def _folder(start: Path, name: str) -> Path:
    return absolute(start / name)


def _options(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag that we follow with its value, and each that we cannot follow by itself."""
    spellings = _MSVC if is_msvc(arguments) else _GNU
    longest_first = tuple(sorted(spellings, key=len, reverse=True))
    words = _unwrapped(arguments[1:])
    for word in words:
        if word.startswith(_NOT_FOLLOWED) or word in ("-I-", "--config"):
            yield word, ""
        elif word.startswith(longest_first):
            spelled = next(filter(word.startswith, longest_first))
            value = word.removeprefix(spelled).removeprefix("=") or next(words, "")
            yield spellings[spelled], value


def _unwrapped(words: Sequence[str]) -> Iterator[str]:
    """The options, with `-Wp,-DA,-DB` as `-DA` and `-DB`."""
    for word in takewhile(lambda word: word not in ("--", "/link"), words):
        if word.startswith("-Wp,"):
            yield from word.split(",")[1:]
        elif word not in _PASS_ON:
            yield word.removeprefix("/clang:").removeprefix("-clang:")
