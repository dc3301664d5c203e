"""Offers of `vectorize` and `pack`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from polyloop.analysis.loops import is_innermost
from polyloop.cost.order import UNROLLED, Order
from polyloop.nest import schedule
from polyloop.nest.model import Band, Counter, Nest
from polyloop.passes.draft import Draft
from polyloop.transform.pack import strided
from polyloop.transform.vectorize import APART, IN_ORDER, opening_flag, shared_arrays, suits
from polyloop.tree.expr import Call, Select
from polyloop.tree.lanes import is_record, values_in
from polyloop.tree.stmt import Assign, all_expressions

# Sums in flight hide the latency of an addition, which is this many cycles.
_SUMS_IN_FLIGHT = 4
# Around a loop of sums, the vectors of one row take one part in this many of the registers.
_ROWS_OF_REGISTERS = 8
# A plain loop takes this many vectors in a turn, which halves the cost of its head.
_PER_TURN = 2
# A loop under this share of the costliest, or of fewer trips, is not worth the code for vectors.
_LEAST_SHARE, _LEAST_TRIPS = 0.1, 16
# An iteration of more cycles than this may wait for itself, and one with fewer operations than
# this has nothing to do beside its sum.
_LONG_CHAIN, _LEAST_BESIDE = 100, 6


def is_dense(order: Order) -> bool:
    """Whether the lanes of each cell that moves with the innermost loop lie side by side."""
    order = order.unrolling(UNROLLED)
    along = order.channels or (order.vectors[0] if order.vectors else order.inner.name)
    moving = (r for r in order.references if r.strides[order.inner.name])
    return all(r.strides[along] in (0, r.element_bytes) for r in moving)


def vector_depth(draft: Draft) -> int | None:
    return next((at for at, band in enumerate(draft.placement.bands) if band.vectors), None)


def vectorized(draft: Draft) -> Draft | None:
    """With the innermost loop in vectors that allows it."""
    order, setting, depth = draft.order, draft.setting, draft.order.long_depth
    for at in reversed(range(max(0, depth - setting.limits.reach + 1), depth)):
        band, loop = draft.placement.bands[at], order.loops[at]
        count = 1 if at == depth - 1 else setting.machine.vector_registers // _ROWS_OF_REGISTERS
        can_fill = (
            not loop.constant or loop.trips * order.value_bytes >= setting.machine.vector_bytes
        )
        is_fit = draft.allows("vectorize") and can_fill and suits(draft.start, band)
        if is_fit and (found := draft.then("vectorize", band, max(1, count))):
            return found
    return None


def in_vectors(draft: Draft) -> Iterator[Draft]:
    """In vectors, with the operands as they lie or packed. Only heavy work can repay gathers."""
    if not (found := vectorized(draft)) or (along := vector_depth(found)) is None:
        return
    band = draft.placement.bands[along]
    if is_dense(found.order):
        yield found
        if along < draft.order.long_depth - 1:
            yield draft.then("vectorize", band, _SUMS_IN_FLIGHT) or found
    elif _is_heavy(draft.order):
        # Lanes that are moved one by one fill the core's queues while they wait for a division.
        has_calls = draft.order.operations.get("call")
        yield found if has_calls else draft.then("vectorize", band, _SUMS_IN_FLIGHT) or found
    if draft.order.latency > _LONG_CHAIN and along == draft.order.long_depth - 1:
        yield draft.then("vectorize", band, _SUMS_IN_FLIGHT) or found
    if (copied := _transposed(found, band.counter)) is not found and is_dense(copied.order):
        yield copied


def _is_heavy(order: Order) -> bool:
    return order.deters_compilers and order.operations.get("divide", 0) > 0


def over_channels(draft: Draft) -> Iterator[Draft]:
    """With a short loop and the one around it in the same vectors, if together they walk a row."""
    order, bands = draft.order, draft.placement.bands
    for at, (outer, inner) in enumerate(pairwise(order.loops)):
        steps = [
            (r.strides[outer.name], r.strides[inner.name], r.element_bytes)
            for r in order.references
        ]
        is_row = all((a, b) in ((0, 0), (inner.trips * size, size)) for a, b, size in steps)
        is_short = 1 < inner.trips < _LEAST_TRIPS and any(b for _, b, _ in steps)
        if is_short and is_row and len(bands[at].body) == 1:
            counters = [b.counter for b in bands[at : at + 2] if suits(draft.start, b)]
            first = draft.then("vectorize", counters[0], 1) if counters[1:] else None
            yield from filter(None, [first and first.then("vectorize", counters[1], 1)])


def around_updates(draft: Draft) -> Iterator[Draft]:
    """With the innermost loop in vectors but for a statement such as a sum or a maximum."""
    order, depth = draft.order, draft.order.long_depth
    if order.vectors or order.vector_width != 1 or any(loop.unrolled for loop in order.loops):
        return
    band = draft.placement.bands[depth - 1]
    updates = shared_arrays(draft.start, band).values() if draft.allows("vectorize") else ()
    # A sum with nothing beside it only waits for its own additions.
    has_more = order.operations.get("divide") or sum(order.operations.values()) >= _LEAST_BESIDE
    if updates and (has_more or all(is_record(statement.body[0]) for statement in updates)):
        found = suits(draft.start, band) and draft.then("vectorize", band, 1, IN_ORDER)
        yield from [found] if found and (is_dense(found.order) or _is_heavy(order)) else []


def under_a_test(draft: Draft) -> Iterator[Draft]:
    """With a loop in vectors whose body is under a test on data, for the turns whose lanes agree.

    Compilers have masks for rows in an innermost loop, and those serve all turns.
    """
    order, bands = draft.order, draft.placement.bands
    if order.vectors or any(loop.unrolled for loop in order.loops):
        return
    for at, band in reversed(list(enumerate(bands))):
        if (flag := opening_flag(draft.start, band)) and suits(draft.start, band, flag):
            updates = IN_ORDER if shared_arrays(draft.start, band) else APART
            if found := draft.then("vectorize", band, 1, updates):
                is_outer, divides = at < order.long_depth - 1, order.operations.get("divide")
                yield from [found] if (is_outer if is_dense(found.order) else divides) else []
            return


def packed(draft: Draft) -> Iterator[Draft]:
    """For an innermost loop that has no form in vectors."""
    inner = draft.placement.bands[draft.order.long_depth - 1].counter
    if not vectorized(draft) and (copied := _transposed(draft, inner)) is not draft:
        yield copied


def _transposed(draft: Draft, along: Counter) -> Draft:
    """Only an operand that some loop reads again can repay its copy."""
    for array, _ in strided(draft.placement, along):
        if len(array.strides) < len(draft.placement.bands):
            draft = draft.then("pack", array.name, along) or draft
    return draft


def remaining_loops(draft: Draft) -> Iterator[Draft]:
    """With all innermost loops in vectors that walk along rows, where compilers need the help."""
    paths: dict[tuple[int, ...], None] = {}
    model, result = draft.setting.model, replace(draft, statement="")
    costs = {order: abs(model.score(order).total) for order in draft.setting.orders(draft.start)}
    for order, cost in costs.items():
        order = order.unrolling(UNROLLED)
        depth, placement = order.names.index(order.inner.name), order._placement
        matters = cost > _LEAST_SHARE * max(costs.values()) and order.inner.trips >= _LEAST_TRIPS
        is_plain = is_innermost(placement.bands[depth]) and not order.vectors
        if matters and is_plain and is_dense(order):
            paths[placement.path[: depth + 1]] = None
    for path in paths:
        band = schedule.band_at(result.start, path)
        if suits(result.start, band) and not _is_arithmetic(result.start, band):
            result = result.then("vectorize", band, _PER_TURN) or result
    if result.start is not draft.start:
        yield result


def _is_arithmetic(nest: Nest, band: Band) -> bool:
    """Whether it has no loops, tests or calls."""
    code = [stmt for p in schedule.inside(nest, band) for stmt in p.statement.body]
    parts = (part for expr in all_expressions(code) for part in values_in(expr))
    is_flat = not any(schedule.bands(band.body)) and all(isinstance(s, Assign) for s in code)
    return is_flat and not any(isinstance(part, Call | Select) for part in parts)
