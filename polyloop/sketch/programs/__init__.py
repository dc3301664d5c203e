"""Functions like those that people write, with sizes at which they are worth timing.

Stores name these by seed and number. So a change in what is drawn needs a line in the changelog.
"""
