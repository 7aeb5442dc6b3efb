"""Does a release of a library break the user's code? The user's own compiler answers.

The modules, in the order of their work:

1. `project`, `commands`, `flags`: the user's files, and the commands that compile them.
2. `compiler` asks what each command reads, and `installed` finds the library among that.
3. `release` has the headers to try, and `swap` puts them in the library's place in a `mirror`.
4. `findings` turns what the compiler said into verdicts. `stand_ins` says which are uncertain,
   `causes` and `changes` explain them, and `fixes` mends includes.
5. `quick_look` covers the files that no compiler could judge.
"""
