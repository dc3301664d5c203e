"""The loop tree: typed expressions, statements, loops, jumps and source positions."""
