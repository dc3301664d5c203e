"""Predicted misses on a described machine."""
