"""The loop tree as C."""
