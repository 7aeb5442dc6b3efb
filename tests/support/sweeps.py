"""Parameters of which the default run takes a sample, and `-m slow` the rest."""

import pytest


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def sampled(cases, quick):
    """All the cases of one argument; those that are not in `quick` are slow."""
    return [case if case in quick else slow(case) for case in cases]
