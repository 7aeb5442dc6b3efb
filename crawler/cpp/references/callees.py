"""What the word before a parenthesis is, which decides what an argument of it can be.

In `f(a);`, `a` is a use if `f` is a function. If `f` is a type or a macro, it may be declared.
"""

import re
from collections.abc import Container, Iterable, Mapping, Sequence, Set
from copy import copy
from functools import cached_property

from crawler.cpp.lexer import blanked, words_of
from crawler.cpp.macros import Macro
from crawler.cpp.references.outline import BraceOutline
from crawler.cpp.references.roles import Mention, mentions
from crawler.cpp.standard_names import STANDARD_NAMES
from crawler.cpp.tokens import looks_like_macro

_MAX_NESTING = 8
_HEAD = "void f() {"
BODY_START = len(_HEAD)
_QUOTED_OR_PASTED = re.compile(r",\s*+##\s*+(?=__VA)|\b\w++(?:\s*+##\s*+\w++)+|#++\s*+\w*|\\")
_PASTED = re.compile(r"\b\w++(?:[\s\\]*+##[\s\\]*+\w++)+")
_PLAIN_ARGUMENTS = re.compile(r"\b(\w++)\s*+\((?=([\w\s,]*))")
_ASSERTION = re.compile(
    r"(?:EXPECT|ASSERT)_(?:(?:STR|FLOAT_|DOUBLE_)?(?:EQ|NE)|[LG][TE]|TRUE|FALSE|NEAR|THAT|\w*THROW)"
    r"|(?:BOOST_)?(?:CHECK|REQUIRE)(?:_EQUAL|_FALSE|_CLOSE|_\w*THROW\w*)?|BOOST_TEST"
)
"""Test frameworks compile the arguments of these, and their headers are seldom among the files."""
_GROUP = r"\s*+\((?:[^(){};]|\((?:[^(){};]|\([^(){};]*+\))*+\))*+\)"
_CAPITALS = re.compile(rf"\b(\w*?[A-Z]{{2}}\w*+|_\w++)({_GROUP})?")
_ATTRIBUTE = re.compile(
    rf'\[\[[^;]*?\]\]|\b(?:_[_A-Z]\w*+|alignas|noexcept|throw)(?:{_GROUP})|(?<=extern)\s*"C?"'
)
_SPECIFIERS = words_of("""const consteval constexpr explicit extern final inline noexcept override
restrict static thread_local __cdecl __device__ __forceinline __host__ __inline __inline__
__restrict __restrict__ __stdcall""")
_BARE_WORD = re.compile(r"[\s(*&]*+(\w++)[\s)]*+[,;=\[{]")
"""After `#define NAME a`, the text `int NAME;` declares `a`."""
_NO_TYPE = r"return|else|new|delete|throw|do|case|operator|define|co_\w+"
_FUNCTION = re.compile(rf"\b(?!(?:{_NO_TYPE})\b)\w++>*+[\s*&]++(\w++)\s*+\(")


