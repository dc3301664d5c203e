"""`polyloop cc`. It runs for every file of a build, so only `rewrite.py` imports the rest."""
