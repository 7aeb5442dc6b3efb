"""Answers questions about a library's include graph and names. Nothing here does I/O.

Two subpackages are the foundation:

- `graph` indexes one version's graph, walks it, and knows where it may be incomplete.
- `symbols` joins the declared names to the graph.

The other four answer the commands:

- `structure`: `deps`, `rdeps`, `why`, `cycles`, `externals` and `export`.
- `costs`: `top` and `cut`.
- `compare`: `diff` and `history`.
- `rules`: `check`.

Only proven includes count as includes. Whatever could change an answer is returned with the answer,
as a doubt.
"""
