"""The `crawl` command: the only code that prints or exits."""

from crawler.cli.main import main

__all__ = ["main"]
