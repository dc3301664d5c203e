"""Reading the output back: whether the IR that was printed is the tree that was meant."""
