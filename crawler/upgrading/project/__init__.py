"""Finds and reads the files of the code that uses a library."""
