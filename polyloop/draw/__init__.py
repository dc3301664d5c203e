"""Pictures of an iteration space."""
