"""The on-disk cache. cache/README.md describes its format.

`cache.Cache` is the entry point. It builds on `database`, `bodies` and `rows`, and `catalog` finds
sites and versions in it. `journals`, `compilations` and `locks` are files beside the database.
"""
