"""What a new release of a library does to the code that uses it."""
