"""Which namespace each part of a text stands in, as far as counting braces can tell."""

import re
from collections import defaultdict

MAX_DEPTH = 32
"""Scopes that nest deeper add nothing to a qualified name."""

_BRACE = re.compile(r"[{}]")
_NAMESPACE = re.compile(r"namespace(?<!\wnamespace)\b((?:(?!\bnamespace\b)[^;{}=])*+)\{")
_INLINE = re.compile(r"\binline\s+$")
_NAMESPACE_NAME = re.compile(r"\[\[.*?\]\]|\w++\s*\(.*?\)+|inline\s+\w+|(\w+)", re.DOTALL)


def text_by_namespace(code: str) -> dict[str, str]:
    """The code that stands in each namespace, such as `a::b`, and not in one within it.

    `code` has no comments or literals. Inline and unnamed namespaces are left out of the names.
    """
    heads, parts = _namespace_heads(code), defaultdict[str, list[str]](list)
    stack: list[tuple[str, ...]] = [()]
    start = 0
    for brace in _BRACE.finditer(code):
        outer = stack[-1]
        if brace[0] == "{":
            stack.append((outer + heads.get(brace.start(), ()))[:MAX_DEPTH])
        elif len(stack) > 1:
            stack.pop()
        if stack[-1] != outer:
            parts["::".join(outer)].append(code[start : brace.start()])
            start = brace.start()
    parts["::".join(stack[-1])].append(code[start:])
    return {namespace: " ".join(texts) for namespace, texts in parts.items()}


def _namespace_heads(code: str) -> dict[int, tuple[str, ...]]:
    """By the position of its brace, what `namespace a::b {` adds to a name."""
    heads = {}
    for found in _NAMESPACE.finditer(code):
        is_inline = _INLINE.search(code, max(found.start() - 80, 0), found.start())
        names = list(filter(None, _NAMESPACE_NAME.findall(found[1][:999])))
        if "::" not in found[1]:  # Of `namespace EXPORT geo`, one word is a macro.
            names = sorted(names, key=str.isupper)[:1]
        heads[found.end() - 1] = () if is_inline else tuple(names)
    return heads
