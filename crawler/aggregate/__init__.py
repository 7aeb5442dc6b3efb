"""Parsed maps and pages in, graph out."""
