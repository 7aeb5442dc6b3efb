"""Runs one translation unit's compiler with an overlay, or recalls what it said before."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from crawler.errors import CrawlError
from crawler.release import VERSION
from crawler.store.compilations import Compilations
from crawler.upgrading.compiler.diagnostics import CompileError, Location, read_errors
from crawler.upgrading.compiler.overlay import FORCED, GONE, Overlay, place_in_project
from crawler.upgrading.compiler.processes import output_of
from crawler.upgrading.compiler.source import Source

_GCC = ("-fdiagnostics-color=never", "-fno-diagnostics-show-caret", "-fmessage-length=0")
_CLANG = (
    "-fno-color-diagnostics",
    "-fno-caret-diagnostics",
    "-ferror-limit=0",
    "-Qunused-arguments",
)
_DEPENDENCY = re.compile(r"(?:\\[ #]|\\(?!\n)|[^\s\\])+")


class Compilation(msgspec.Struct, frozen=True):
    """What one run of the compiler found."""

    errors: list[CompileError]
    read: list[str] | None = None
    """The files that it read, named as in a `Location`. None if it stopped before saying so."""
    others_digest: str = ""
    """Of the files that it read and the overlay does not know, such as the standard library's."""


class Runner:
    """A result is stored under all that it depends on, so a stored one is never stale."""

    def __init__(self, store: Compilations) -> None:
        self._store = store
        self._code_digests: dict[str, str] = {}
        self._started = time.time()
        self._digest = cache(lambda file: Source.read(Path(file)).digest)

    def digest_of(self, overlay: Overlay) -> str:
        return overlay.digest(self._code_digest)

    def _code_digest(self, source: Source) -> str:
        """It is stored too, since to work it out would take most of a repeat's time."""
        if source.digest not in self._code_digests:
            key = sha256(ascii((VERSION, "code", source.digest)).encode()).hexdigest()
            if not (digest := self._store.read(key).decode()):
                self._store.write(key, (digest := source.code_digest).encode())
            self._code_digests[source.digest] = digest
        return self._code_digests[source.digest]

    async def run(self, overlay: Overlay, more_flags: Sequence[str] = ()) -> Compilation:
        unit = overlay.unit
        command = unit.toolchain.identity, unit.folder, unit.file, unit.flags, more_flags
        key = sha256(ascii((VERSION, command, self.digest_of(overlay))).encode()).hexdigest()
        with suppress(msgspec.DecodeError):
            stored = msgspec.msgpack.decode(self._store.read(key), type=Compilation)
            if stored.others_digest == self._others_digest(overlay, stored.read):
                return stored
        try:
            with TemporaryDirectory(prefix="doxycrawl-") as name:
                errors, read = await _compile(overlay, more_flags, Path(name).resolve())
        except OSError as error:
            raise CrawlError(
                f"Cannot run {unit.toolchain.program} on {unit.file}: {error}. "
                "Check the compiler, and the room in the temporary folder."
            ) from error
        result = Compilation(errors, read, self._others_digest(overlay, read))
        # A run that a limit or a missing file cut short may go otherwise next time.
        is_final = read is not None or bool(errors and GONE in errors[-1].message)
        files = (*overlay.on_disk, *(Path(file) for file in read or () if os.path.isabs(file)))  # noqa: PTH117
        if is_final and not any(map(self._was_saved_meanwhile, files)):
            with suppress(UnicodeError):
                self._store.write(key, msgspec.msgpack.encode(result))
        return result

    def _others_digest(self, overlay: Overlay, read: list[str] | None) -> str:
        known = {*overlay.files, *map(str, overlay.on_disk)}
        digests = (self._digest(file) for file in read or () if file not in known)
        return sha256("".join(digests).encode()).hexdigest()

    def _was_saved_meanwhile(self, file: Path) -> bool:
        try:
            return file.stat().st_ctime > self._started
        except OSError:
            return True


async def _compile(
    overlay: Overlay, more_flags: Sequence[str], home: Path
) -> tuple[list[CompileError], list[str] | None]:
    for place, source in overlay.files.items():
        (home / place).parent.mkdir(parents=True, exist_ok=True)
        (home / place).write_bytes(source.content)
    name_of = cache(partial(_name_of, overlay=overlay, home=home))

    def locate(file: str, line: int) -> Location:
        if source := overlay.files.get(name := name_of(file)):
            region = source.directives.region_at(line)
            return Location(name, line, source.line(line), (region and region.condition) or "")
        return Location(name, line)

    command = list(_command(overlay, more_flags, home))
    code, output = await output_of(command, overlay.unit.folder, home)
    errors = read_errors(output, locate) if code else []
    for error in errors:
        error.message = re.sub(rf"{re.escape(str(home))}/(?:project|\w+/)", "", error.message)
    if isinstance(code, str):
        errors.append(CompileError(code, is_fatal=True))
    elif code and (code != 1 or not errors):
        last = output.strip().rpartition("\n")[2][:200]
        errors.append(CompileError(f"the compiler ended with code {code}: {last}", is_fatal=True))
    if any(error.is_fatal for error in errors) or not (home / "read.d").exists():
        return errors, None
    names = _DEPENDENCY.findall(os.fsdecode((home / "read.d").read_bytes()))[1:]
    unescaped = (re.sub(r"\\(?=[ #])|\$(?=\$)", "", name) for name in names)
    return errors, sorted(set(map(name_of, unescaped)))


def _command(overlay: Overlay, more_flags: Sequence[str], home: Path) -> Iterator[str]:
    unit, path = overlay.unit, overlay.unit.include_path
    yield unit.toolchain.program
    for flag in ("-isystem",) if overlay.is_system else ("-iquote", "-I"):
        yield from (flag, str(home / "include"))
    file = unit.file
    if place_in_project(file) in overlay.files:
        file = home / place_in_project(file)
        for flag, folders in (("-iquote", path.quoted), ("-I", path.plain)):
            for copy in (home / place_in_project(folder) for folder in folders):
                copy.mkdir(parents=True, exist_ok=True)
                yield from (flag, str(copy))
    (home / "include").mkdir(exist_ok=True)
    # GCC uses a precompiled header only for the first include, which is now this one.
    yield from ("-include", str(home / FORCED), *unit.flags, *more_flags)
    yield from _CLANG if unit.toolchain.is_clang else _GCC
    yield from ("-fsyntax-only", "-MD", "-MT", "x", "-MF", str(home / "read.d"), str(file))


def _name_of(printed: str, overlay: Overlay, home: Path) -> str:
    """A place in the overlay, or an absolute path. A copy of a user's file is that file."""
    file = os.path.normpath(os.path.join(overlay.unit.folder, printed))  # noqa: PTH118
    if not file.startswith(f"{home}{os.sep}"):
        return file
    place = Path(file).relative_to(home).as_posix()
    if place.startswith("project/"):
        return str(Path(overlay.unit.file.anchor, place.removeprefix("project/")))
    return place
