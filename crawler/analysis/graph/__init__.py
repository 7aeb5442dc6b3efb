"""One version's include graph, prepared for questions.

- `index` numbers the files and external headers, and holds the edges between them. Start here.
- `doubts` has the reasons why an answer may be incomplete.
- `walks` has the graph algorithms. It knows nothing about includes.
- `typed_paths` resolves a name that a user typed to one file or external header.
- `selection` resolves folders and globs to sets of files.
- `public` guesses which headers and names are meant for the library's users.
"""
