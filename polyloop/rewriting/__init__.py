"""The nests of a file: finding them, running pipelines on them, and writing the new file."""
