"""The published release tracker: what it holds, and how it is kept in step with the cache."""
