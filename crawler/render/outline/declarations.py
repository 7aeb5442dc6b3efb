"""A removed or changed declaration as one line, with its old and new text as details."""

from crawler.analysis.compare.declarations import Aspect, DeclarationBreak, Difference
from crawler.render.outline.parts import Entry, Line

# For each aspect: the words if both sides have it, if only the old one has, and if only the new.
_WORDS: dict[Aspect, tuple[str, str, str]] = {
    "kind": ("was {}, is now {}", "", ""),
    "template": ("{} became {}", "no longer {}", "now {}"),
    "type": ("type {} became {}", "lost the type {}", "has the type {}"),
    "parameters": ("takes {} in place of {}", "no longer takes {}", "also takes {}"),
    "optional": ("", "", "may also take {}"),
    "default": ("default {} became {}", "lost the default {}", ""),
    "base": ("", "no longer derives from {}", ""),
    "qualifier": ("", "no longer {}", "now {}"),
    "pure": ("", "", "new pure virtual function {}"),
}
_QUALIFIERS = {"= 0": "pure virtual", "= delete": "deleted", "class": "an enum class"}
_LONGEST_PART = 60


def declaration_entry(each: DeclarationBreak, alias_of: str | None, since: str | None) -> Entry:
    """`alias_of` is what users can write in place of a removed name."""
    said = [_worded(difference) for difference in each.differences]
    if each.overload:
        said.append(Line.of("the overload {}", _shortened(each.overload)))
    if alias_of:
        said.append(Line.of("write {}", alias_of))
    template = "{}: " + "; ".join(line.template for line in said) if said else "{}"
    line = Line.of(template, each.name, *(names for line in said for names in line.names))
    details = [Line.of("in {}", each.file), Line.of("was {}", each.old)]
    details += [Line.of("now {}", each.new)] if each.new else []
    return Entry(line, tuple(details), since=since, hint=each.hint)


def _worded(difference: Difference) -> Line:
    changed, lost, gained = _WORDS[difference.aspect]
    old, new = (
        _QUALIFIERS.get(part, part) if difference.aspect == "qualifier" else _shortened(part)
        for part in (difference.old, difference.new)
    )
    if not (old and new):
        return Line.of(lost, old) if old else Line.of(gained, new)
    return Line.of(changed, *((new, old) if difference.aspect == "parameters" else (old, new)))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_PART else f"{text[: _LONGEST_PART - 4].rstrip()} ..."
