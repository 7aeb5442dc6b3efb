"""The tool's own version."""

VERSION = "0.4.0"
