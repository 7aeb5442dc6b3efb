"""Lets the user's own compiler judge their code against headers rebuilt from a site's listings.

`build` finds the commands, `overlay` chooses the headers for one of them, `run` runs it, and
`findings` words its errors. `judge` leads those steps. docs/compiler.md gives the rules.
"""
