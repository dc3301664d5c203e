"""Exact dependences, cost models and checked loop transformations."""

from polyloop.decide.order import Order

__all__ = ["Order"]
