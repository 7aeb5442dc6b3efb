"""Strips a statement down to its head: the specifiers and the declarators."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from crawler.cpp.lexer import angles_end, group_end, is_name, looks_like_macro, token_at

OPERATOR = "operator_"
"""A placeholder for an operator's name, which parses as an ordinary name."""
CLASS_KEYS = frozenset({"class", "struct", "union", "enum"})
_ATTRIBUTE_LIST = """__attribute__ __attribute __declspec alignas _Alignas asm __asm __asm__
noexcept throw __pragma _Pragma explicit"""
_IGNORED_LIST = """noexcept explicit export final __extension__ __inline __inline__
__forceinline __restrict __restrict__ restrict __cdecl __stdcall __fastcall _Noreturn __thread
_Thread_local consteval constinit _Complex __host__ __device__ __global__"""
_ATTRIBUTES = frozenset(_ATTRIBUTE_LIST.split())
"""These are dropped together with the parentheses that follow them."""
_IGNORED = frozenset(_IGNORED_LIST.split())
_TYPE_OPERATORS = ("decltype", "typeof", "__typeof", "__typeof__", "_Atomic")
_SPECIFIERS = ("extern", "static", "inline", "constexpr", "const", "typedef")
_SPECIAL_TOKENS = frozenset({"template", "typename", "operator", "<", "[", "(", "=", ":", "::"})
"""`_Stripper` keeps any other token as it is, unless it is a string or precedes a `(`."""
_VALUE_STARTS = tuple("0123456789\"'-")
_TRAILING_CLAUSES = ("->", "requires", ":")
"""A return type, a constraint and the initialisers of members declare nothing."""
_ATTRIBUTE_MACRO = re.compile(
    r"(?:^|_)(?:API|EXPORTS?|DLL\w*|DECL|PUBLIC|DEPRECATED|UNUSED|ATTR\w*|PACKED|FINAL)(?:_|$)"
)


@dataclass(slots=True)
class Head:
    """A statement without templates' parameters, attributes, initialisers and arguments."""

    tokens: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    """The tokens of the statement's parameter types and template arguments."""
    macro_arguments: list[str] = field(default_factory=list)
    """The tokens that were passed to macros which the library does not define."""
    skipped: list[str] = field(default_factory=list)
    """Tokens that were left out, though a declarator may be among them."""
    operator: str | None = None
    """The name, such as `operator+`, for which `tokens` has the placeholder `OPERATOR`."""
    is_specialisation: bool = False
    has_arrow: bool = False
    """The parameters are followed by `->`."""

    @property
    def has_type_body(self) -> bool:
        """Whether the statement defines a class, a union or an enum."""
        return "{" in self.tokens and _opens_type(self.tokens[: self.tokens.index("{")])


def head_of(statement: list[str]) -> Head:
    """Return the head of a statement, whose bodies are already reduced to `{ }`.

    `template <class T> [[nodiscard]] int f(T t) noexcept { }` gives `int f ( ) { }`.
    """
    return _Stripper(without_attributes(statement)).strip()


def without_attributes(tokens: Sequence[str]) -> list[str]:
    """Drop `[[...]]`, `__attribute__(...)` and keywords such as `noexcept` from some tokens."""
    if _ATTRIBUTES.isdisjoint(tokens) and _IGNORED.isdisjoint(tokens) and "[" not in tokens:
        return list(tokens)
    kept, position = [], 0
    while position < len(tokens):
        token, following = tokens[position], token_at(tokens, position + 1)
        if token == "[" and following == "[":
            position = group_end(tokens, position)
        elif token in _ATTRIBUTES and following == "(":
            position = group_end(tokens, position + 1)
        else:
            if token not in _IGNORED:
                kept.append(token)
            position += 1
    return kept


def is_attribute_macro(word: str) -> bool:
    """Whether a word is named like a macro for an attribute, such as `LIB_API` or `LIB_UNUSED`."""
    return looks_like_macro(word) and bool(_ATTRIBUTE_MACRO.search(word.upper()))


def opens_plain_enum(tokens: list[str]) -> bool:
    """Whether a `{` after `tokens` would open an enum whose items belong to the scope around it."""
    if "enum" not in tokens:
        return False
    head = head_of(tokens).tokens
    return _opens_type(head) and {"class", "struct", "::"}.isdisjoint(head)


