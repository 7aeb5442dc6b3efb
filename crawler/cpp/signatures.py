"""The declarations that a header offers its users, members included, each as a `Signature`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.cpp.code_lines import CodeLine, code_lines
from crawler.cpp.directives import scan_directives
from crawler.cpp.heads import CLASS_KEYS, is_attribute_macro, without_attributes
from crawler.cpp.lexer import angles_end, group_end, is_name, tokens_of, words_of
from crawler.cpp.macros import with_scopes_expanded
from crawler.model.names import Signature, SignatureKind

# Reduces one statement to what its users depend on.
#
# Left out are export macros, attributes, the names of parameters, bodies and initialisers. Ways to
# write the same thing, such as `T const&` and `const T&`, give the same result.

_DEPRECATION = re.compile(r'(?i)deprecated\w*\s*\([^"()]*((?:"(?:[^"\\]|\\.)*"\s*)+)')
_SPECIFIERS = frozenset(
    """extern static inline constexpr virtual friend mutable thread_local typedef typename register
    struct class union enum""".split()  # noqa: SIM905
)
_NO_TYPE = _SPECIFIERS | {"const", "volatile"}
_TYPE_OPERATORS = ("decltype", "typeof", "__typeof__", "sizeof", "_Atomic")
_AFTER_A_NAME = (",", ")", "[", "=", "")
_IN_STD_AND_GLOBAL = re.compile(r"\w+_t|FILE|tm|va_list")


class Context(NamedTuple):
    """Where a statement stands."""

    prefix: str = ""
    """The namespaces and classes around it, as in `lib::View::`."""
    class_name: str = ""
    template_parameters: tuple[str, ...] = ()
    """The names of those of the classes around it."""


def deprecation_message(text: str) -> str | None:
    """That of `[[deprecated("why")]]`, or of a macro with a name like that."""
    found = _DEPRECATION.search(text)
    literals = re.findall(r'"((?:[^"\\]|\\.)*)"', found[1]) if found else []
    return "".join(literals).replace('\\"', '"').strip() or None


class SignatureReader:
    """Reads one line of `code_lines`. If that opens a block, `ending` is the line that ends it."""

    def __init__(self, text: str, context: Context, ending: str) -> None:
        self.keyword = ""
        """`namespace`, `class`, `struct`, `union` or `enum`, if it defines one."""
        self.inner: Context | None = None
        """The context of the statements in its block, unless users cannot name those."""
        self._context, self._ending = context, ending
        self._hint = deprecation_message(text)
        self._template = ""
        self._template_parameters = list(context.template_parameters)
        written = tokens_of(text)
        start = _after_leading_macros(written, context.class_name)
        self._written = written[start:]
        self._text = _from_token(text, written, start)

    def enumerators(self) -> Iterator[Signature]:
        for name in filter(is_name, tokens_of(self._text)[:1]):
            yield Signature(self._context.prefix + name, "enumerator", name, self._hint)

    def signatures(self) -> Iterator[Signature]:
        """Also sets `keyword` and `inner`."""
        tokens = self._after_templates(_with_operator_names(without_attributes(self._written)))
        tokens = self._without_macro_calls(tokens)
        while len(tokens) > 2 and _is_macro(tokens[0]) and tokens[1] in _NO_TYPE | {"namespace"}:
            tokens = tokens[1:]
        if len(tokens) < 2 or tokens[0] == "static_assert" or "template" in tokens[:2]:
            return
        if "namespace" in tokens[:2] or (tokens[0] == "extern" and tokens[-1] == "{"):
            yield from self._namespace(tokens)
        elif tokens[0] == "using":
            yield from self._alias(tokens)
        elif (position := _top_level(tokens, ("(", "{", "=", ";", ":"))) == len(tokens):
            return
        elif tokens[position] == "(" and tokens[position + 1] not in ("*", "&", "^"):
            yield from self._function(tokens, position)
        elif tokens[position] in ("{", ":") and _defines_type(tokens[:position]):
            yield from self._type(tokens, position)
        elif tokens[0] != "friend":
            yield from self._variables(tokens)

    def _after_templates(self, tokens: list[str]) -> list[str]:
        """The rest, or nothing for a specialisation. Parameters with a default are not counted."""
        while tokens[:2] == ["template", "<"]:
            end = angles_end(tokens, 1)
            if end == 3:
                return []
            required = []
            for parameter in _split(tokens[2 : end - 1]):
                own = parameter[: _top_level(parameter, ("=",))]
                has_name = len(own) > 1 and is_name(own[-1]) and own[-2] != "::"
                self._template_parameters += own[-1:] * has_name
                # `LIB_ENABLE_IF(...)` hides a parameter with a default.
                if own == parameter and own[-1:] != [")"]:
                    required.append(own[: len(own) - has_name])
            spelled = (self._spelled(each).replace("class", "typename") for each in required)
            self._template, tokens = f"template <{', '.join(spelled)}>", tokens[end:]
        return tokens

    def _without_macro_calls(self, tokens: list[str]) -> list[str]:
        """In `int MAX(int a)`, the name in capitals is that of the function."""
        kept: list[str] = []
        position = 0
        while position < len(tokens):
            end = _after_item(tokens, position)
            if _is_macro(tokens[position]) and tokens[end : end + 1] == ["("]:
                after = group_end(tokens, end)
                is_last = not any(
                    is_name(name) and not _is_macro(name) and following == "("
                    for name, following in zip(tokens[after:], tokens[after + 1 :], strict=False)
                )
                has_type = not _NO_TYPE.issuperset(kept) and "(" not in kept
                is_declared = is_last and has_type and not is_attribute_macro(tokens[position])
                if not (is_declared or tokens[position] == self._context.class_name):
                    position = after
                    continue
            kept += tokens[position:end]
            position = end
        return kept

    def _namespace(self, tokens: list[str]) -> Iterator[Signature]:
        if tokens[-1] != "{":
            return
        # Users leave out an inline namespace, whose name often holds the release's number.
        pairs = zip(["", *tokens], tokens, strict=False)
        names = [name for before, name in pairs if is_name(name) and before != "inline"]
        prefix = "".join(f"{name}::" for name in names if tokens[0] == "namespace")
        self.keyword, self.inner = "namespace", Context(self._context.prefix + prefix)
        if prefix:
            yield self._signature(prefix.removesuffix("::"), "namespace")

    def _alias(self, tokens: list[str]) -> Iterator[Signature]:
        if "=" in tokens:
            target = self._spelled_type(tokens[tokens.index("=") + 1 : -1])
            yield self._signature(tokens[1], "alias", type=target)
        elif tokens[1] != "enum":
            name = self._context.class_name if tokens[-2] in tokens[:-3] else tokens[-2]
            yield self._signature(name, "using")

    def _type(self, tokens: list[str], position: int) -> Iterator[Signature]:
        head = tokens[:position]
        if "<" in head or "::" in head:  # A specialisation, or a class that was declared before.
            return
        self.keyword = next(token for token in head if token in CLASS_KEYS)
        names = [token for token in head if is_name(token) and not is_attribute_macro(token)]
        if head[0] == "typedef":  # C's users know it by the name after its body.
            after = tokens_of(self._ending) or tokens[tokens.index("{") :]
            names += [name for name in after if is_name(name) and not is_attribute_macro(name)][:1]
        if not names:
            self.inner = self._context
            return
        parameters = tuple(self._template_parameters)
        self.inner = Context(f"{self._context.prefix}{names[-1]}::", names[-1], parameters)
        listed = _split(tokens[position + 1 : _top_level(tokens, ("{",))])
        if self.keyword == "enum":
            scoped = ("class",) * ("class" in head or "struct" in head)
            yield self._signature(names[-1], "enum", qualifiers=scoped)
            return
        bases = (
            self._spelled([token for token in base if token not in ("public", "virtual")])
            for base in listed
            if "public" in base or (self.keyword != "class" and "private" not in base)
        )
        final = ("final",) * ("final" in self._written)
        yield self._signature(names[-1], "class", bases=tuple(bases), qualifiers=final)

    def _function(self, tokens: list[str], position: int) -> Iterator[Signature]:
        *before, name = tokens[:position] or [""]
        if before[-1:] == ["~"]:
            name = before.pop() + name
        is_operator, is_friend = name.startswith("operator"), "friend" in before
        if "typedef" in before:
            yield self._signature(
                name, "alias", type=self._spelled_type(before + tokens[position:-1])
            )
        if not (is_operator or is_name(name.lstrip("~"))) or "typedef" in before:
            return
        is_constructor = name.lstrip("~") == self._context.class_name
        is_special = is_operator or is_constructor
        if before[-1:] == ["::"] or (is_friend and not is_operator) or not (before or is_special):
            return  # A definition of what is declared elsewhere, or the call of a macro.
        end = group_end(tokens, position)
        listed = [each for each in _split(tokens[position + 1 : end - 1]) if each != ["void"]]
        cuts = [_top_level(each, ("=",)) for each in listed]
        after = tokens[end:]
        after = after[: _top_level(after, ("{", ":", ";", "requires"))]
        own = after[: _top_level(after, ("->", "="))]
        result = before
        if "->" in after:
            result = after[after.index("->") + 1 : _top_level(after, ("=", "override"))]
        is_member = bool(self._context.class_name) and not is_friend
        qualifiers = {
            "virtual": "virtual" in before or "override" in after,
            "override": "override" in after,
            "static": "static" in before and is_member,
            **{word: word in self._written for word in ("explicit", "final")},
            **{word: word in own for word in ("const", "&", "&&")},
            **{f"= {word}": after[-2:] == ["=", word] for word in ("0", "delete")},
        }
        prefix = self._context.prefix
        yield self._signature(
            name,
            "function",
            # A friend is a member of the namespace.
            prefix if not is_friend else prefix.removesuffix(f"{self._context.class_name}::"),
            type=""
            if is_constructor or name.startswith("operator ")
            else self._spelled_type(result),
            parameters=tuple(
                self._spelled_type(each[:cut], by_value=True)
                for each, cut in zip(listed, cuts, strict=True)
            ),
            defaults=tuple(
                self._spelled(each[cut + 1 :])
                for each, cut in zip(listed, cuts, strict=True)
                if each[cut:]
            ),
            qualifiers=tuple(word for word, holds in qualifiers.items() if holds),
        )

    def _variables(self, tokens: list[str]) -> Iterator[Signature]:
        """`typedef` declares its names as a variable's are declared."""
        kind: SignatureKind = "alias" if "typedef" in tokens else "variable"
        is_static = "static" in tokens and bool(self._context.class_name)
        shared: list[str] | None = None
        for declarator in _split(tokens[:-1]):
            own = declarator[: _top_level(declarator, ("=", "{", ":"))]
            while len(own) > 2 and is_attribute_macro(own[-1]):
                own.pop()
            stop = _top_level(own, ("(", "["))
            position = stop - 1
            if own[stop : stop + 1] == ["("]:  # As in `void (*callback)(int)`.
                position = group_end(own, stop) - 2
            if not (0 <= position < len(own) and is_name(own[position])):
                return
            before = own[:position]
            if shared is None:
                if _NO_TYPE.issuperset(each for each in before if not is_attribute_macro(each)):
                    return  # A forward declaration.
                shared = before[: _top_level(before, ("*", "&", "("))]
            else:
                before = shared + before
            if before[-1] != "::":
                constant = ["const"] * ("constexpr" in before and "const" not in before)
                spelled = self._spelled_type(constant + before + own[position + 1 :])
                static = ("static",) * is_static
                yield self._signature(own[position], kind, type=spelled, qualifiers=static)

    def _signature(
        self, name: str, kind: SignatureKind, prefix: str | None = None, **parts: object
    ) -> Signature:
        qualified = (self._context.prefix if prefix is None else prefix) + name
        text = _without_body(self._text, self._written, is_function=kind == "function")
        return Signature(qualified, kind, text, self._hint, self._template, **parts)  # type: ignore[arg-type]

    def _spelled_type(self, tokens: Sequence[str], *, by_value: bool = False) -> str:
        """`by_value` is for a parameter: its name goes, and a `const` that binds it alone."""
        words = _without_macro_words(_without_names(tokens, may_end_in_one=by_value))
        words = [word for word in words if word not in _SPECIFIERS]
        pointer = _top_level(words, ("*", "&", "&&", "(", "["))
        if (constant := _top_level(words, ("const",))) < pointer:
            is_needless = by_value and pointer == len(words)
            words = ["const"] * (not is_needless) + words[:constant] + words[constant + 1 :]
        return self._spelled(words[:-1] if by_value and words[-1:] == ["const"] else words)

    def _spelled(self, tokens: Sequence[str]) -> str:
        """Without the scopes around it, and with the template's parameters by their numbers."""
        around, text = self._context.prefix.split("::"), ""
        words = [*tokens, "", ""]
        position = 0
        while word := words[position]:
            is_first = not text.endswith("::")
            is_c_name = word == "std" and _IN_STD_AND_GLOBAL.fullmatch(words[position + 2])
            if is_first and words[position + 1] == "::" and (word in around or is_c_name):
                position += 2
                continue
            if is_first and word in self._template_parameters:
                word = f"T{self._template_parameters.index(word) + 1}"
            needs_space = text[-1:] == "," or (word[0].isalpha() and re.search(r"[\w*&>)]$", text))
            text += " " * bool(needs_space) + word
            position += 1
        return text


