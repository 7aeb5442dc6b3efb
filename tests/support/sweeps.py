"""Parameters of which the default run takes a sample, and `-m slow` the rest."""

import pytest


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def sampled(cases, quick):
    """Return `cases` as one argument's parameters, marked slow unless they are in `quick`."""
    return [case if case in quick else slow(case) for case in cases]
