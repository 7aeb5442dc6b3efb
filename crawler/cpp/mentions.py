"""Tells the names that one statement declares from those that it uses.

A statement is the text between two of `;`, `{` and `}`. No grammar can settle C++ without its
headers, so this goes by shape: in a run of types and names such as `const Foo* foo`, the last
name is declared.
"""

import re
from collections.abc import Iterator, Set
from typing import Literal, NamedTuple

from crawler.cpp.scopes import Kind

Needs = Literal["nothing", "declaration", "perhaps", "definition"]
"""What must be visible. `struct tag *p` needs nothing, since it declares the tag by itself."""

_BUILT_IN = """auto bool char char8_t char16_t char32_t double float int long short signed unsigned
void wchar_t _Bool"""
_SPECIFIERS = """const consteval constexpr constinit explicit export extern friend inline mutable
register restrict __restrict static thread_local typedef typename virtual volatile"""
_OTHER_KEYWORDS = """alignas alignof and asm break case catch co_await co_return co_yield concept
const_cast continue decltype default defined delete do dynamic_cast else false final for goto if
namespace new noexcept not nullptr operator or override private protected public reinterpret_cast
requires return sizeof static_assert static_cast switch template this throw true try typeid using
while"""
BUILT_IN = frozenset(_BUILT_IN.split())
SPECIFIERS = frozenset(_SPECIFIERS.split())
TAGS = frozenset(["class", "enum", "struct", "union"])
KEYWORDS = BUILT_IN | SPECIFIERS | TAGS | frozenset(_OTHER_KEYWORDS.split())
_WORD = r"[^\W\d]\w*+"
_QUALIFIED = rf"(?:::\s*)?{_WORD}(?:\s*::\s*~?{_WORD})*"
# In `return ::name`, the keyword is no qualifier.
_BEFORE_GLOBAL = rf"(?={_WORD}\s+::)(?:{'|'.join(sorted(KEYWORDS))})\b"
_TOKEN = re.compile(rf"({_BEFORE_GLOBAL}|{_QUALIFIED})|\d[\w.']*|->|&&|[=!]=|\S")
_POINTERS = frozenset(["*", "&", "&&"])
_AFTER_A_DECLARATOR = frozenset([";", ",", "=", "(", ")", "[", "{", ":", ">"])
_BEFORE_A_TYPE = frozenset(["(", ")", ",", ":", "<", ">", "]", '"'])
_CONTROL = frozenset(["for", "if", "switch", "while"])
_END = ("",) * 3
"""Padding, so that looking a little past either end needs no check."""


class Mention(NamedTuple):
    """One name in a statement."""

    name: str
    offset: int
    role: Literal["use", "declared", "forward", "parameter"]
    needs: Needs = "declaration"
    variable: str | None = None
    """The pointer, reference or alias that is declared with this type."""
    is_call: bool = False
    argument_of: tuple[str, ...] = ()
    """The word before each parenthesis that is open around it, which may be a macro."""


def mentions(
    text: str, scope: Kind, words: Set[str] | None, *, after_type: bool
) -> Iterator[Mention]:
    """The names in `text`, which ends with its `;`, `{` or `}`. Members are left out.

    Given `words`, only the names that hold one are read.
    `after_type` says that it follows the body of a class or an enumeration.
    """
    return _Statement(text, scope, after_type).mentions(words)


