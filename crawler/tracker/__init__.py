"""The release tracker: the static site and Atom feed that `publish` writes from the cache.

`job.py` runs over the sites that `sites.py` chooses. For each, `library.py` updates the pages from
the versions that `builds.py` reads. `html/` renders the pages, and `folder.py` writes them.
"""