def _is_macro(token: str) -> bool:
    return is_name(token) and ((len(token) > 1 and token.isupper()) or token.startswith("__"))


def _defines_type(head: Sequence[str]) -> bool:
    """`struct Point {` does, and `struct Point origin{` and `enum Mode mode : 2` do not."""
    plain = [token for token in head[: _top_level(head, ("<", "::"))] if not _is_macro(token)]
    return not CLASS_KEYS.isdisjoint(plain) and sum(map(is_name, plain)) <= 1


def _after_item(tokens: Sequence[str], position: int) -> int:
    """The position after a token, or after the brackets that it opens."""
    token = tokens[position]
    if token in ("(", "[", "{"):
        return group_end(tokens, position)
    if token in _TYPE_OPERATORS and tokens[position + 1 : position + 2] == ["("]:
        return group_end(tokens, position + 1)
    if (
        token == "<"
        and position
        and tokens[position - 1].isidentifier()
        and ">" in tokens[position:]
    ):
        return angles_end(tokens, position)
    return position + 1


def _top_level(tokens: Sequence[str], wanted: Sequence[str]) -> int:
    """The position of the first of `wanted` outside all brackets. If there is none, the length."""
    position = 0
    while position < len(tokens) and tokens[position] not in wanted:
        position = _after_item(tokens, position)
    return min(position, len(tokens))


