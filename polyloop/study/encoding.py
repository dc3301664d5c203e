"""A schedule and its accesses as a tree of numbers. docs/learning.md describes it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from polyloop.cost.order import Order, orders
from polyloop.locality.machine import Machine
from polyloop.nest.model import Band, Nest

_OPERATIONS = ("integer", "float", "divide", "call")
Row = dict[str, Any]


def encoded(nest: Nest, machine: Machine, sizes: Mapping[str, int]) -> dict[str, list[Row]]:
    """`loops` come before those inside them, and name their parents by position, as do `bodies`."""
    loops: list[Row] = []
    bodies: list[Row] = []
    places: dict[tuple[int, ...], int] = {}
    arrays: dict[str, int] = {}
    for order in sorted(orders(nest, machine, sizes), key=lambda order: order._placement.path):
        placement, parent = order._placement, -1
        for depth, (band, loop) in enumerate(zip(placement.bands, order.loops, strict=True)):
            if (path := placement.path[: depth + 1]) not in places:
                places[path] = len(loops)
                where = {"parent": parent, "position": path[-1], "trips": round(loop.trips, 1)}
                loops.append(where | _form(band, loop.constant))
            parent = places[path]
        bodies.append({"parent": parent, "position": placement.path[-1], **_body(order, arrays)})
    return {"loops": loops, "bodies": bodies}


def _form(band: Band, is_constant: bool) -> Row:
    return {
        "constant": is_constant,
        "tile": band.tile or 0,
        "unrolled": band.unrolled,
        "vectors": band.vectors,
        "reversed": band.sign < 0,
        "scalars": band.scalars,
        "threads": band.threads,
    }


def _body(order: Order, arrays: dict[str, int]) -> Row:
    accesses = [
        {
            "array": arrays.setdefault(reference.array, len(arrays)),
            "write": reference.write,
            "bytes": reference.element_bytes,
            "strides": [reference.strides[name] for name in order.names],
            "matrix": [
                None if row is None else [*(row[name] for name in order.names), offset]
                for row, offset in zip(reference.coefficients, reference.offsets, strict=True)
            ],
        }
        for reference in order.references
    ]
    return {
        "operations": [order.operations.get(kind, 0) for kind in _OPERATIONS],
        "recurrence": order.recurrence,
        "accesses": accesses,
    }
