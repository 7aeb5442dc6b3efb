"""The user's code against a new release of a library."""
