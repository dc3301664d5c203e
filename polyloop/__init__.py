"""Exact dependences, cost models and checked loop transformations."""

from polyloop.decide.chain import chain
from polyloop.decide.operations import Linear, Operation
from polyloop.decide.order import Order
from polyloop.decide.pair import Pair

__all__ = ["Linear", "Operation", "Order", "Pair", "chain"]
