"""Versions to ask questions about: from the cache, a graph's JSON or a folder."""