def _split(tokens: list[str]) -> list[list[str]]:
    """At the commas outside all brackets."""
    parts = []
    while tokens:
        comma = _top_level(tokens, (",",))
        parts += [tokens[:comma]] * bool(comma)
        tokens = tokens[comma + 1 :]
    return parts


def _with_operator_names(tokens: list[str]) -> list[str]:
    """`operator+=` and `operator bool` as one token each."""
    start = _top_level(tokens, ("operator",))
    if start == len(tokens):
        return tokens
    end = tokens.index("(", start + 2) if "(" in tokens[start + 2 :] else len(tokens) - 1
    name = re.sub(r"(?<!\w) | (?!\w)", "", " ".join(tokens[start:end]))
    return [*tokens[:start], name, *tokens[end:]]


def _without_names(tokens: Sequence[str], *, may_end_in_one: bool) -> list[str]:
    """A type without the names of parameters, such as `code` in `function<void(int code)>`."""
    kept: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if is_name(token) and following in _AFTER_A_NAME and (following or may_end_in_one):
            before = next((word for word in reversed(kept) if word not in _NO_TYPE), "")
            is_after_type = before.isidentifier() and not is_attribute_macro(before)
            if is_after_type or before in ("*", "&", "&&", ">", "...", ")"):
                continue
        kept.append(token)
    return kept


