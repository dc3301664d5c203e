"""Exact dependences, cost models and checked loop transformations."""

# The subpackage must be loaded first, or its first use would replace the function of that name.
import polyloop.read.file  # noqa: F401
from polyloop.analysis.witness import Illegal
from polyloop.api.converge import converge, find_cycle
from polyloop.api.models import installed_models
from polyloop.api.nest import Nest, from_isl
from polyloop.api.program import Program, read
from polyloop.decide.chain import chain
from polyloop.decide.operations import Linear, Operation
from polyloop.decide.order import Order
from polyloop.decide.pair import Pair
from polyloop.decide.unrolling import LoopBody
from polyloop.errors import Differs, InputError, PolyloopError, Refused, Unknown
from polyloop.locality.machine import Cache, Machine

__all__ = [
    "Cache",
    "Differs",
    "Illegal",
    "InputError",
    "Linear",
    "LoopBody",
    "Machine",
    "Nest",
    "Operation",
    "Order",
    "Pair",
    "PolyloopError",
    "Program",
    "Refused",
    "Unknown",
    "chain",
    "converge",
    "find_cycle",
    "from_isl",
    "installed_models",
    "read",
]
