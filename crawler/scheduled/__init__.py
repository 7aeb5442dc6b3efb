"""`crawl sync`, the job that a scheduler runs to keep several sites up to date.

`job` runs each site through `site_sync`, in a process of its own (`isolation`) if there are
several. A site's sync writes its graphs and diffs (`outputs`) and checks its rules (`gate`). Then
the job checks the user's code (`upgrades`), publishes, and reports a `status` for each site.

Each site has a journal in the cache. It holds the *news*, which are the changes that were found and
not yet reported, so that a run which is stopped loses none.
"""
