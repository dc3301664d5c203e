"""The machine description, footprints and predicted misses."""
