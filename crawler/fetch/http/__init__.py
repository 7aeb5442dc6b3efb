"""HTTP: the only user of httpx and tenacity."""