def _without_macro_words(tokens: list[str]) -> list[str]:
    """`LIB_API int` is `int`, and `LIB_API HANDLE` is `HANDLE`."""
    macros, has_type, position = [], False, 0
    while position < len(tokens):
        token, neighbours = tokens[position], tokens[max(position - 1, 0) : position + 2]
        if _is_macro(token) and "::" not in neighbours and neighbours[-1] != "<":
            macros.append(position)
        else:
            has_type |= token.isidentifier() and token not in _NO_TYPE
        position = _after_item(tokens, position)
    if not has_type and (types := [n for n in macros if not is_attribute_macro(tokens[n])]):
        macros.remove(types[-1])
    return [token for position, token in enumerate(tokens) if position not in macros]


def _after_leading_macros(tokens: list[str], class_name: str) -> int:
    """Where a statement starts, after its attributes and the macros on the lines above it."""
    position = 0
    while position + 1 < len(tokens):
        token, following = tokens[position : position + 2]
        if (token, following) == ("[", "["):
            end = group_end(tokens, position)
        elif not _is_macro(token) or token == class_name:
            break
        elif following == "(":
            end = group_end(tokens, position + 1)
        elif is_attribute_macro(token) or following in (
            *_NO_TYPE,
            "template",
            "using",
            "namespace",
        ):
            end = position + 1
        elif _is_macro(following) and len(tokens) > position + 4 and tokens[position + 2] == "(":
            after = group_end(tokens, position + 2)
            if not "".join(tokens[after : after + 1]).isidentifier():
                break
            end = position + 1
        else:
            break
        if end >= len(tokens):
            break
        position = end
    return position


