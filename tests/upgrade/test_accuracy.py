"""Real releases under Doxygen's defaults, over generated programs whose fate g++ decides."""

import pytest

from tests.support.judge import Compiler, document, programs_for, score
from tests.support.needs import library

UPGRADES = {
    "fmt": ("10.2.1", "11.0.2", ".", "fmt/format.h fmt/ostream.h fmt/printf.h fmt/xchar.h"),
    "libxml2": (
        "2.9.14",
        "2.12.7",
        "libxml2",
        "libxml/entities.h libxml/hash.h libxml/parser.h libxml/tree.h libxml/valid.h "
        "libxml/xmlschemas.h",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", UPGRADES)
def test_breaks_are_found_without_a_false_alarm_and_every_fix_compiles(name, tmp_path):
    *versions, root, headers = UPGRADES[name]
    old, new = (Compiler((library(name, version) / root).resolve()) for version in versions)
    for version, compiler in zip(versions, (old, new), strict=True):
        document(compiler.include, tmp_path / "site" / version)
    programs = programs_for(headers.split(), old, new, per_header=60)
    result = score(programs, new, tmp_path / "programs", versions, base_url=tmp_path / "site")
    print(result)
    assert result.broken >= 70 and result.sound >= 200 and result.fixed >= 4
    assert len(result.missed) <= 0.05 * result.broken, result.missed
    assert result.false_breaks == []
    assert len(result.noisy) <= 0.05 * result.sound, result.noisy
    assert result.bad_fixes == []
