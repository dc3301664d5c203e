"""Exact dependences, cost models and checked loop transformations."""

from polyloop.analysis.witness import Illegal
from polyloop.api.nest import Nest, from_isl
from polyloop.api.program import Program, read
from polyloop.decide.order import Order
from polyloop.errors import Differs, InputError, PolyloopError, Refused, Unknown

__all__ = [
    "Differs",
    "Illegal",
    "InputError",
    "Nest",
    "Order",
    "PolyloopError",
    "Program",
    "Refused",
    "Unknown",
    "from_isl",
    "read",
]
