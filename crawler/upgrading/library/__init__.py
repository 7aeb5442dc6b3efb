"""The library's releases, as the code that uses them sees them."""
