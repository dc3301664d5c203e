"""From a `Nest` back to the loop tree."""
