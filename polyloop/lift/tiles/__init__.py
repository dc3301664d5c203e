"""Recovering the plain nest from one that its author tiled."""
