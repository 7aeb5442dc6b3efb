"""Does a release of a library break the user's code? The user's own compiler answers.

The modules, in the order of their work:

1. `project`, `commands`, `flags` and `ownership`: the user's files, and how they are compiled.
2. `build` asks the `compiler` what each command reads, where `installed` finds the library.
3. `release` has the headers to try. `swap` runs each command with them, in a `mirror` that
   `placement` fills, and supplies what is `missing`. That gives an `outcome`.
4. `judge` turns an outcome into `findings`. `stand_ins` says which are uncertain, and `causes`
   and `changes` explain them.
5. `fixes` mends includes, through `editing`, `surroundings` and `writing`.
6. `quick_look` covers the files that no compiler could judge.

`job`, `supports` and `headers` are the entry points.
"""