class Callees:
    """The macros and functions of some texts of the user's, and those of the library."""

    def __init__(
        self,
        codes: Sequence[str],
        own_macros: Iterable[Macro],
        library_macros: Mapping[str, Macro] | None = None,
        library_functions: Container[str] = (),
    ) -> None:
        self._codes = codes
        self._own: dict[str, list[Macro]] = {}
        for macro in own_macros:
            self._own.setdefault(macro.name, []).append(macro)
        self._library_macros = library_macros or {}
        self._library_functions = library_functions
        self._misuses: dict[str, bool] = {}
        self._specifiers: dict[str, str | None] = {}
        self._functions: set[str] = set()
        self._unsearched = iter(codes)
        self._parameters: Set[str] = frozenset()
        self._depth = 0

    def is_macro(self, word: str) -> bool:
        return word in self._own or word in self._library_macros

    def is_constant(self, word: str) -> bool:
        """No code declares `MAX` after the library's `#define MAX 5`. A mere renaming allows it."""
        macro = self._library_macros.get(word)
        return macro is not None and macro.parameters is None and not macro.body.isidentifier()

    def _macros(self, word: str) -> list[Macro]:
        return self._own.get(word) or [self._library_macros[word]]

    def undecorated(self, text: str) -> str:
        """Blanks the macros that stand for attributes or specifiers, as in `API int f() PURE;`."""

        def blank(found: re.Match[str]) -> str:
            word = found[1]
            if (specifiers := self._specifiers_of(word)) is None:
                return found[0] if found[0] == word else word + self.undecorated(found[2])
            size = len(word if self._macros(word)[0].parameters is None else found[0])
            kept = "extern" if "extern" in specifiers else ""  # An extern object needs less.
            return found[0] if size < len(kept) else kept.ljust(size) + found[0][size:]

        return _CAPITALS.sub(blank, text)

    def _specifiers_of(self, word: str, depth: int = 0) -> str | None:
        """What a macro stands for, less attributes. None if that may be more than specifiers."""
        if word not in self._specifiers and self.is_macro(word) and depth < _MAX_NESTING:
            self._specifiers[word] = None
            body = " ".join(_ATTRIBUTE.sub(" ", macro.body) for macro in self._macros(word))
            parts = [
                each if each in _SPECIFIERS else self._specifiers_of(each, depth + 1)
                for each in re.findall(r"\w+|[^\s\\]", body)
            ]
            if None not in parts:
                self._specifiers[word] = " ".join(sorted(words_of(str(parts))))
        return self._specifiers.get(word)

    def is_function(self, word: str) -> bool:
        """Whether the library or C has one of that name, or a text declares `type word(`."""
        is_standard = word in STANDARD_NAMES and word.islower() and not word.endswith("_t")
        if (
            is_standard
            or word in self._library_functions
            or self.is_macro(word)
            or _ASSERTION.fullmatch(word)
        ):
            return True
        while word not in self._functions and (code := next(self._unsearched, None)) is not None:
            self._functions.update(_FUNCTION.findall(code))
        return word in self._functions

    def may_misuse_arguments(self, word: str) -> bool:
        """Whether it may be a macro that declares, pastes, quotes or drops an argument."""
        if word in self._parameters:
            return True
        if not self.is_macro(word):
            is_harmless = word in self._library_functions or _ASSERTION.fullmatch(word)
            return looks_like_macro(word) and not is_harmless
        if word not in self._misuses and self._depth < _MAX_NESTING:
            self._misuses[word] = False  # Within its own body, the name of a macro is not expanded.
            self._misuses[word] = not all(map(self._refers_to_each_parameter, self._macros(word)))
        return self._misuses.get(word, True)

    def _refers_to_each_parameter(self, macro: Macro) -> bool:
        if macro.parameters is None:  # `#define log printf`
            callee = macro.body.strip()
            return callee.isidentifier() and not self._deeper(set()).may_misuse_arguments(callee)
        found = self.in_body(macro, parameters_of(macro))
        named = {word for each in found for word in each.name.split("::")}
        return named >= parameters_of(macro) and all(each.role == "reference" for each in found)

    def in_body(self, macro: Macro, words: Set[str] | None) -> list[Mention]:
        """The names in a macro's body, read as statements. The body starts at `BODY_START`."""
        body = _QUOTED_OR_PASTED.sub(_placeholder, macro.body)
        code = f"{_HEAD}{body};}}"
        found = mentions(code, BraceOutline(code), words, self._deeper(parameters_of(macro)))
        bare = _BARE_WORD.match(code, BODY_START)
        at = bare.start(1) if bare and not self.is_constant(bare[1]) else None
        return [
            each._replace(role="unexplained") if each.position == at else each
            for each in found
            if each.position >= BODY_START
        ]

    def _deeper(self, parameters: Set[str]) -> "Callees":
        inner = copy(self)
        inner._parameters, inner._depth = parameters, self._depth + 1
        return inner

    def may_paste(self, word: str, parts: int = 3) -> bool:
        """Whether `##` may put the word together, and so declare it where no text shows it."""
        return parts > 1 and any(
            word[:at] in self._fragments
            and (word[at:] in self._fragments or self.may_paste(word[at:], parts - 1))
            for at in range(1, min(len(word), 200))
        )

    @cached_property
    def _fragments(self) -> set[str]:
        """What the user's macros paste, and the words that any macro is given."""
        macros = [m for same in self._own.values() for m in same if _PASTED.search(m.body)]
        found = {
            word
            for macro in macros
            for word in words_of(" ".join(_PASTED.findall(macro.body))) - parameters_of(macro)
        }
        for code in self._codes if macros else ():
            calls = _PLAIN_ARGUMENTS.findall(code)
            found |= words_of(" ".join(a for f, a in calls if f in self._own or f.isupper()))
        return found


def parameters_of(macro: Macro) -> set[str]:
    return {each.removesuffix("...") or "__VA_ARGS__" for each in macro.parameters or ()}


def _placeholder(found: re.Match[str]) -> str:
    """`a##b` is some name, and `#a` some string."""
    stand_in = "," if found[0][0] == "," else '""' if found[0][0] == "#" else "x"
    return blanked(found[0]) if len(found[0]) < 2 else stand_in + blanked(found[0])[len(stand_in) :]
