"""What the commands work on: cached versions ready for a question, and the user's own files.

`cached` and `listings` load a version's graph, names and texts. `snapshot` gives those from the
cache, a JSON file or a folder alike, and `changes` compares two. `upkeep` looks after the cache.
`config` and `rule_files` read the user's configuration and rules, with the help of `toml`.
"""
