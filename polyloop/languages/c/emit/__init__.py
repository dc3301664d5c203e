"""The loop tree to C."""
