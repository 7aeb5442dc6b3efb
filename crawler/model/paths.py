"""What the path of a file or resource says about it."""

import re

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\\\ud800-\udfff]")
_TESTS_AND_EXAMPLES = re.compile(
    r"(?i)(?:^|/)(?:examples?|samples?|demos?|tutorials?|(?:unit_?)?tests?)/"
)


def is_test_or_example(path: str) -> bool:
    """Whether a path, or a folder with its slash, lies among a library's tests or examples."""
    return bool(_TESTS_AND_EXAMPLES.search(path))


def is_source_file(path: str) -> bool:
    """Whether a file is compiled on its own, rather than included."""
    return path.lower().endswith((".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".m", ".mm", ".ino"))


def is_safe_name(name: str) -> bool:
    """Whether a relative name stays below its folder on every system, and prints harmlessly."""
    segments = name.split("/")
    return (
        not _UNSAFE.search(name)
        and ":" not in name
        and len(name) <= 1024
        and all(segment.strip(". ") for segment in segments)
    )
