"""Reads the declarations that a header offers its users, members included, as `Signature`s.

A signature holds what users depend on, so that two releases can be compared by it. Left out are
export macros, attributes, the names of parameters, bodies, initialisers and private members. Two
ways to write the same thing, such as `T const&` and `const T&`, give the same signature.

The statements are read as text. No types are known, so a type that is spelled through a new alias
counts as another type. Only the macros that open and close namespaces are expanded.

`read_interface` walks a header's `code_lines` and tracks their scopes. `_SignatureReader` reads one
statement. The functions after it work on lists of tokens.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from crawler.cpp.code_lines import CodeLine, code_lines
from crawler.cpp.directives import scan_directives
from crawler.cpp.heads import CLASS_KEYS, is_attribute_macro, without_attributes
from crawler.cpp.lexer import angles_end, group_end, is_name, token_at, tokens_of, words_of
from crawler.cpp.macros import with_scopes_expanded
from crawler.model.names import Signature, SignatureKind

_MAX_STATEMENT_LENGTH = 4000
_MAX_SCOPE_LENGTH = 500

_ACCESS_LABEL = re.compile(
    r"(?:\w++(?:\([^()]*+\))? )*?"  # Macros such as Q_OBJECT need no semicolon.
    r"(public|protected|private|signals|Q_SIGNALS)(?: (?:slots|Q_SLOTS))? ?:(?!:) ?"
)
_DEPRECATION = re.compile(r'(?i)deprecated\w*\s*\([^"()]*((?:"(?:[^"\\]|\\.)*"\s*)+)')
_STRING_CONTENT = re.compile(r'"((?:[^"\\]|\\.)*)"')
_IN_STD_AND_GLOBAL = re.compile(r"\w+_t|FILE|tm|va_list")
"""C's types, which are the same with and without `std::`."""

_SPECIFIERS = frozenset(
    """extern static inline constexpr virtual friend mutable thread_local typedef typename register
    struct class union enum""".split()  # noqa: SIM905
)
"""Keywords that are left out when a type is spelled."""
_MODIFIERS = _SPECIFIERS | {"const", "volatile"}
"""Keywords that may stand beside a type, but name none."""
_DECLARATION_STARTS = _MODIFIERS | {"template", "using", "namespace"}
_TYPE_OPERATORS = ("decltype", "typeof", "__typeof__", "sizeof", "_Atomic")
_AFTER_PARAMETER_NAME = (",", ")", "[", "=")


class _Context(NamedTuple):
    """The namespaces and classes around a statement."""

    prefix: str = ""
    """Their qualified name, as in `lib::View::`."""
    class_name: str = ""
    """The name of the innermost class. Empty at namespace scope."""
    template_parameters: tuple[str, ...] = ()
    """The names of the template parameters of the enclosing classes."""


@dataclass
class _Scope:
    """A namespace, a class or an enum, while its statements are read."""

    context: _Context = field(default_factory=_Context)
    is_private: bool = False
    """The statements that come next stand in a private section."""
    is_enum: bool = False


def read_interface(text: str, scopes: Mapping[str, str]) -> tuple[Signature, ...] | None:
    """Return the signatures of a header, or None if it leaves a brace open.

    `scopes` are the library's `scope_macros`.
    """
    used_scopes = {name: scopes[name] for name in words_of(text) & scopes.keys()}
    lines = code_lines(with_scopes_expanded(_without_dead_code(text), used_scopes))
    if lines and (lines[-1].block or lines[-1].opens):
        return None
    return tuple(dict.fromkeys(_signatures_in(lines)))


def deprecation_message(text: str) -> str | None:
    """Return the message of `[[deprecated("why")]]`, or of a macro so named, in a statement."""
    match = _DEPRECATION.search(text)
    if match is None:
        return None
    message = "".join(_STRING_CONTENT.findall(match[1]))
    return message.replace('\\"', '"').strip() or None


def _without_dead_code(text: str) -> str:
    """Empty the lines under `#if 0` and its like."""
    lines = text.split("\n")
    for region in scan_directives(text).regions:
        if region.is_dead:
            lines[region.first - 1 : region.last] = [""] * (region.last - region.first + 1)
    return "\n".join(lines)


