"""Bare `fuse`, `distribute`, `shift` and `reverse`: make each move that lowers the cost."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from polyloop.cost.setting import Setting
from polyloop.errors import Refused
from polyloop.nest import schedule
from polyloop.nest.budget import OverBudget
from polyloop.nest.model import Nest
from polyloop.search.default.strategy import cost, unprofitable
from polyloop.transform.checked import remarked
from polyloop.transform.distribute import distribute_band
from polyloop.transform.fuse import fuse_bands, neighbours
from polyloop.transform.reverse import reverse_band

MIN_GAIN = 0.03
_REMARKS = {"fuse": "Fused", "shift": "Fused", "distribute": "Distributed", "reverse": "Reversed"}


def _moves(nest: Nest, name: str) -> Iterator[tuple[str, Callable[[], Nest]]]:
    """A shift alone changes no order, so a bare `shift` fuses the loops that need one."""
    if name in ("fuse", "shift"):
        for first, second in neighbours(nest.schedule):
            for delay in (0,) if name == "fuse" else (1, 2):
                what = f"fused {first.counter.name} and {second.counter.name}"
                late = f", shifted by {delay}" if delay else ""
                yield what + late, partial(fuse_bands, nest, first, second, delay)
        return
    verb, move = (
        ("reversed", reverse_band) if name == "reverse" else ("distributed", distribute_band)
    )
    for band in schedule.bands(nest.schedule):
        yield f"{verb} {band.counter.name}", partial(move, nest, band)


def _first_gain(nest: Nest, setting: Setting, name: str) -> Nest | None:
    before = cost(nest, setting)
    for what, move in _moves(nest, name):
        try:
            moved = move()
        except OverBudget:
            raise
        except Refused:
            continue
        if (after := cost(moved, setting)) < before * (1 - MIN_GAIN):
            message = (
                f"{what}: [{setting.model.name}] the cost falls from {before:.4g} to {after:.4g}"
            )
            return remarked(moved, name, _REMARKS[name], message)
    return None


def while_cheaper(nest: Nest, setting: Setting, name: str) -> Nest:
    result = nest
    while better := _first_gain(result, setting, name):
        result = better
    return unprofitable(nest, name) if result is nest else result
