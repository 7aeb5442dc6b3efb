"""Flags that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields

from crawler.model.options import PAGE_MODES, Options
from crawler.model.site import DEFAULT_BASE_URL

_NETWORK = (
    ("concurrency", int, "N", "requests in flight"),
    ("rate", float, "N", "requests a second (default: no cap, unless robots.txt sets one)"),
    ("timeout", float, "S", "deadline for one whole attempt"),
    ("retries", int, "N", "further attempts after a passing fault"),
    ("retry_wait", float, "S", "first wait between attempts; it doubles each time"),
    ("ca_bundle", str, "FILE", "trust the certificates in this PEM file"),
)
_LIMITS = (
    ("max_wait", float, "S", "longest Retry-After or Crawl-delay to sit out"),
    ("max_body_mb", float, "MB", "size of one body, unpacked"),
    ("max_files", int, "N", "files in one version"),
    ("max_boxes", int, "N", "boxes in one map"),
    ("max_redirects", int, "N", "redirects for one resource"),
)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"give a whole number of 1 or more, not {text!r}")
    return int(text)


def add_common(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("common options")
    group.add_argument(
        "--base-url",
        metavar="URL",
        help=f"the site, or a local folder (default: {DEFAULT_BASE_URL})",
    )
    group.add_argument(
        "--cache-dir",
        metavar="DIR",
        help="default: $CRAWL_CACHE_DIR, a checkout's ./cache, or your user cache folder",
    )
    group.add_argument("--json", action="store_true", help="print JSON")
    group.add_argument("-q", "--quiet", action="store_true", help="no summary or notes")
    group.add_argument("-v", "--verbose", action="count", default=0, help="more detail")


def add_version(parser: ArgumentParser, help: str = "default: the newest cached") -> None:
    parser.add_argument("--version", action="append", default=[], metavar="V", help=help)


def add_fetching(parser: ArgumentParser) -> None:
    parser.add_argument("--refresh", action="store_true", help="revalidate every resource")
    parser.add_argument(
        "--pages",
        choices=PAGE_MODES,
        help="file pages to read besides the maps: auto (default) only where the maps leave "
        "doubt; all also names external headers",
    )


def add_network(parser: ArgumentParser) -> None:
    defaults = Options()
    for title, flags in (("network", _NETWORK), ("limits", _LIMITS)):
        group = parser.add_argument_group(title)
        for name, kind, metavar, help in flags:
            default = getattr(defaults, name)
            suffix = "" if default is None else f" (default: {default})"
            flag = "--" + name.replace("_", "-")
            group.add_argument(flag, type=kind, metavar=metavar, help=help + suffix)


def options_from(arguments: Namespace) -> Options:
    given = {field.name: getattr(arguments, field.name, None) for field in fields(Options)}
    return Options(**{name: value for name, value in given.items() if value is not None})
