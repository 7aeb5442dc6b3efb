"""C and C++ text: includes, declarations, uses, and the standard's headers."""
