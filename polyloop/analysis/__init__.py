"""Dependences, direction vectors, legality and counting."""
