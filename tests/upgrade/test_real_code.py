"""Real libraries play the user's code, and a library loses every name that they declare."""

import shutil

import pytest

from tests.support.needs import library
from tests.support.own_names import findings_on

_EXR = ("openexr", "3.2.2", "OpenEXR"), ("imath", "3.1.11", "Imath")


def verdicts_on(scratch, folders, main, patterns, form):
    """`main` includes the headers that match. Also gives the number of names that are lost."""
    app = scratch / "app"
    for name, version, folder in folders:
        shutil.copytree(library(name, version) / folder, app, dirs_exist_ok=True)
    headers = [path.relative_to(app) for each in patterns for path in sorted(app.glob(each))]
    (app / main).write_text("".join(f'#include "{header}"\n' for header in headers))
    findings, count = findings_on(scratch, [app / main], [f"-I{app}", "-DHAVE_INLINE"], form)
    assert [finding for finding in findings if finding.verdict != "at_risk"] == []
    return count


def test_the_enumerators_and_classes_of_openexr_are_its_own(tmp_path):
    headers = "ImfCompression.h", "ImfChannelList.h"
    assert verdicts_on(tmp_path, _EXR, "main.cpp", headers, "class") > 100


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folders", "main", "patterns", "form"),
    [
        (_EXR, "main.cpp", ["Imf[A-Z]*.h", "Imath[A-FH-Z]*.h"], "class"),
        ([("fmt", "11.0.2", "")], "main.cpp", ["fmt/*.h"], "macro"),
        ([("libxml2", "2.13.9", "libxml2")], "main.c", ["libxml/*.h"], "variable"),
        ([("gsl", "2.7", "")], "main.c", ["gsl/gsl_[m-v]*.h"], "class"),
    ],
)
def test_no_name_of_real_code_is_called_a_break(folders, main, patterns, form, tmp_path):
    assert verdicts_on(tmp_path, folders, main, patterns, form) > 1000