def _signatures_in(lines: list[CodeLine]) -> Iterator[Signature]:
    # Blocks are keyed by identity, since two of them may be equal. File scope is the block None.
    closing_texts = {id(line.closes): line.text for line in lines if line.closes}
    # A function's body, and a class that users cannot name, get no scope and so are skipped.
    scopes = {id(None): _Scope()}
    unfinished = ""  # The start of a statement that a directive interrupts.
    for line in lines:
        scope = scopes.get(id(line.block))
        if scope is None or line.text.startswith("#"):
            continue
        text = f"{unfinished} {line.text}".lstrip()
        unfinished = ""
        if label := _ACCESS_LABEL.match(text):
            scope.is_private = label[1] == "private"
            text = text[label.end() :]
        if line.closes or not text or len(text) > _MAX_STATEMENT_LENGTH:
            continue
        if not (scope.is_enum or text.endswith((";", "{", "}"))):
            unfinished = text
            continue
        reader = _SignatureReader(text, scope.context, closing_texts.get(id(line.opens), ""))
        signatures = reader.read_enumerator() if scope.is_enum else reader.read_statement()
        for signature in signatures:
            # A user's class must override a pure virtual function even if that is private.
            if not scope.is_private or "= 0" in signature.qualifiers:
                yield signature
        inner = reader.inner_context
        if line.opens and inner and not scope.is_private and len(inner.prefix) < _MAX_SCOPE_LENGTH:
            scopes[id(line.opens)] = _Scope(
                inner, is_private=reader.keyword == "class", is_enum=reader.keyword == "enum"
            )


