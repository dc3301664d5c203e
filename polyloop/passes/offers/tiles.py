"""Offers of `block` and `time-tile`, with sizes at which a tile's footprint fits a cache."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import prod, sqrt

from polyloop.cost.order import Order
from polyloop.locality.machine import Machine
from polyloop.nest import schedule
from polyloop.nest.model import Band, Counter, Nest
from polyloop.passes.draft import Draft
from polyloop.passes.offers.groups import row_cells, split_up
from polyloop.transform.stagger import rank
from polyloop.tree.types import scalar_bytes

# The rows that a jammed body walks at once share the first level.
_ROWS = 16
# A tile of each of three arrays, and room for what passes through, share a level.
_SHARERS = 4
# A shorter side costs more in loop heads than it saves.
_LEAST_SIDE = 8
# A tile that covers more than this share of its loop cuts nothing off.
_MOST_COVERED = 0.75
# A tile across time loads its cells once for all its steps. After so many, that is negligible.
_ENOUGH_STEPS = 16
# With one loop, a tile is short and has few cells to slope over, so more steps cost nothing.
_STEPS_ALONG_A_ROW = 64


def blocked(draft: Draft, sizes: Mapping[Counter, int]) -> Draft | None:
    """The loops over tiles go outside the first of these loops. A size of 0 cuts nothing."""
    kept = {loop: size for at, (loop, size) in enumerate(sizes.items()) if size or not at}
    return draft.then("block", *kept, *kept.values())


def _waits_for_memory(draft: Draft, orders: list[Order]) -> bool:
    """A model that does not look at misses may still care for tiles."""
    model, least = draft.setting.model, draft.setting.limits.min_gain
    total, in_cache = (model.cost(o).total for o in (orders, [o.in_cache() for o in orders]))
    return total == in_cache or abs(total - in_cache) > least * abs(total)


def tiled(draft: Draft) -> Iterator[Draft]:
    """Tiles whose rows share the first cache level, and whose planes share the second."""
    setting, nest = draft.setting, draft.built
    if not nest or not draft.allows("block") or "block" in draft.moves:
        return
    if not _waits_for_memory(
        draft, [setting.view(nest, schedule.main_part(nest, draft.statement))]
    ):
        return
    order, depth = draft.order, draft.order.long_depth
    for top in range(max(0, depth - setting.limits.reach), depth - 1):
        counters = [band.counter for band in draft.placement.bands[top:depth]]
        for shape in _shapes(order, top, depth):
            pairs = zip(shape, order.loops[top:depth], strict=True)
            sizes = [size if size < loop.trips * _MOST_COVERED else 0 for size, loop in pairs]
            if any(sizes[1:]) and (
                found := blocked(draft, dict(zip(counters, sizes, strict=True)))
            ):
                yield found


def _shapes(order: Order, top: int, depth: int) -> Iterator[tuple[int, ...]]:
    """Sizes for the loops between these depths."""
    machine, middle = order.machine, depth - top - 2
    element = max((reference.element_bytes for reference in order.references), default=8)
    first, second = (_level(machine, at) / element / _SHARERS for at in (0, 1))
    row = _side(first * _SHARERS / _ROWS)
    yield 0, *[0] * middle, _side(first)
    # Short rows cost more in loop heads than they save, unless the loop also walks down columns.
    if any(abs(r.strides[order.inner.name]) >= machine.line_bytes for r in order.references):
        yield (_side(first**0.5),) * (middle + 2)
    for inner in (row, 2 * row):
        side = _side((_side(second) / min(inner, order.inner.trips or 1)) ** (1 / max(1, middle)))
        yield from ((0, *[side] * middle, inner), (side, *[side] * middle, inner))
    if order.vectors and order.vectors[0] != order.names[depth - 1]:
        # A panel of the vectors' operand stays in the second level, as the outer loop goes by.
        is_along = [name == order.vectors[0] for name in order.names[top + 1 : depth - 1]]
        for width, inner in ((row // 2, row), (row // 2, 0), (row // 8, 0)):
            yield 0, *(width if along else 0 for along in is_along), inner


def _level(machine: Machine, at: int) -> int:
    return machine.cache[min(at, len(machine.cache) - 1)].bytes


def _side(size: float) -> int:
    """The power of two below."""
    return max(_LEAST_SIDE, 1 << max(0, int(size).bit_length() - 1))


def across_time(draft: Draft) -> Iterator[Draft]:
    """For an outermost loop whose steps all go over the same cells."""
    time, orders = draft.start.schedule[0], draft.setting.orders(draft.start)
    if not isinstance(time, Band) or not rank(draft.start, time.body):
        return
    if any(_moves_on(draft.start, time)) or not _waits_for_memory(draft, orders):
        return
    draft = next(split_up(draft), draft)
    nest, (time, *rest) = draft.start, draft.start.schedule
    if isinstance(time, Band) and not rest:
        lengths = [loop.trips for loop in max(orders, key=lambda o: o.iterations).loops[1:]]
        for sizes in _time_shapes(draft, lengths[: rank(nest, time.body)], time):
            if found := draft.then("time-tile", time, *sizes):
                yield found


def _time_shapes(draft: Draft, lengths: list[float], time: Band) -> Iterator[tuple[int, ...]]:
    """The steps and the sides, with the innermost loop cut or whole.

    A tile slopes by about one cell for each step, so it touches `side + steps` along each loop.
    """
    nest, machine, depth = draft.start, draft.setting.machine, len(lengths)
    row, is_shared = row_cells(nest, machine), draft.setting.parallel
    cell = sum(scalar_bytes(array.element) for array in nest.arrays if array.strides)

    def fitting(cut: int, cells: float, *more: int) -> tuple[int, ...]:
        """For so many loops around pieces of that many cells, in the first level that has room."""
        rooms = _level(machine, 1), _level(machine, 2) / _SHARERS
        near, far = ((room / cells / cell) ** (1 / cut) for room in rooms)
        reach = near if near >= 2 * _LEAST_SIDE else far
        # Steps count for more than the side, and get the power of two that is nearest to the rest.
        side = min(_ENOUGH_STEPS, _side(reach / 3))
        return min(_ENOUGH_STEPS, _side((reach - side) * sqrt(2))), *[side] * cut, *more

    # With statements on the border, tiles along the rows make too much code.
    has_border = any(rank(nest, (node,)) < depth for node in time.body)
    if depth == 1:
        # A wavefront of threads needs many tiles along two loops, and there may be few steps.
        yield (_LEAST_SIDE, _LEAST_SIDE * row) if is_shared else (_STEPS_ALONG_A_ROW, row)
        return
    if depth == 2 and (is_shared or not has_border):
        piece = row // 4 if is_shared else row // 2
        yield fitting(1, piece, piece)
    if depth == 3 and (is_shared or not has_border):
        yield fitting(2, lengths[-1])
    if depth <= 3 and not is_shared:
        yield fitting(1, prod(lengths[1:]))


def _moves_on(nest: Nest, time: Band) -> Iterator[bool]:
    """For each cell that is written, whether the steps reach ever new ones."""
    for placement in schedule.inside(nest, time):
        for access in placement.statement.accesses:
            if access.write and access.array.strides and access.array.private is None:
                steps = schedule.points(placement, 1).reverse().apply_range(access.relation)
                yield steps.is_injective()
