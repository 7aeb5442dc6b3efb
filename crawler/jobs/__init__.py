"""Whole tasks: crawl a version, discover versions, sync, and look after the cache."""
