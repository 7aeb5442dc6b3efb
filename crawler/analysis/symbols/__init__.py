"""The names that a library declares, joined to its include graph.

- `provides` says whether some includes provide a name, and which header is best for it.
- `lost` says whether a name that was provided is lost, and how surely.
- `where` answers the command of that name.
"""
