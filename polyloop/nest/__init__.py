"""The polyhedral model of a nest, lifted from the loop tree and lowered back to it."""