def continues_after_body(tokens: list[str]) -> bool:
    """Whether the `{ }` that ends `tokens` is a type's body or a value, not a function's body."""
    if "=" not in tokens and CLASS_KEYS.isdisjoint(tokens):
        return "requires" in tokens and tokens.count("requires") > 1
    head = head_of(tokens[:-2]).tokens
    return "=" in head or _opens_type(head)


def _opens_type(head: list[str]) -> bool:
    """Whether a `{` after `head` would open the body of a class, a union or an enum."""
    return "(" not in head and "{" not in head and not CLASS_KEYS.isdisjoint(head)


class _Stripper:
    """One pass over a statement, which replaces each bracketed group by the simplest of its kind.

    `_step` and the `_take` methods consume some tokens, and return the position after them.
    """

    def __init__(self, tokens: list[str]) -> None:
        self._tokens, self._head = tokens, Head()
        self._kept = self._head.tokens

    def strip(self) -> Head:
        head, position = self._head, 0
        while position < len(self._tokens):
            position = self._step(position)
        head.tokens = _without_macros_in_class_head(self._kept)
        if head.tokens is not self._kept:
            head.skipped += [word for word in self._kept if word not in head.tokens]
        return head

    def _step(self, position: int) -> int:
        tokens, kept = self._tokens, self._kept
        token, following = tokens[position], token_at(tokens, position + 1)
        if token not in _SPECIAL_TOKENS and following != "(" and token[0] != '"':
            kept.append(token)
            return position + 1
        if token == "template" and following == "<":
            self._head.is_specialisation = token_at(tokens, position + 2) == ">"
            self._head.skipped += kept  # Only macros can stand ahead of `template`.
            kept.clear()
            return self._after_constraint(angles_end(tokens, position + 1))
        previous = token_at(kept, -1)
        is_linkage = token[0] == '"' and previous == "extern"
        if is_linkage or token == "typename" or (token == "template" and previous == "::"):
            return position + 1
        if token == "operator":
            return self._take_operator(position)
        if token in _TYPE_OPERATORS and following == "(":
            kept.append("decltype_")
            return group_end(tokens, position + 1)
        if following == "(" and looks_like_macro(token) and self._is_macro_call(position):
            end = group_end(tokens, position + 1)
            self._head.macro_arguments += tokens[position + 2 : end - 1]
            kept.append(token)
            return end
        if token == "<":
            end = angles_end(tokens, position)
            self._head.operands += tokens[position:end]
            kept += ["<", "int", ">"]
            return end
        if token == "[":
            kept += ["[", "]"]
            return group_end(tokens, position)
        if token == "(" and not self._groups_declarator(position):
            return self._take_parameters(position)
        if token == "=" and "using" not in kept and "namespace" not in kept:
            return self._take_initialiser(position)
        if token == ":" and not CLASS_KEYS.isdisjoint(kept):
            return self._next_outside_brackets("{", position)
        if token == "::" and following == "*":  # A pointer to a member is a pointer.
            class_length = 4 if previous == ">" else 1  # `Class < int >`, or `Class`.
            del kept[-class_length:]
            return position + 1
        kept.append(token)
        return position + 1

    def _after_constraint(self, position: int) -> int:
        """Return the position after any clause such as `requires A<T> && (B<T>)` at `position`."""
        tokens = self._tokens
        if token_at(tokens, position) != "requires":
            return position
        while token_at(tokens, position) in ("requires", "&&", "||", "::", "!"):
            position += 1
            if token_at(tokens, position) == "requires":
                position += 1
                if token_at(tokens, position) == "(":
                    position = group_end(tokens, position)
            if token_at(tokens, position) in ("(", "{"):
                position = group_end(tokens, position)
            elif token_at(tokens, position).isidentifier():
                is_template = token_at(tokens, position + 1) == "<"
                position = angles_end(tokens, position + 1) if is_template else position + 1
        return position

    def _take_initialiser(self, position: int) -> int:
        self._kept += ["=", "0"]
        end = self._next_outside_brackets(",", position)
        value = self._tokens[position + 1 : end]
        if "," in value and (value.count("<") > value.count(">") or "=" in value):
            self._head.skipped += value[value.index(",") :]  # As in `int a = n < 2, b = 3;`.
        return end

    def _take_operator(self, position: int) -> int:
        tokens = self._tokens
        end = tokens.index("(", position + 2) if "(" in tokens[position + 2 :] else len(tokens)
        symbol = "".join(tokens[position + 1 : end])
        self._head.operator = f"operator {symbol}" if symbol[:1].isalpha() else f"operator{symbol}"
        self._kept.append(OPERATOR)
        return end

    def _is_macro_call(self, position: int) -> bool:
        """Whether `NAME(` calls a macro, as in `EXPORT(int) f()` but not in `int MAX(int)`."""
        kept, end = self._kept, group_end(self._tokens, position + 1)
        if token_at(self._tokens, position + 2) in ("*", "&") or token_at(kept, -1) == "::":
            return False
        if all(token in _SPECIFIERS for token in kept) or kept[-1] in CLASS_KEYS:
            return True
        if is_attribute_macro(self._tokens[position]):
            return True
        # If a parameter list follows later, then that one belongs to the declared name.
        pairs = pairwise([")", *self._tokens[end:]])
        return any(after == "(" and not looks_like_macro(before) for before, after in pairs)

    def _groups_declarator(self, position: int) -> bool:
        """Whether a `(` encloses a name, as in `void (*callback)(int)` and `int (max)(int)`."""
        if token_at(self._kept, -1) in (OPERATOR, ")") or "using" in self._kept:
            return False
        first_inside = token_at(self._tokens, position + 1)
        if first_inside in ("*", "&", "^"):
            return True
        after_group = token_at(self._tokens, group_end(self._tokens, position))
        return first_inside != ")" and after_group in ("(", "[")

    def _take_parameters(self, position: int) -> int:
        """Consume a parameter list, and what follows it unless that is another declarator."""
        tokens, kept = self._tokens, self._kept
        end = group_end(tokens, position)
        self._head.operands += _parameter_types(tokens[position + 1 : end])
        name = token_at(kept, -1)
        if name.isupper() and looks_like_macro(name):
            separators = tokens[position + 2 : end - 1 : 2]
            if all(token == "," for token in separators):  # `extern int PREFIXED(name);`
                self._head.macro_arguments += tokens[position:end]
        is_value = token_at(tokens, position + 1).startswith(_VALUE_STARTS)  # `int count(3);`
        kept += ["(", "0", ")"] if is_value else ["(", ")"]
        if token_at(tokens, end) in (",", ")"):
            return end
        rest = tokens[end:]
        if "{" in rest and "typedef" not in kept:
            kept += ["{", "}"]
        clause = next((n for n, word in enumerate(rest) if word in _TRAILING_CLAUSES), len(rest))
        self._head.has_arrow = token_at(rest, clause) == "->"
        self._head.skipped += rest[:clause]
        return len(tokens)

    def _next_outside_brackets(self, wanted: str, position: int) -> int:
        tokens = self._tokens
        while position < len(tokens) and tokens[position] != wanted:
            if tokens[position] in ("(", "[", "{"):
                position = group_end(tokens, position)
            elif tokens[position] == "<":
                position = angles_end(tokens, position)
            else:
                position += 1
        return position


def _parameter_types(tokens: list[str]) -> list[str]:
    """Drop the parameters' names from a parameter list, as they may change between releases."""
    return [
        token
        for before, token, after in zip(["(", *tokens], tokens, tokens[1:], strict=False)
        if after not in (",", ")", "=") or before in ("(", ",", "::", "const")
    ]


def _without_macros_in_class_head(tokens: list[str]) -> list[str]:
    """Reduce `class EXPORT Name { }`, which would parse as a variable, to `class Name { }`."""
    if CLASS_KEYS.isdisjoint(tokens):
        return tokens
    key = max(n for n, token in enumerate(tokens) if token in CLASS_KEYS)
    end = key + 1
    while end < len(tokens) and is_name(tokens[end]):
        end += 1
    words, following = tokens[key + 1 : end], token_at(tokens, end)
    is_forward = not following and "typedef" not in tokens and "extern" not in tokens
    if len(words) < 2 or not (following in ("{", "<", "::") or is_forward):
        return tokens
    if is_forward and tokens[key] != "class" and not is_attribute_macro(words[0]):
        return tokens
    name = min(reversed(words), key=lambda word: (is_attribute_macro(word), looks_like_macro(word)))
    return [*tokens[: key + 1], name, *tokens[end:]]
