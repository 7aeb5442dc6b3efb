"""Turns the results of `analysis` into text, other programs' formats and the HTML explorer.

To add an output format:

- For `export`: write a function from a `Diagram` to text, and add it to `export.FORMATS`.
- For the findings of `check` and `upgrade`: write a function from a `FindingsReport` to text, and
  add it to `findings.RENDERERS`.
- For `diff`: lay out the `Outline` that `outline.py` words, as `diff.as_text` does, and call the
  new function from the command.

Then name the format in the command's `--format` option and help, in `cli/commands/`, and in the
docs. A file extension that differs from the format's name goes into `sharing._EXTENSIONS`.
"""
