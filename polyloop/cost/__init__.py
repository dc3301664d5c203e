"""The door for cost models."""
