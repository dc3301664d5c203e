"""Exact dependences, cost models and checked loop transformations."""