class _SignatureReader:
    """Reads the text of one `CodeLine`.

    If the line opens a block, `closing_text` is the line that closes it, such as `} Point;`.
    """

    def __init__(self, text: str, context: _Context, closing_text: str) -> None:
        self.keyword = ""
        """`namespace`, `class`, `struct`, `union` or `enum`, if the statement defines one."""
        self.inner_context: _Context | None = None
        """The context inside the statement's block. None if users cannot name what is there."""
        self._context = context
        self._closing_text = closing_text
        self._deprecation = deprecation_message(text)
        self._template = ""
        self._template_parameters = list(context.template_parameters)
        tokens = tokens_of(text)
        start = _after_leading_macros(tokens, context.class_name)
        self._written_tokens = tokens[start:]
        """The tokens as the header has them, with keywords such as `explicit` and `final`."""
        self._text = _text_after_tokens(text, tokens, start)

    def read_enumerator(self) -> Iterator[Signature]:
        name = token_at(tokens_of(self._text), 0)
        if is_name(name):
            yield Signature(self._context.prefix + name, "enumerator", name, self._deprecation)

    def read_statement(self) -> Iterator[Signature]:
        """Yield what the statement declares, and set `keyword` and `inner_context`."""
        tokens = _with_operator_name_joined(without_attributes(self._written_tokens))
        tokens = self._read_template_heads(tokens)
        tokens = self._without_macro_calls(tokens)
        if len(tokens) > 2 and _is_macro(tokens[0]) and tokens[1] in (*_MODIFIERS, "namespace"):
            tokens = tokens[1:]
        if len(tokens) < 2 or tokens[0] == "static_assert" or "template" in tokens[:2]:
            return
        if "namespace" in tokens[:2] or (tokens[0] == "extern" and tokens[-1] == "{"):
            yield from self._read_namespace(tokens)
            return
        if tokens[0] == "using":
            yield from self._read_using(tokens)
            return
        head_end = _find_top_level(tokens, ("(", "{", "=", ";", ":"))
        if head_end == len(tokens):
            return
        if tokens[head_end] == "(" and tokens[head_end + 1] not in ("*", "&", "^"):
            yield from self._read_function(tokens, head_end)
        elif tokens[head_end] in ("{", ":") and _defines_type(tokens[:head_end]):
            yield from self._read_type(tokens, head_end)
        elif tokens[0] != "friend":
            yield from self._read_variables(tokens)

    def _read_template_heads(self, tokens: list[str]) -> list[str]:
        """Record each leading `template <...>`, and return the tokens that follow.

        An explicit specialisation gives no tokens. Parameters with a default are left out of the
        recorded head, as users need not give them.
        """
        while tokens[:2] == ["template", "<"]:
            end = angles_end(tokens, 1)
            if end == 3:  # `template <>`
                return []
            required = []
            for parameter in _split_at_commas(tokens[2 : end - 1]):
                declared = _before(parameter, ("=",))
                # A macro's call, such as `LIB_ENABLE_IF(...)`, hides a parameter with a default.
                has_default = declared != parameter or declared[-1] == ")"
                if len(declared) > 1 and is_name(declared[-1]) and declared[-2] != "::":
                    self._template_parameters.append(declared.pop())
                if not has_default:
                    required.append(declared)
            spelled = (re.sub(r"\bclass\b", "typename", self._spell(kind)) for kind in required)
            self._template = f"template <{', '.join(spelled)}>"
            tokens = tokens[end:]
        return tokens

    def _without_macro_calls(self, tokens: list[str]) -> list[str]:
        """Drop each `MACRO(...)` outside brackets, unless it is the function being declared."""
        kept: list[str] = []
        position = 0
        while position < len(tokens):
            token, end = tokens[position], _after_item(tokens, position)
            if _is_macro(token) and token_at(tokens, end) == "(":
                call_end = group_end(tokens, end)
                is_constructor = token == self._context.class_name
                if not (is_constructor or _is_function_name(token, kept, tokens[call_end:])):
                    position = call_end
                    continue
            kept += tokens[position:end]
            position = end
        return kept

    def _read_namespace(self, tokens: list[str]) -> Iterator[Signature]:
        """Read the head of a namespace or of `extern "C" {`."""
        if tokens[-1] != "{":
            return
        names = []
        if tokens[0] == "namespace":
            # Users leave out an inline namespace, whose name often holds the release's number.
            pairs = pairwise(tokens)
            names = [name for previous, name in pairs if is_name(name) and previous != "inline"]
        self.keyword = "namespace"
        self.inner_context = _Context(self._context.prefix + "".join(f"{name}::" for name in names))
        if names:
            yield self._signature("::".join(names), "namespace")

    def _read_using(self, tokens: list[str]) -> Iterator[Signature]:
        """Read `using Name = Type;` or `using Base::name;`."""
        if "=" in tokens:
            target = self._spell_type(tokens[tokens.index("=") + 1 : -1])
            yield self._signature(tokens[1], "alias", type=target)
        elif tokens[1] != "enum":
            name = tokens[-2]
            if name in tokens[:-3]:  # `using Base::Base;` declares the class's own constructors.
                name = self._context.class_name
            yield self._signature(name, "using")

    def _read_type(self, tokens: list[str], head_end: int) -> Iterator[Signature]:
        """Read the head of a class, a union or an enum. Its `:` or `{` is at `head_end`."""
        head = tokens[:head_end]
        if "<" in head or "::" in head:  # A specialisation, or a class that was declared before.
            return
        self.keyword = next(token for token in head if token in CLASS_KEYS)
        names = _names_without_attributes(head)
        name = names[-1] if names else None
        if head[0] == "typedef":  # C's users know the type by the name after its body.
            after_body = tokens_of(self._closing_text) or tokens[tokens.index("{") :]
            if typedef_names := _names_without_attributes(after_body):
                name = typedef_names[0]
        if name is None:  # The members of an unnamed type belong to the scope around it.
            self.inner_context = self._context
            return
        prefix = f"{self._context.prefix}{name}::"
        self.inner_context = _Context(prefix, name, tuple(self._template_parameters))
        if self.keyword == "enum":
            is_scoped = "class" in head or "struct" in head
            yield self._signature(name, "enum", qualifiers=("class",) if is_scoped else ())
            return
        bases = self._public_bases(tokens[head_end + 1 : _find_top_level(tokens, ("{",))])
        qualifiers = ("final",) if "final" in self._written_tokens else ()
        yield self._signature(name, "class", bases=bases, qualifiers=qualifiers)

    def _public_bases(self, base_clause: list[str]) -> tuple[str, ...]:
        bases = []
        for base in _split_at_commas(base_clause):
            is_restricted = "private" in base or "protected" in base
            if "public" in base or (self.keyword != "class" and not is_restricted):
                name = [token for token in base if token not in ("public", "virtual")]
                bases.append(self._spell(name))
        return tuple(bases)

    def _read_function(self, tokens: list[str], opening: int) -> Iterator[Signature]:
        """Read a function, or the typedef of one. Its parameter list opens at `opening`."""
        if opening == 0:
            return
        *leading, name = tokens[:opening]
        if token_at(leading, -1) == "~":
            name = leading.pop() + name
        if "typedef" in leading:
            function_type = self._spell_type(leading + tokens[opening:-1])
            yield self._signature(name, "alias", type=function_type)
            return
        is_operator = name.startswith("operator")
        is_constructor_or_destructor = name.lstrip("~") == self._context.class_name
        is_friend = "friend" in leading
        if not (is_operator or is_name(name.lstrip("~"))):
            return
        if token_at(leading, -1) == "::" or (is_friend and not is_operator):
            return  # It is declared elsewhere.
        if not (leading or is_operator or is_constructor_or_destructor):
            return  # Without a result type, it is the call of a macro.

        end = group_end(tokens, opening)
        parameters, defaults = self._read_parameters(tokens[opening + 1 : end - 1])
        trailing = _before(tokens[end:], ("{", ":", ";", "requires"))
        if is_constructor_or_destructor or name.startswith("operator "):
            result_type = ""
        elif "->" in trailing:
            result_end = _find_top_level(trailing, ("=", "override"))
            result_type = self._spell_type(trailing[trailing.index("->") + 1 : result_end])
        else:
            result_type = self._spell_type(leading)
        prefix = self._context.prefix
        if is_friend:  # A friend is a member of the namespace.
            prefix = prefix.removesuffix(f"{self._context.class_name}::")
        yield self._signature(
            name,
            "function",
            prefix,
            type=result_type,
            parameters=parameters,
            defaults=defaults,
            qualifiers=self._function_qualifiers(leading, trailing),
        )

    def _read_parameters(self, tokens: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the types in a parameter list, and its default arguments."""
        types, defaults = [], []
        for parameter in _split_at_commas(tokens):
            if parameter == ["void"]:
                continue
            equals = _find_top_level(parameter, ("=",))
            types.append(self._spell_type(parameter[:equals], is_parameter=True))
            if equals < len(parameter):
                defaults.append(self._spell(parameter[equals + 1 :]))
        return tuple(types), tuple(defaults)

    def _function_qualifiers(self, leading: list[str], trailing: list[str]) -> tuple[str, ...]:
        """Return the qualifiers in the tokens before a function's name and after its parameters."""
        is_member = bool(self._context.class_name) and "friend" not in leading
        object_qualifiers = _before(trailing, ("->", "="))
        applies = {
            "virtual": "virtual" in leading or "override" in trailing,
            "override": "override" in trailing,
            "static": "static" in leading and is_member,
            "explicit": "explicit" in self._written_tokens,
            "final": "final" in self._written_tokens,
            "const": "const" in object_qualifiers,
            "&": "&" in object_qualifiers,
            "&&": "&&" in object_qualifiers,
            "= 0": trailing[-2:] == ["=", "0"],
            "= delete": trailing[-2:] == ["=", "delete"],
        }
        return tuple(qualifier for qualifier in applies if applies[qualifier])

    def _read_variables(self, tokens: list[str]) -> Iterator[Signature]:
        """Read each name in `int a, *b;`, or in a `typedef`, which has the same syntax."""
        kind: SignatureKind = "alias" if "typedef" in tokens else "variable"
        is_static_member = "static" in tokens and bool(self._context.class_name)
        qualifiers = ("static",) if is_static_member else ()
        base_type: list[str] | None = None  # Written once, ahead of the first name.
        for item in _split_at_commas(tokens[:-1]):
            declarator = _before(item, ("=", "{", ":"))
            while len(declarator) > 2 and is_attribute_macro(declarator[-1]):
                declarator.pop()
            position = _name_position(declarator)
            if position is None:
                return
            leading = declarator[:position]
            if base_type is None:
                if all(token in _MODIFIERS or is_attribute_macro(token) for token in leading):
                    return  # A forward declaration.
                base_type = _before(leading, ("*", "&", "("))
            else:
                leading = base_type + leading
            if leading[-1] == "::":  # The definition of what is declared elsewhere.
                continue
            if "constexpr" in leading and "const" not in leading:
                leading = ["const", *leading]
            spelled = self._spell_type(leading + declarator[position + 1 :])
            yield self._signature(declarator[position], kind, type=spelled, qualifiers=qualifiers)

    def _signature(
        self, name: str, kind: SignatureKind, prefix: str | None = None, **fields: object
    ) -> Signature:
        """Return a signature of this statement. `prefix` replaces that of the statement's scope."""
        if prefix is None:
            prefix = self._context.prefix
        text = _without_body(self._text, self._written_tokens, is_function=kind == "function")
        return Signature(prefix + name, kind, text, self._deprecation, self._template, **fields)  # type: ignore[arg-type]

    def _spell_type(self, tokens: Sequence[str], *, is_parameter: bool = False) -> str:
        """Return the normal spelling of a type: `const` first, and no macros or specifiers.

        A parameter also loses its name and its top-level `const`, which callers cannot notice.
        """
        words = _without_parameter_names(tokens, may_end_in_name=is_parameter)
        words = [word for word in _without_macro_words(words) if word not in _SPECIFIERS]
        pointer_position = _find_top_level(words, ("*", "&", "&&", "(", "["))
        const_position = _find_top_level(words, ("const",))
        if const_position < pointer_position:
            is_passed_by_value = is_parameter and pointer_position == len(words)
            del words[const_position]
            if not is_passed_by_value:
                words.insert(0, "const")
        if is_parameter and token_at(words, -1) == "const":  # As in `char *const`.
            words.pop()
        return self._spell(words)

    def _spell(self, tokens: Sequence[str]) -> str:
        """Join tokens with normal spacing, and without qualifiers that name an enclosing scope.

        Template parameters are spelled by number, as `T1`, so that renaming one changes nothing.
        """
        enclosing = self._context.prefix.split("::")
        text = ""
        position = 0
        while word := token_at(tokens, position):
            starts_name = not text.endswith("::")
            if starts_name and token_at(tokens, position + 1) == "::":
                member = token_at(tokens, position + 2)
                if word in enclosing or (word == "std" and _IN_STD_AND_GLOBAL.fullmatch(member)):
                    position += 2
                    continue
            if starts_name and word in self._template_parameters:
                word = f"T{self._template_parameters.index(word) + 1}"
            if text.endswith(",") or (word[0].isalpha() and re.search(r"[\w*&>)]$", text)):
                text += " "
            text += word
            position += 1
        return text


def _is_macro(token: str) -> bool:
    """Whether a name is all in capitals, or is reserved for compilers."""
    return is_name(token) and ((len(token) > 1 and token.isupper()) or token.startswith("__"))


def _is_function_name(name: str, leading: list[str], trailing: list[str]) -> bool:
    """Whether a name in capitals is that of a function, as in `int MAX(int a)`, and no macro.

    `leading` are the tokens before the name, and `trailing` those after its parentheses.
    """
    has_result_type = not _MODIFIERS.issuperset(leading) and "(" not in leading
    if not has_result_type or is_attribute_macro(name):
        return False
    return not any(
        is_name(token) and not _is_macro(token) and following == "("
        for token, following in pairwise(trailing)
    )


def _defines_type(head: list[str]) -> bool:
    """Whether the tokens ahead of a `{` or `:` begin the definition of a type.

    `struct Point {` does. `struct Point origin{` and `enum Mode mode : 2` do not.
    """
    plain = [token for token in _before(head, ("<", "::")) if not _is_macro(token)]
    return not CLASS_KEYS.isdisjoint(plain) and sum(map(is_name, plain)) <= 1


def _names_without_attributes(tokens: list[str]) -> list[str]:
    return [token for token in tokens if is_name(token) and not is_attribute_macro(token)]


def _name_position(declarator: list[str]) -> int | None:
    """Return the position of the name that a variable's declarator declares, if it has one."""
    bracket = _find_top_level(declarator, ("(", "["))
    if token_at(declarator, bracket) == "(":  # As in `void (*callback)(int)`.
        position = group_end(declarator, bracket) - 2
    else:
        position = bracket - 1
    if position >= 0 and is_name(token_at(declarator, position)):
        return position
    return None


def _after_item(tokens: Sequence[str], position: int) -> int:
    """Return the position after a token, or after the brackets that it opens."""
    token = tokens[position]
    if token in ("(", "[", "{"):
        return group_end(tokens, position)
    if token in _TYPE_OPERATORS and token_at(tokens, position + 1) == "(":
        return group_end(tokens, position + 1)
    follows_name = token == "<" and position > 0 and tokens[position - 1].isidentifier()
    if follows_name and ">" in tokens[position:]:
        return angles_end(tokens, position)
    return position + 1


def _find_top_level(tokens: Sequence[str], wanted: Sequence[str]) -> int:
    """Return the position of the first `wanted` token outside brackets, or else `len(tokens)`."""
    position = 0
    while position < len(tokens) and tokens[position] not in wanted:
        position = _after_item(tokens, position)
    return min(position, len(tokens))


def _before(tokens: list[str], stops: Sequence[str]) -> list[str]:
    """Return a new list of the tokens ahead of the first of `stops` that is outside brackets."""
    return tokens[: _find_top_level(tokens, stops)]


def _split_at_commas(tokens: list[str]) -> list[list[str]]:
    """Split tokens at the commas outside brackets. Empty parts are dropped."""
    parts = []
    while tokens:
        part = _before(tokens, (",",))
        if part:
            parts.append(part)
        tokens = tokens[len(part) + 1 :]
    return parts


def _with_operator_name_joined(tokens: list[str]) -> list[str]:
    """Make one token of a name such as `operator+=` or `operator bool`."""
    start = _find_top_level(tokens, ("operator",))
    if start == len(tokens):
        return tokens
    # The search skips a token, since the first `(` of `operator()` is part of the name.
    end = tokens.index("(", start + 2) if "(" in tokens[start + 2 :] else len(tokens) - 1
    name = re.sub(r"(?<!\w) | (?!\w)", "", " ".join(tokens[start:end]))
    return [*tokens[:start], name, *tokens[end:]]


def _without_parameter_names(tokens: Sequence[str], *, may_end_in_name: bool) -> list[str]:
    """Drop the names of parameters from a type, such as `code` in `function<void(int code)>`.

    With `may_end_in_name`, the tokens are themselves a parameter, such as `int code`.
    """
    kept: list[str] = []
    for token, following in pairwise([*tokens, ""]):
        ends_parameter = following in _AFTER_PARAMETER_NAME or (may_end_in_name and not following)
        if ends_parameter and is_name(token):
            previous = next((word for word in reversed(kept) if word not in _MODIFIERS), "")
            follows_type_name = previous.isidentifier() and not is_attribute_macro(previous)
            if follows_type_name or previous in ("*", "&", "&&", ">", "...", ")"):
                continue
        kept.append(token)
    return kept


def _without_macro_words(tokens: list[str]) -> list[str]:
    """Drop the macros from a type, but keep one that is itself the type.

    `LIB_API int` gives `int`, and `LIB_API HANDLE` gives `HANDLE`.
    """
    macro_positions = []
    has_type = False
    position = 0
    while position < len(tokens):
        token = tokens[position]
        previous = tokens[position - 1] if position else ""
        following = token_at(tokens, position + 1)
        if _is_macro(token) and previous != "::" and following not in ("::", "<"):
            macro_positions.append(position)
        elif token.isidentifier() and token not in _MODIFIERS:
            has_type = True
        position = _after_item(tokens, position)
    if not has_type:
        candidates = [n for n in macro_positions if not is_attribute_macro(tokens[n])]
        if candidates:
            macro_positions.remove(candidates[-1])
    return [token for n, token in enumerate(tokens) if n not in macro_positions]


def _after_leading_macros(tokens: list[str], class_name: str) -> int:
    """Return where a statement starts, after its attributes and the macros on the lines above."""
    position = 0
    while position + 1 < len(tokens):
        end = _leading_macro_end(tokens, position, class_name)
        if end is None or end >= len(tokens):
            break
        position = end
    return position


def _leading_macro_end(tokens: list[str], position: int, class_name: str) -> int | None:
    """Return the position after the attribute or macro at `position`.

    Return None if there is none, or if the name in capitals may be a type or a constructor.
    """
    token, following = tokens[position], tokens[position + 1]
    if token == "[" and following == "[":
        return group_end(tokens, position)
    if not _is_macro(token) or token == class_name:
        return None
    if following == "(":
        return group_end(tokens, position + 1)
    if is_attribute_macro(token) or following in _DECLARATION_STARTS:
        return position + 1
    if _is_macro(following) and len(tokens) > position + 4 and tokens[position + 2] == "(":
        # `Q_OBJECT Q_PROPERTY(...) void f();` begins with two macros, and `BOOL MAX(...);` none.
        after_call = token_at(tokens, group_end(tokens, position + 2))
        if after_call.isidentifier():
            return position + 1
    return None


def _text_after_tokens(text: str, tokens: Sequence[str], count: int) -> str:
    """Return what follows the first `count` of a text's `tokens`."""
    offset = 0
    for token in tokens[:count]:
        offset = text.index(token, offset) + len(token)
    return text[offset:].lstrip()


def _without_body(text: str, tokens: list[str], *, is_function: bool) -> str:
    """Return a statement's text up to its body. A constructor's initialisers count as body."""
    if not (is_function or tokens[-1] == "{"):
        return text
    body_starts = ("{", ":") if is_function else ("{",)
    first_closing = tokens.index(")") if is_function and ")" in tokens else 0
    depth, end = 0, len(tokens)
    for position, token in enumerate(tokens):
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        elif not depth and position > first_closing and token in body_starts:
            end = position
            break
    body = _text_after_tokens(text, tokens, end)
    return text.removesuffix(body).rstrip()
