"""Cost-model protocols, the drivers that apply them, and pipelines."""
