"""How Doxygen names the page, the listing and the maps of a file.

A stem is a resource's name without its extension. Doxygen makes it by escaping the file's name:

    TensorUtils.hpp     _tensor_utils_8hpp.html             the page
                        _tensor_utils_8hpp_source.html      the listing
                        _tensor_utils_8hpp__incl.map        the forward map: what it includes
                        _tensor_utils_8hpp__dep__incl.map   the reverse map: what includes it

Under SHORT_NAMES a stem is a serial number such as `a00017`, which says nothing about the file.
"""

import re
from posixpath import basename

_FORWARD_SUFFIX = "__incl"
REVERSE_SUFFIX = "__dep__incl"

_LONGEST_STEM = 127
"""Doxygen cuts a longer stem and appends a hash."""
_ESCAPES = {
    "_": "_",
    **dict(zip("123456789", ":/<>*&|.!", strict=True)),
    **{f"0{code}": char for code, char in zip("0123456789", ", {}?^%()+", strict=True)},
    **{f"0{code}": char for code, char in zip("abcdefghijkl", "=$\\@][#\"~';`", strict=True)},
}
"""The character for each code that follows `_` in a stem. Any other letter stands for a capital."""
_ESCAPE = re.compile(r"(?:_x[0-9A-F]{2})+|_(0[0-9a-lA-C]|[_1-9a-z])")
_SHORT_NAME = re.compile(r"a(\d{5,9})")
_SOURCE_SUFFIX = re.compile(r"[-_]source$")
"""Up to Doxygen 1.5, a listing's stem ends in `-source`."""
_LISTING = re.compile(r"[-_]source(\.[\w.]+)?/?([#?].*)?$")
_FOLDER_PAGE = re.compile(r"(?:^|/)dir_[0-9a-f]{6,32}(?:[./#?]|$)")


def stem_of(name: str) -> str:
    """Return a resource's name without its extension."""
    stem, dot, extension = name.rpartition(".")
    return stem if dot and "/" not in extension else name


def extension_of(name: str) -> str:
    """Return a resource's extension with its dot, or "" if it has none."""
    return name.removeprefix(stem_of(name))


def page_stem_of(name: str) -> str:
    """Return the stem of a file's page, given the name of that page or of the file's listing."""
    return _SOURCE_SUFFIX.sub("", stem_of(name))


def is_listing(link: str) -> bool:
    return bool(_LISTING.search(link))


def is_folder_page(link: str) -> bool:
    return bool(_FOLDER_PAGE.search(link))


def listing_of(page: str) -> str:
    """Return the name that a file's listing would have, given the name of the file's page."""
    return f"{stem_of(page)}_source{extension_of(page)}"


def decode_stem(stem: str) -> str:
    """Return the file name that a stem encodes: `_tensor_utils_8hpp` is `TensorUtils.hpp`."""
    return _ESCAPE.sub(_unescape, basename(stem))


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    if code is None:  # The bytes of UTF-8, such as `_xC3_xA9`.
        return bytes.fromhex(escape[0].replace("_x", "")).decode(errors="replace")
    return _ESCAPES.get(code.lower(), code.upper())


def short_name_number(stem: str) -> int | None:
    """Return the number in a SHORT_NAMES stem such as `a00017`, or None for any other stem."""
    match = _SHORT_NAME.fullmatch(basename(stem))
    return int(match[1]) if match else None


def is_hashed(stem: str) -> bool:
    """Whether Doxygen has cut a stem for its length, and ended it with a hash."""
    base = basename(stem)
    return len(base) > _LONGEST_STEM and bool(re.fullmatch(r"[0-9a-f]{32}", base[-32:]))


def derived_map_name(page: str, *, reverse: bool) -> str | None:
    """Return the name of a file's forward or reverse map, given the name of the file's page.

    Return None if the name has to be read from the page: under CREATE_SUBDIRS and SHORT_NAMES,
    and for very long names.
    """
    stem = stem_of(page)
    derived = stem + (REVERSE_SUFFIX if reverse else _FORWARD_SUFFIX)
    if "/" in stem or short_name_number(stem) is not None or len(derived) > _LONGEST_STEM:
        return None
    return f"{derived}.map"


def likely_listings_of_class(page: str) -> list[str]:
    """Guess the names of the listings of a class's header, given the name of the class's page.

    For `lib::TextView` they are the listings of `TextView.h`, `text_view.hpp` and so on.
    """
    match = re.fullmatch(r"(?:class|struct)(?:.*_1_1)?(\w+)", stem_of(page))
    if match is None:
        return []
    class_stem = match[1]
    snake_case = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", decode_stem(class_stem)).lower()
    names = dict.fromkeys([class_stem, snake_case.replace("_", "__")])
    extension = extension_of(page)
    return [f"{name}_8{ending}_source{extension}" for name in names for ending in ("h", "hpp")]
