"""The tool's own version."""

VERSION = "0.3.0"
