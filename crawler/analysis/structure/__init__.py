"""Questions about what includes what in one version.

- `relations` answers `deps`, `rdeps` and `why`.
- `cycles` finds the files or folders that include each other.
- `externals` lists the headers that a library includes but does not contain.
- `diagram` cuts a graph down and folds it into boxes and arrows, for `export`.
- `layering` orders the folder tree by its includes, for the explorer.
"""
