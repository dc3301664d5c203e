"""C to the loop tree, through libclang."""
