"""The public objects, which wrap the inner model."""
