"""Checks whether a release of a library breaks the user's code, with the user's own compiler.

The entry points are `job.upgrade`, `supports.supports` and `headers.headers`. They return the
values in `result`, and `report` words an upgrade's result for the terminal.

The other modules, in the order of their work:

1. Commands. `project` finds the user's files, and `commands` reads how each one is compiled.
   `build` has the preprocessor say what each command reads and where it searches.
2. Installed copy. `release` rebuilds a release's headers from the site's listings, and `confine`
   makes them safe. `installed` matches the files that were read to the old release, which shows
   where the library is on disk.
3. Mirror. `swap` puts the new release's headers in the place of the installed ones, inside a
   `mirror` of the disk that is made of links, and runs each command there.
4. Compiler. `compiler` drives GCC or Clang through `processes`, and `diagnostics` parses what
   they print. An `outcome` holds one command's diagnostics, and the files that it really read.
5. Findings. `judge` compares an outcome with the control, which is the same command with the
   library as installed. `causes` says where a header or a name went, and `changes` shows the
   declaration that changed. `check` does all this for a whole build, and merges the findings.
6. Fixes. `fixes` tries the includes that `editing` places in the mirror, and `writing` saves the
   ones that the compiler confirms.
7. Quick look. `quick_look` covers the files that no compiler could judge, by following their
   includes with `reach`.

`source` holds the text of one C or C++ file for all of these steps.

A header has up to three names here. Its `path` is the one in the site's file list, such as
`include/lib/a.h`. It is `spelled` as an `#include` writes it, such as `lib/a.h`. Its `file` is an
absolute path on disk, as `commands.resolve_parent` gives it.

Nothing here parses the user's code. A file passes only if the compiler's dependency file shows
that it was compiled with the new headers, or if nothing that it reaches has changed. Linking and
behaviour are not checked, nor are the `#if` branches that the user's commands do not take.
"""
