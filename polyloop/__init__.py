"""Exact dependences, cost models and checked loop transformations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from polyloop.analysis.witness import Illegal as Illegal
    from polyloop.api.converge import converge as converge
    from polyloop.api.converge import find_cycle as find_cycle
    from polyloop.api.generate import generate as generate
    from polyloop.api.models import installed_models as installed_models
    from polyloop.api.nest import Nest as Nest
    from polyloop.api.nest import from_isl as from_isl
    from polyloop.api.program import Program as Program
    from polyloop.api.program import read as read
    from polyloop.auditing.any_pass import audit_passes as audit_passes
    from polyloop.auditing.any_pass import converge_passes as converge_passes
    from polyloop.auditing.any_pass import find_endless as find_endless
    from polyloop.auditing.any_pass import find_faults as find_faults
    from polyloop.auditing.builds import compare_builds as compare_builds
    from polyloop.auditing.entry import audit as audit
    from polyloop.auditing.entry import find_unsound as find_unsound
    from polyloop.cost.chain import chain as chain
    from polyloop.cost.loop_body import LoopBody as LoopBody
    from polyloop.cost.order import Order as Order
    from polyloop.cost.pair import Pair as Pair
    from polyloop.cost.scheduled import Scheduled as Scheduled
    from polyloop.errors import Differs as Differs
    from polyloop.errors import InputError as InputError
    from polyloop.errors import PolyloopError as PolyloopError
    from polyloop.errors import Refused as Refused
    from polyloop.errors import Unknown as Unknown
    from polyloop.launcher.report import build_report as build_report
    from polyloop.launcher.report import cc as cc
    from polyloop.locality.machine import Cache as Cache
    from polyloop.locality.machine import Machine as Machine
    from polyloop.tree.code import Linear as Linear
    from polyloop.tree.code import Operation as Operation

__version__ = "0.1.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "analysis.witness": "Illegal",
    "api.converge": "converge find_cycle",
    "api.generate": "generate",
    "api.models": "installed_models",
    "api.nest": "Nest from_isl",
    "api.program": "Program read",
    "auditing.builds": "compare_builds",
    "auditing.entry": "audit find_unsound",
    "auditing.any_pass": "audit_passes converge_passes find_endless find_faults",
    "cost.chain": "chain",
    "cost.loop_body": "LoopBody",
    "cost.order": "Order",
    "cost.pair": "Pair",
    "cost.scheduled": "Scheduled",
    "errors": "Differs InputError PolyloopError Refused Unknown",
    "launcher.report": "build_report cc",
    "locality.machine": "Cache Machine",
    "tree.code": "Linear Operation",
}
__all__ = sorted(" ".join(_HOMES.values()).split())


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"polyloop.{module}"), name)
        raise AttributeError(f"module 'polyloop' has no attribute {name!r}")
