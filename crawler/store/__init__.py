"""The on-disk cache. Its format is described in cache/README.md."""
