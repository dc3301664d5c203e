"""One file per transformation, each a checked function from Nest to Nest."""
