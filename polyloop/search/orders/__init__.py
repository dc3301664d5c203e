"""Choosing the order of loops."""
