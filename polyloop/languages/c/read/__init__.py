"""C to the loop tree."""
