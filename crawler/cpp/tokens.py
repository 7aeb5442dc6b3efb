"""Questions about lists of tokens: which are names, and where brackets close."""

from collections.abc import Sequence

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_KEYWORDS = """alignas alignof asm auto bool case catch char char8_t char16_t char32_t class concept
const consteval constexpr constinit decltype default delete do double else enum explicit export
extern false final float for friend if inline int long mutable namespace new noexcept nullptr
operator override private protected public register requires return short signed sizeof static
static_assert struct switch template this thread_local throw true try typedef typename union
unsigned using virtual void volatile wchar_t while"""
KEYWORDS = frozenset(_KEYWORDS.split())


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in KEYWORDS


def looks_like_macro(token: str) -> bool:
    """Whether a name is in capitals, begins as `YAML_x` does, or is reserved for compilers."""
    head = token.partition("_")[0]
    return token.isidentifier() and (not head or (len(head) > 1 and head.isupper()))


def names_in(tokens: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(is_name, tokens)))


def group_end(tokens: Sequence[str], start: int) -> int:
    """The position after the bracket that closes the one at `start`; past the end if none does."""
    opener, closer, depth = tokens[start], _CLOSERS[tokens[start]], 0
    for position in range(start, len(tokens)):
        depth += (tokens[position] == opener) - (tokens[position] == closer)
        if not depth:
            return position + 1
    return len(tokens) + 1


def angles_end(tokens: Sequence[str], start: int) -> int:
    """The position after the `>` that closes the `<` at `start`.

    `N < 3` cannot be told from `array<3>` without knowing the names. If the brackets do not
    balance, the `>` that leaves the fewest open is taken.
    """
    depth, position, nearest = 0, start, (len(tokens), len(tokens))
    while position < len(tokens):
        token = tokens[position]
        if token in _CLOSERS:
            position = group_end(tokens, position)
            continue
        position += 1
        if token == "<" and (not depth or tokens[position - 2].isidentifier()):
            depth += 1
        elif token == ">":
            depth -= 1
            if not depth:
                return position
            nearest = min(nearest, (depth, position))
    return nearest[1]
