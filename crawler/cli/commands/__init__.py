"""One module for each command, named after it, which holds it as `command`.

`crawl --help` and completion import them all, so each imports its work inside its handler.
"""
