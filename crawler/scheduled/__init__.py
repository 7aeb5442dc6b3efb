"""The sync job, its status and its metrics."""