def _from_token(text: str, tokens: Sequence[str], count: int) -> str:
    """The text that follows its first `count` tokens."""
    offset = 0
    for token in tokens[:count]:
        offset = text.index(token, offset) + len(token)
    return text[offset:].lstrip()


def _without_body(text: str, tokens: list[str], *, is_function: bool) -> str:
    """A constructor's initialisers count as its body."""
    if not (is_function or tokens[-1] == "{"):
        return text
    closed = tokens.index(")") if is_function and ")" in tokens else 0
    depth, end = 0, len(tokens)
    for position, token in enumerate(tokens):
        if not depth and position > closed and token in ("{", ":")[: 1 + is_function]:
            end = position
            break
        depth += (token == "(") - (token == ")")
    return text[: len(text) - len(_from_token(text, tokens, end))].rstrip()


# The declarations that a header offers its users, members included, each as a `Signature`.
#
# This reads the statements of `code_lines` as text. It knows no types, and expands only the macros
# that open and close namespaces.

_ACCESS = re.compile(
    r"(?:\w++(?:\([^()]*+\))? )*?"  # Macros such as Q_OBJECT need no semicolon.
    r"(public|protected|private|signals|Q_SIGNALS)(?: (?:slots|Q_SLOTS))? ?:(?!:) ?"
)
_LONGEST_STATEMENT = 4000
_LONGEST_SCOPE = 500


@dataclass
class _Scope:
    """A namespace, a class or an enum, while its statements are read."""

    context: Context = field(default_factory=Context)
    is_private: bool = False
    """The statements that come next stand in a private section."""
    is_enum: bool = False


def read_interface(text: str, scopes: Mapping[str, str]) -> tuple[Signature, ...] | None:
    """None if its braces do not balance. `scopes` are the library's `scope_macros`."""
    used = {name: scopes[name] for name in words_of(text) & scopes.keys()}
    lines = code_lines(with_scopes_expanded(_without_dead_code(text), used))
    if lines and (lines[-1].block or lines[-1].opens):
        return None
    return tuple(dict.fromkeys(_signatures(lines)))


def _without_dead_code(text: str) -> str:
    lines = text.split("\n")
    for region in scan_directives(text).regions:
        if region.is_dead:
            lines[region.first - 1 : region.last] = [""] * (region.last - region.first + 1)
    return "\n".join(lines)


def _signatures(lines: list[CodeLine]) -> Iterator[Signature]:
    endings = {id(line.closes): line.text for line in lines if line.closes}
    # By the id of its block. A body, and a class that users cannot name, have none.
    open_scopes = {id(None): _Scope()}
    start = ""
    """Of a statement that a directive interrupts."""
    for line in lines:
        scope = open_scopes.get(id(line.block))
        if scope is None or line.text[0] == "#":
            continue
        text, start = f"{start} {line.text}".lstrip(), ""
        if label := _ACCESS.match(text):
            scope.is_private, text = label[1] == "private", text[label.end() :]
        if line.closes or not text or len(text) > _LONGEST_STATEMENT:
            continue
        if not (scope.is_enum or text.endswith((";", "{", "}"))):
            start = text
            continue
        statement = SignatureReader(text, scope.context, endings.get(id(line.opens), ""))
        found = list(statement.enumerators() if scope.is_enum else statement.signatures())
        # A user's class must override a pure virtual function even if that is private.
        yield from (each for each in found if not scope.is_private or "= 0" in each.qualifiers)
        inner = statement.inner
        if line.opens and inner and not scope.is_private and len(inner.prefix) < _LONGEST_SCOPE:
            is_private, is_enum = statement.keyword == "class", statement.keyword == "enum"
            open_scopes[id(line.opens)] = _Scope(inner, is_private, is_enum)
