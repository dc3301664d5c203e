"""Whether two versions of a function compute the same, for all sizes and all data."""
