"""One run of the compiler, and which of its errors a stand-in may have caused."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from crawler.cpp.lexer import directives_in
from crawler.upgrading.compiler.diagnostics import CompileError, Location
from crawler.upgrading.compiler.overlay import GONE, Overlay
from crawler.upgrading.compiler.run import Compilation
from crawler.upgrading.compiler.source import WORD, Source, declares_name

# A class is closed once it is defined, so no other file could have given it these members.
_ABOUT_MEMBERS = re.compile(
    r"has no member named|no member named '[^']*' in '|marked '(?:override|final)'|abstract"
    r"|is (?:a )?(?:private|protected)|calling a (?:private|protected)|deprecated|deleted"
    r"|no matching (?:member function|constructor|function for call to '[^'(]*::)"
    r"|redefinition of|is ambiguous"
)
_DEFINITIONS = (".inl", ".ipp", ".tcc", ".tpp", ".txx")
_NAMES_SOMETHING = re.compile(r"#\s*define\s+(\w+)|\busing\s+(\w+)\s*=|\btypedef\b[^;]*?(\w+)\s*;")
_VERSION_MACRO = re.compile(r"(?i)VERSION|MAJOR|MINOR|PATCH|RELEASE|_VER\b")


class Attempt:
    """One run of the compiler, with the headers that it was given."""

    def __init__(self, overlay: Overlay, compilation: Compilation) -> None:
        self.overlay = overlay
        self.errors = compilation.errors
        self.is_cut_short = compilation.read is None
        read = compilation.read or [*overlay.files, *map(str, overlay.on_disk)]
        self.read = frozenset(read)
        self.stand_ins = self._were_read(overlay.stand_ins)
        self.empty = self._were_read(overlay.empty)
        self.unread = self._were_read(overlay.unread)

    @cached_property
    def rebuilt(self) -> dict[str, Source]:
        """The headers that came from listings, by their place."""
        places = (place for place in self.read - self.unread.keys() if place.startswith("listed/"))
        return {place: self.overlay.files[place] for place in places}

    def _were_read(self, names: dict[str, str]) -> dict[str, str]:
        return {place: name for place, name in names.items() if place in self.read}

    def changed_stand_ins(self, errors: Iterable[CompileError]) -> set[str]:
        """Those with one of the errors inside them. They fit the installed release only."""
        places = map(_place_inside, errors)
        return {
            self.stand_ins[each.file] for each in places if each and each.file in self.stand_ins
        }

    def lies_in_library(self, error: CompileError) -> bool:
        """Whether the library's headers fail by themselves, with no use of the user's involved."""
        places = [*error.trail, *error.notes]
        own = any(
            Path(place.file) in self.overlay.on_disk and self._is_own(place) for place in places
        )
        return not own and GONE not in error.message

    def _is_own(self, place: Location) -> bool:
        return not self.overlay.unit.include_path.is_system(Path(place.file))

    def doubt(self, error: CompileError, control: "Attempt") -> str | None:
        """Why the release's real headers might not give this error."""
        places = [*error.trail, *error.notes]
        if not error.trail:
            return "the compiler did not finish"
        if (
            error.is_fatal
            and GONE not in error.message
            and error.trail[0].file in self.overlay.files
        ):
            return "that header is neither on the site nor installed"
        if macro := next(filter(None, map(self._stale_macro, places + error.includers)), None):
            return f"{macro} comes from an installed header that the site lacks"
        if name := next(filter(None, (self.stand_ins.get(each.file) for each in places)), None):
            return f"the site lacks {name}, so the installed one stood in"
        is_sure = GONE in error.message or _ABOUT_MEMBERS.search(error.message)
        if self.unread and not is_sure:
            return f"the text of {min(self.unread.values())} could not be had"
        if self.empty and not (is_sure or self._left_a_whole_header(error, control)):
            return f"the site lacks {min(self.empty.values())}, which may declare what is missing"
        return None

    def _left_a_whole_header(self, error: CompileError, control: "Attempt") -> bool:
        """Whether a name has gone from `b.h`, and only files such as `a.inl` are missing.

        Those hold the definitions for their own `a.h`, and not what another header declared.
        """
        stems = {_stem(place) for place in self.empty}
        is_plain = all(name.endswith(_DEFINITIONS) for name in self.empty.values())
        if not (error.is_undeclared and is_plain and stems <= set(map(_stem, self.rebuilt))):
            return False
        name = error.subject.rpartition("::")[2]
        homes = [
            place
            for place, source in (control.rebuilt or self.overlay.installed).items()
            if name in source.text and any(declares_name(line, name) for line in source.code)
        ]
        return bool(homes) and all(it in self.rebuilt and _stem(it) not in stems for it in homes)

    def version_tests(self) -> Iterator[tuple[Location, str]]:
        """Each `#if LIB_VERSION >= 2` of the user's that a stand-in's old number decides."""
        macros = set(filter(_VERSION_MACRO.search, self._stand_in_macros))
        for file, source in self._own_sources() if macros else ():
            for directive in directives_in(source.text):
                is_test = directive.keyword in ("#if", "#elif")
                if is_test and (tested := macros.intersection(WORD.findall(directive.text))):
                    yield Location(str(file), directive.line), min(tested)

    def _stale_macro(self, place: Location) -> str | None:
        """The stand-in's macro that decides whether, or how, a line is compiled."""
        if not self._stale_words:
            return None
        if source := self.overlay.on_disk.get(Path(place.file)):
            region = source.directives.region_at(place.line)
            text = f"{region and region.condition} {source.line(place.line)} #include"
        else:  # In the library's own code, a stand-in's `LIB_API` stands on every line.
            text = f"{place.condition} {place.code if 'assert' in place.code else ''}"
        words = (*WORD.findall(text), *["#include"] * bool(source))
        return next(filter(None, map(self._stale_words.get, words)), None)

    @cached_property
    def _stand_in_macros(self) -> set[str]:
        """With the library's macros that are made of them."""
        files = self.overlay.files
        macros = {macro for place in self.stand_ins for macro in files[place].macros}
        versions = set(filter(_VERSION_MACRO.search, macros))
        definitions = (
            WORD.findall(directive.text)
            for place, source in files.items()
            if versions and place.startswith("listed/") and _VERSION_MACRO.search(source.text)
            for directive in directives_in(source.text)
            if directive.keyword == "#define"
        )
        return macros | {words[0] for words in definitions if not versions.isdisjoint(words[1:])}

    @cached_property
    def _stale_words(self) -> dict[str, str]:
        """The stand-ins' macros, and what the user's code defines by them, each with its macro.

        #if LIB_MAJOR >= 2
        using Handle = lib::Stream;
        #endif
        """
        stale = {macro: macro for macro in self._stand_in_macros}
        for _, source in list(self._own_sources())[::-1] if stale else ():
            for directive in directives_in(source.text):
                words = WORD.findall(directive.text) if directive.keyword == "#define" else []
                if macro := next(filter(None, map(stale.get, words[1:])), None):
                    stale[words[0]] = macro
            for region in source.directives.regions:
                tested = map(stale.get, WORD.findall(region.condition or ""))
                if macro := next(filter(None, tested), None):
                    text = "\n".join(source.lines[region.first - 1 : region.last])
                    stale |= {"".join(names): macro for names in _NAMES_SOMETHING.findall(text)}
                    if "#include" in text and _VERSION_MACRO.search(macro):
                        stale["#include"] = macro  # Any line may need the other branch's header.
        return stale

    def _own_sources(self) -> Iterator[tuple[Path, Source]]:
        is_system = self.overlay.unit.include_path.is_system
        for file, source in self.overlay.on_disk.items():
            if str(file) in self.read and not is_system(file):
                yield file, source


def _stem(place: str) -> str:
    return place.rpartition("/")[2].partition(".")[0]


def _place_inside(error: CompileError) -> Location | None:
    """For a header that is gone, the line that includes it."""
    if GONE in error.message:
        return next(
            (each for each in error.includers if not each.file.startswith("include/")), None
        )
    return error.trail[0] if error.trail else None
