"""Renders the tracker's pages and feed from the records in `records.py`."""
