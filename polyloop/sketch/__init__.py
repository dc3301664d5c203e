"""Small generated nests, for searches that shrink what they find."""
