"""Named sites, the user's rule files, and what the cache holds."""
