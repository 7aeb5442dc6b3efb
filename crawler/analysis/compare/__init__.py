"""What changed between two versions. What either version does not show is never a change.

- `diff` is the entry point. It assembles a `Diff`, whose fields are in `result`.
- `matching` pairs the files whose paths differ, by a changed prefix or by a move.
- `contrast` finds the files and includes that only one version has, and how surely.
- `effects` finds the headers that bring in more or less, and the include that is to blame.
- `breaks` finds the headers and names that users lose, and what to include instead.
- `declarations` compares the public declarations, class members included.
- `code` compares the text of a header, for `diff --code`.
- `history` follows one file through many versions.
"""
