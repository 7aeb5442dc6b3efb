"""Who provides a name, who uses it, and whether a release loses it."""
