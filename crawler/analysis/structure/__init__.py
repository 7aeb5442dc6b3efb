"""What includes what: chains, cycles, layers and external headers."""
