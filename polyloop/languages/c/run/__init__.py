"""C made ready to run under test."""