class _Statement:
    """The tokens of a statement, and the positions of those that it declares."""

    def __init__(self, text: str, scope: Kind, after_type: bool) -> None:
        self.matches = list(_TOKEN.finditer(text))
        self.tokens = [*(match[0] for match in self.matches), *_END]
        self.is_name = [match.lastindex == 1 and match[1] not in KEYWORDS for match in self.matches]
        self.is_name += [False] * len(_END)
        self.scope = scope
        self.declared: set[int] = set()
        self.is_declaration = after_type
        if after_type:
            self._declare_next_in_list(0)

    def mentions(self, words: Set[str] | None) -> Iterator[Mention]:
        tokens = self.tokens
        calls: list[int] = []
        angles_end = -1
        run_end = 0
        for at, token in enumerate(tokens[: len(self.matches)]):
            before = tokens[at - 1]
            if at >= run_end and (at == 0 or before in _BEFORE_A_TYPE):
                run_end = self._declare_from(at, calls, in_angles=at < angles_end)
            if token == "(":
                calls.append(at - 1)
            elif token == ")" and calls:
                calls.pop()
            elif token == "<" and at > angles_end:
                angles_end = self._after_angles(at) or angles_end
            elif self.is_name[at]:
                is_wanted = words is None or not words.isdisjoint(token.replace("::", " ").split())
                if is_wanted and not self._is_member(at):
                    yield self._mention(at, calls, in_angles=at < angles_end)

    def _is_member(self, at: int) -> bool:
        before = self.tokens[at - 1]
        if before == "template":
            return True
        if before == "->":  # A trailing return type is no member.
            return not (self.tokens[at - 2] in (")", "const") and "::" in self.tokens[at])
        if before == ".":
            return self.tokens[at - 2] != "."
        if self.tokens[at].startswith("::"):
            return before in (">", ")") and self.matches[at - 1].end() == self.matches[at].start()
        is_label = at == 0 and self.tokens[1] == ":" and self.scope == "block"
        is_field = before == "," and "offsetof" in self.tokens[max(at - 5, 0) : at]
        is_destructor = before == "~" and self.tokens[at + 1] == "("
        return is_label or is_field or is_destructor or before == "goto"

    def _mention(self, at: int, calls: list[int], *, in_angles: bool) -> Mention:
        tokens = self.tokens
        name, offset = "".join(tokens[at].split()), self.matches[at].start()
        before, after = tokens[at - 1], tokens[at + 1]
        if "::" not in name:
            if (before in TAGS and after == ";") or (before == "namespace" and after == "{"):
                return Mention(name, offset, "forward")
            if at in self.declared or self._is_introduced(at):
                depth = len(calls) - (before == "*" and tokens[at - 2] == "(")
                return Mention(name, offset, "parameter" if depth or in_angles else "declared")
        needs, variable = self._needs(at, in_angles=in_angles)
        around = tuple(tokens[call] for call in calls)
        return Mention(name, offset, "use", needs, variable, after == "(", around)

    def _is_introduced(self, at: int) -> bool:
        """Whether a keyword or a bracket, and not a type, makes this name a declared one."""
        tokens = self.tokens
        before, after = tokens[at - 1], tokens[at + 1]
        if self.scope == "enum":
            return at == 0 or (before == "," and tokens[:at].count("(") == tokens[:at].count(")"))
        if before in ("using", "namespace", "concept"):
            return after == "=" or before == "concept"
        if before == "." or (before in ("typename", "class") and after in (",", ">", "=")):
            return "template" in tokens[:at] or after in (",", ")")
        if after in ("{", ":", "final"):
            return before in TAGS or (tokens[at - 2] in TAGS and before.isupper())
        if before == "*" and tokens[at - 2] == "(" and after == ")":
            return tokens[at + 2] in ("(", "[") and at > 2 and tokens[at - 3] not in ("=", "(")
        if after in (",", "]") and "[" in tokens[:at] and "]" in tokens[at:]:
            bracket = at - tokens[at::-1].index("[")
            binds = "auto" in (tokens[bracket - 1], tokens[bracket - 2])
            return binds and "]" not in tokens[bracket:at]
        return after == "=" and before in ("[", "&", ",") and "[" in tokens[:at]

    def _declare_from(self, start: int, calls: list[int], *, in_angles: bool) -> int:
        """Mark the name that a run of types from `start` declares. Returns where the run ends."""
        tokens = self.tokens
        if tokens[start - 1] == "," and not calls and not in_angles and self.is_declaration:
            self._declare_next_in_list(start)
            return start
        at, has_pointer = start, False
        names: list[int] = []
        is_surely_a_type = tokens[start - 1] == ")" and tokens[0] == "decltype"
        has_type = is_surely_a_type
        while True:
            token = tokens[at]
            if self.is_name[at]:
                if not (token.startswith("::") and names):
                    names.append(at)
                at = self._after_angles(at + 1) or at + 1
                continue
            if token in BUILT_IN or token in SPECIFIERS or token in TAGS:
                is_surely_a_type = True
                has_type |= token in BUILT_IN
            elif token in _POINTERS and (names or has_type) and len(names) + has_type < 3:
                has_pointer = True
            else:
                break
            at += 1
        if not names or len(names) + has_type < 2 or names[-1] != at - 1:
            return start
        if tokens[at] not in _AFTER_A_DECLARATOR or tokens[at - 2] in TAGS:
            return start
        may_be_a_product = has_pointer and not is_surely_a_type
        if may_be_a_product and not self._declarations_stand_at(start, calls, tokens[at]):
            return start
        self.declared.add(at - 1)
        self.is_declaration |= not calls and not in_angles
        return at

    def _declarations_stand_at(self, start: int, calls: list[int], after: str) -> bool:
        """Whether `a * b` is a declaration here."""
        tokens = self.tokens
        if self.scope in ("enum", "list"):
            return False
        if not calls:
            return (
                after != ")" and (start == 0 or self.scope != "block") and not self._in_value(start)
            )
        owner = calls[-1]
        if tokens[owner] in _CONTROL:
            return after in ("=", ":")
        if tokens[owner] in ("]", "catch"):
            return True
        return self.scope != "block" and len(calls) == 1 and not self._in_value(owner)

    def _in_value(self, at: int) -> bool:
        before = self.tokens[:at]
        return "static_assert" in before or ("=" in before and before[0] != "template")

    def _declare_next_in_list(self, at: int) -> None:
        while self.tokens[at] in _POINTERS:
            at += 1
        in_initialisers = self.tokens[at + 1] in ("(", "{") and ":" in self.tokens[:at]
        if self.tokens[at + 1] in _AFTER_A_DECLARATOR and not in_initialisers:
            self.declared.add(at)

    def _after_angles(self, start: int) -> int | None:
        """The position after the template arguments that open at `start`, if any do."""
        if self.tokens[start] != "<":
            return None
        depth = 0
        for at in range(start, min(len(self.matches), start + 200)):
            token = self.tokens[at]
            depth += (token == "<") - (token == ">")
            if depth == 0:
                return at + 1
            if token in ("|", "==", "?") or (token == "&&" and self.is_name[at + 1]):
                break
        return None

    def _needs(self, at: int, *, in_angles: bool) -> tuple[Needs, str | None]:
        """What a use needs if its name is that of a class, and what it declares with it."""
        tokens = self.tokens
        end = self._after_angles(at + 1) or at + 1
        if tokens[end].startswith("::") or tokens[at - 1] == "new":
            return "definition", None
        while tokens[end] in SPECIFIERS:
            end += 1
        if tokens[end] in _POINTERS:
            variable = tokens[end + 1] if self.is_name[end + 1] else None
            is_tag = tokens[at - 1] in TAGS and "::" not in tokens[at]
            return "nothing" if is_tag else "declaration", variable
        if tokens[at - 1] == "namespace":
            return "declaration", None
        if tokens[0] == "using":
            return "declaration", tokens[1] if tokens[2] == "=" else tokens[at].rpartition(":")[2]
        if tokens[0] == "typedef":
            needs: Needs = "nothing" if tokens[at - 1] in TAGS else "declaration"
            return needs, tokens[len(self.matches) - 2]
        if in_angles:
            return "perhaps", None
        is_prototype = (
            self.scope != "block"
            and tokens[len(self.matches) - 1] == ";"
            and "(" in tokens
            and tokens[tokens.index("(") - 1] not in KEYWORDS
            and not self._in_value(at)
            and tokens[end] != "("
        )
        is_specialised = tokens[at - 1] in TAGS and tokens[0] == "template"
        if is_prototype or is_specialised or tokens[0] in ("extern", "friend"):
            is_tag = tokens[at - 1] in TAGS and not is_specialised and "::" not in tokens[at]
            return "nothing" if is_tag else "declaration", None
        return "perhaps" if tokens[0] == "static" and self.scope == "class" else "definition", None
