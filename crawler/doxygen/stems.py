"""How Doxygen names the pages and maps of a file."""

import re

FORWARD_SUFFIX = "__incl"
REVERSE_SUFFIX = "__dep__incl"

_ESCAPES = {
    "_": "_",
    **dict(zip("123456789", ":/<>*&|.!", strict=True)),
    **{f"0{code}": char for code, char in zip("0123456789", ", {}?^%()+", strict=True)},
    **{f"0{code}": char for code, char in zip("abcdefghijkl", "=$\\@][#\"~';`", strict=True)},
}
_ESCAPE = re.compile(r"(?:_x[0-9A-F]{2})+|_(0[0-9a-lA-C]|[_1-9a-z])")
_SHORT_NAME = re.compile(r"a(\d{5,9})")
_SOURCE_SUFFIX = re.compile(r"[-_]source$")
_LISTING = re.compile(r"[-_]source(\.[\w.]+)?/?([#?].*)?$")
_FOLDER_PAGE = re.compile(r"(?:^|/)dir_[0-9a-f]{6,32}(?:[./#?]|$)")
_LONGEST_STEM = 127
"""Doxygen cuts a longer stem and appends a hash."""


def stem_of(name: str) -> str:
    """A resource's name without its extension."""
    stem, dot, extension = name.rpartition(".")
    return stem if dot and "/" not in extension else name


def page_stem_of(name: str) -> str:
    """The stem of a file's page, given the name of that page or of its source listing."""
    return _SOURCE_SUFFIX.sub("", stem_of(name))


def is_listing(link: str) -> bool:
    return bool(_LISTING.search(link))


def is_folder_page(link: str) -> bool:
    return bool(_FOLDER_PAGE.search(link))


def listing_of(page: str) -> str:
    """The name that a file's listing has, if there is one."""
    stem = stem_of(page)
    return f"{stem}_source{page.removeprefix(stem)}"


def decode_stem(stem: str) -> str:
    """The file name behind a stem: `_tensor_utils_8hpp` is `TensorUtils.hpp`."""
    return _ESCAPE.sub(_unescape, stem.rpartition("/")[2])


def _unescape(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return bytes.fromhex(escape[0].replace("_x", "")).decode(errors="replace")
    return _ESCAPES.get(escape[1].lower(), escape[1].upper())


def short_name_number(stem: str) -> int | None:
    """The number in a SHORT_NAMES stem such as `a00017`."""
    match = _SHORT_NAME.fullmatch(stem.rpartition("/")[2])
    return int(match[1]) if match else None


def is_hashed(stem: str) -> bool:
    base = stem.rpartition("/")[2]
    return len(base) > _LONGEST_STEM and bool(re.fullmatch(r"[0-9a-f]{32}", base[-32:]))


def derived_map_name(page: str, *, reverse: bool) -> str | None:
    """The name of a page's map, or None where only the page can tell.

    That is so under CREATE_SUBDIRS and SHORT_NAMES, and for very long names.
    """
    stem = stem_of(page)
    derived = stem + (REVERSE_SUFFIX if reverse else FORWARD_SUFFIX)
    if "/" in stem or short_name_number(stem) is not None or len(derived) > _LONGEST_STEM:
        return None
    return f"{derived}.map"


def likely_listings_of_class(page: str) -> list[str]:
    """For the page of `lib::TextView`, the listings of `TextView.h`, `text_view.hpp` and so on."""
    stem = stem_of(page)
    named = re.fullmatch(r"(?:class|struct)(?:.*_1_1)?(\w+)", stem)
    if named is None:
        return []
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", decode_stem(named[1])).lower()
    names = dict.fromkeys([named[1], words.replace("_", "__")])
    extension = page.removeprefix(stem)
    return [f"{name}_8{ending}_source{extension}" for name in names for ending in ("h", "hpp")]
