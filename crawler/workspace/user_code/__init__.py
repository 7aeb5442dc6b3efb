"""Finds, reads and mends the files of the code that uses a library."""
