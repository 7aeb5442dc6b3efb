"""What includes cost, and what cutting one would save.

A source is a file that is compiled. Each file counts once for every source that reaches it, so a
saving can exceed the size of the library. Only proven includes of listed files count: external
headers, and build time, are not measured.

- `top` ranks headers, files and includes.
- `cut` gives the effects of removing one include.
- `savings` computes what each include saves, from the graph alone.
- `usage` finds the names that a file uses from an include, and the includes to add after a cut.
"""
