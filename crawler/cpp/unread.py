"""Collects the text of a file that may declare more than was read from it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from crawler.cpp.tokens import is_name
from crawler.model.names import Unparsed

ANY_NAME = ".*"


def any_member(line: int, scope: str, pattern: str = ANY_NAME) -> Unparsed:
    """A doubt about all of a namespace. For the global one, not about the namespaces in it."""
    return Unparsed(line, scope, (), pattern=pattern if scope else rf"(?!.*::){pattern}")


class UnreadText:
    """Each word is kept once for each scope and kind of doubt."""

    def __init__(self) -> None:
        self.parts: list[Unparsed] = []
        self.unsure_since: int | None = None
        """From this line on, the code may be in another namespace than it seems to be."""
        self._seen: set[tuple[object, ...]] = set()

    def add(self, line: int, scope: str, tokens: Iterable[str], **kind: bool) -> None:
        """Any name in `tokens` may be declared in `scope`. `kind` is a flag of `Unparsed`."""
        if not tokens:
            return
        scope, flags = "" if self.unsure_since else scope, [key for key in kind if kind[key]]
        keys = ((word, scope, *flags) for word in dict.fromkeys(tokens) if is_name(word))
        if new := [key for key in keys if key not in self._seen]:
            self._seen.update(new)
            self.parts.append(Unparsed(line, scope, tuple(key[0] for key in new), **kind))  # type: ignore[arg-type]

    def add_code(self, line: int, scope: str, tokens: Sequence[str]) -> None:
        """As `add`, but `using namespace`, `using enum` and `namespace a =` supply any name."""
        self.add(line, scope, tokens)
        if "namespace" in tokens or "using" in tokens:
            pairs = {*pairwise(tokens), *zip(tokens, tokens[2:], strict=False)}
            if pairs & {("using", "namespace"), ("using", "enum"), ("namespace", "=")}:
                self.add_any(line, scope)

    def add_any(self, line: int, scope: str) -> None:
        if (scope,) not in self._seen:
            self._seen.add((scope,))
            self.parts.append(any_member(line, scope))

    def doubt_scope(self, line: int) -> None:
        self.unsure_since = self.unsure_since or line
