"""Exact dependences, cost models and checked loop transformations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from polyloop.analysis.witness import Illegal
    from polyloop.api.converge import converge, find_cycle
    from polyloop.api.models import installed_models
    from polyloop.api.nest import Nest, from_isl
    from polyloop.api.program import Program, read
    from polyloop.auditing.entry import audit, find_unsound
    from polyloop.cost.chain import chain
    from polyloop.cost.loop_body import LoopBody
    from polyloop.cost.order import Order
    from polyloop.cost.pair import Pair
    from polyloop.cost.scheduled import Scheduled
    from polyloop.errors import Differs, InputError, PolyloopError, Refused, Unknown
    from polyloop.locality.machine import Cache, Machine
    from polyloop.tree.code import Linear, Operation

__version__ = "0.1.0"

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
    "Scheduled",
    "Unknown",
    "audit",
    "chain",
    "converge",
    "find_cycle",
    "find_unsound",
    "from_isl",
    "installed_models",
    "read",
]

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "analysis.witness": "Illegal",
    "api.converge": "converge find_cycle",
    "api.models": "installed_models",
    "api.nest": "Nest from_isl",
    "api.program": "Program read",
    "auditing.entry": "audit find_unsound",
    "cost.chain": "chain",
    "cost.loop_body": "LoopBody",
    "cost.order": "Order",
    "cost.pair": "Pair",
    "cost.scheduled": "Scheduled",
    "errors": "Differs InputError PolyloopError Refused Unknown",
    "locality.machine": "Cache Machine",
    "tree.code": "Linear Operation",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"polyloop.{module}"), name)
        raise AttributeError(f"module 'polyloop' has no attribute {name!r}")
