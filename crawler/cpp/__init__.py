"""Reads C and C++ text without a compiler: its includes, its declarations and the names it uses.

Every module builds on `lexer`. A crawl needs only `directives`, which finds a file's includes and
their `#if`s, and `spellings`, which matches an include to a path.

`library.read_names` reads a whole library, in these steps:

1. `preprocess` decides each file's `#if`s with `evaluate`, and collects its macros, which `macros`
   can expand.
2. `statements` splits the code into statements at namespace scope, and sets bodies aside.
3. `heads` strips each statement down to its specifiers and declarators.
4. `declarations` parses those heads into the names that the file declares.
5. `uses` finds which of the library's names, and which of `standard_names`, each file uses.
6. `signatures` reads each header again, as laid out by `code_lines`, for its types and members.
"""
