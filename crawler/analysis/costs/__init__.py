"""What includes cost, and what cutting one would save."""
