"""Opens a site, and finds its versions and their file lists.

`open_site` returns an `OpenSite` (`site`), or an `OpenFolder` for a local folder. That asks
`locate` for a version's file list, and `versions` for all versions. `found` holds the results of a
search, and `diagnose` words the errors.
"""
