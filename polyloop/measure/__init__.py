"""Compile, compare and time programs, and simulate a cache."""
