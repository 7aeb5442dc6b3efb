"""Tells the names that a text refers to from those that it declares, by tree-sitter."""
