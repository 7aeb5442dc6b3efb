"""Keeps a published release tracker in step with the cache."""
