"""Judges the user's code by our own reading of it, without a compiler."""
