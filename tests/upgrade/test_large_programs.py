"""Wide and deep programs get their findings. `tests.benchmarks upgrade` times the same shapes."""

import asyncio

import pytest

from crawler.upgrading.job import upgrade
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.program_shapes import RELEASES, program


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    home = tmp_path_factory.mktemp("large")
    for version, files in RELEASES.items():
        document(write_files(home / version, files), home / "site" / version)

    def of(text):
        (home / "main.cpp").write_text(text)
        where = {"base_url": home / "site", "cache_dir": home / "cache"}
        findings = asyncio.run(upgrade("1", "2", home / "main.cpp", **where)).findings
        return [finding.verdict for finding in findings]

    return of


def test_each_of_many_namespaces_has_its_own_directive(verdicts):
    assert verdicts(program("namespaces with a directive", 600)) == ["breaks"] * 600


@pytest.mark.parametrize(
    "shape",
    [
        "nested blocks",
        *(
            pytest.param(f"nested {each}", marks=pytest.mark.slow)
            for each in ("namespaces", "calls")
        ),
    ],
)
def test_nesting_deeper_than_pythons_stack_loses_no_use(shape, verdicts):
    assert len(verdicts(program(shape, 1010))) == 1010


def test_a_use_behind_more_directives_than_are_followed_is_a_risk(verdicts):
    assert verdicts(program("directives in one scope", 300)) == ["at_risk"]


def test_a_directive_under_an_if_makes_no_break(verdicts):
    assert verdicts(
        "#include <lib/all.h>\n#ifdef OLD\nusing namespace lib;\n#endif\nint v = level;\n"
    ) == ["at_risk"]
