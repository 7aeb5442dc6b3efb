"""The HTML explorer: one self-contained page."""
