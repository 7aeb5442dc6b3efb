"""The commands, grouped by subject. The command NAME is the attribute `NAME_command`.

To add one, define it here and name it in both tables of `cli/root.py`. `crawl --help` and
completion import every module, so each command imports its heavy work inside its handler.
"""
