"""A stretch of code as terms over the iterations of its loops."""
