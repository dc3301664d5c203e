"""From the loop tree to a `Nest`."""
