"""One version's graph: its index, the walks over it, and what the site does not show."""
