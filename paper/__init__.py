"""The paper, built from the stored results: `python -m paper`."""
