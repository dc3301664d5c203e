"""A schedule as numbers. docs/schedules.md lists them."""

from __future__ import annotations

from collections.abc import Sequence
from math import log2, prod

from polyloop.cost.order import Order, Reference

_STRIDES = ("fixed", "unit", "near", "line", "page")
_OPERATIONS = ("integer", "float", "divide", "call")
_LEVELS = 3
_LOOPS = 4


def features(orders: Sequence[Order]) -> dict[str, float]:
    """Those of the bodies are averaged, each weighing as many instances as it runs."""
    weights = [order.iterations * _copies(order) for order in orders]
    total, nest = sum(weights), orders[0]._nest if orders else None
    found = dict.fromkeys(_BODY_KEYS, 0.0)
    for order, weight in zip(orders, weights, strict=True):
        for key, value in _of_body(order).items() if weight else ():
            found[key] += value * weight / total
    return {
        "log_instances": _log(total),
        "bodies": float(len(orders)),
        "code_size": float(sum(_copies(o) * len(o.references) for o in orders)),
        "largest_share": max(weights) / total if total else 0.0,
        "packed_arrays": float(len(nest.buffers) if nest else 0),
        "wide": float(bool(nest and nest.wide)),
        **found,
    }


def _log(value: float) -> float:
    return log2(1 + max(0.0, value))


def _copies(order: Order) -> float:
    """Of the statements, in one iteration of the innermost loop."""
    inside = order.loops[order._depth :]
    return prod(max(1.0, loop.trips) for loop in inside)


def _stride(order: Order, reference: Reference, unrolled: float) -> str:
    step, machine = abs(reference.strides[order.inner.name]) / unrolled, order.machine
    limits = 0, reference.element_bytes, machine.line_bytes - 1, machine.page_bytes - 1
    return _STRIDES[sum(step > limit for limit in limits)]


_BODY_KEYS = (
    *("depth", "tile_loops", "threads", "scalars", "reversed", "constant_trips", "element_bytes"),
    *("log_jammed", "log_unrolled", "lanes", "recurrence", "registers", "streams", "conflicting"),
    *(f"{kind}_{stride}" for kind in ("loads", "stores") for stride in _STRIDES),
    *(f"{kind}_operations" for kind in _OPERATIONS),
    *(f"log_{what}_{at}" for what in ("trips", "footprint") for at in range(1, _LOOPS + 1)),
    *(f"log_traffic_{at}" for at in range(1, _LEVELS + 1)),
    "log_footprint",
)


def _of_body(order: Order) -> dict[str, float]:
    machine, inner, copies = order.machine, order.inner, _copies(order)
    bands, references = order._placement.bands, order.references
    rolled = [loop for loop in order.loops if not loop.unrolled][::-1]
    own = bands[order._depth - 1]
    pairs = zip(bands[order._depth :], order.loops[order._depth :], strict=True)
    unrolled = prod(max(1.0, n.trips) for b, n in pairs if b.counter.root is own.counter.root)
    widest = max((reference.element_bytes for reference in references), default=4)
    lanes = max(1, machine.vector_bytes // widest)
    moving = [r for r in references if r.strides[inner.name]]
    found = {
        "depth": len(rolled),
        "tile_loops": sum(
            any(o.name == loop.part_of for o in rolled if o is not loop) for loop in rolled
        ),
        "threads": any(band.threads for band in bands),
        "scalars": own.scalars,
        "reversed": any(r.strides[inner.name] < 0 for r in references),
        "constant_trips": inner.constant,
        "element_bytes": widest,
        "log_jammed": log2(copies / unrolled),
        "log_unrolled": log2(unrolled),
        "lanes": min(lanes, order.vector_width or lanes) / lanes,
        "recurrence": order.recurrence / copies,
        "registers": sum(r.transfers for r in references if not r.strides[inner.name]),
        "streams": sum(r.transfers for r in moving),
        "conflicting": sum(not r.strides[inner.name] % 1024 for r in moving),
        "log_footprint": _log(order.footprint(rolled[-1].name)),
        **{f"{k}_operations": order.operations.get(k, 0) / copies for k in _OPERATIONS},
    }
    for reference in references:
        key = f"{'stores' if reference.write else 'loads'}_{_stride(order, reference, unrolled)}"
        found[key] = found.get(key, 0) + reference.transfers / copies
    runs, work = [], copies
    for loop in rolled:
        work *= max(1.0, loop.trips)
        runs.append((order.footprint(loop.name), work))
    for at in range(_LOOPS):
        found[f"log_trips_{at + 1}"] = _log(rolled[at].trips) if at < len(rolled) else 0
        found[f"log_footprint_{at + 1}"] = _log(runs[min(at, len(runs) - 1)][0])
    for at in range(_LEVELS):
        capacity = machine.cache[min(at, len(machine.cache) - 1)].bytes
        fitting = sum(size <= capacity for size, _ in runs)
        size, work = runs[min(fitting, len(runs) - 1)]
        found[f"log_traffic_{at + 1}"] = _log(size / work) if fitting < len(runs) else 0
    return found
