"""Rules, and holding a graph to them."""
