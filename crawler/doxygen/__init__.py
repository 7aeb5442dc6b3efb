"""The shared parser: bytes in, frozen values out, and no I/O."""
