"""Mends the includes of the user's files."""
