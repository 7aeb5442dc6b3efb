"""Fetching a site's resources from the web, a local folder or a Git repository.

`fetcher` has the interface, and `outcomes` its results. `http` implements it for the web. `folder`
implements it for the disk, with `source_tree` and `git` for sources.
"""
