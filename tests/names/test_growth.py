"""The work of reading declarations grows with the text. Calls are counted, as time is unsteady."""

import cProfile

import pytest

from crawler.cpp.library import read_declarations
from tests.support.header_shapes import SHAPES

QUICK = ("long enum", "X-macro list", "many usings", "long #elif chain")


def calls(texts):
    with cProfile.Profile() as profile:
        read_declarations(texts)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    "shape",
    [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in SHAPES],
)
def test_four_times_the_text_takes_under_six_times_the_calls(shape):
    assert calls(SHAPES[shape](600)) < 6 * calls(SHAPES[shape](150))
