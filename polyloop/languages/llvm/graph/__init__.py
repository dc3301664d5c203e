"""Rewrites of a function's control-flow graph."""
