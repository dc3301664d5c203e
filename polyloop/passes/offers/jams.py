"""Offers of `jam`: alone, after the passes that make it legal, and as a block of sums on panels."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import combinations
from math import prod

from polyloop.cost.order import Order
from polyloop.nest import schedule, sets
from polyloop.nest.model import Counter
from polyloop.passes.draft import Draft
from polyloop.passes.offers.tiles import blocked
from polyloop.passes.offers.vectors import is_dense, vector_depth, vectorized
from polyloop.transform.pack import strided

# With each row this many iterations behind the one before, none waits for its neighbour.
_LAG = 2
# Each row of a block of sums is a stream of loads, and takes a register for its address.
_MOST_ROWS = 6
# A tile is so many blocks high, and without panels so many wide: enough to repay its first loads.
_BLOCKS_DOWN, _BLOCKS_ACROSS = 8, 6
# A shorter run of terms does not repay loading and storing the block.
_LEAST_TERMS = 128
# A loop is cut only if it is longer than a piece by this factor.
_SLACK = 1.5


def jammed(draft: Draft) -> Iterator[Draft]:
    """Jammed code in the compiler's hands may lose its vectors, so those are written first."""
    found = vectorized(draft) if vector_depth(draft) is None else None
    if not (found and vector_depth(found) == draft.order.long_depth - 1 and is_dense(found.order)):
        yield from _jams(draft)


def _jams(draft: Draft) -> Iterator[Draft]:
    """Of one or two outer loops. The cells that they hold may take half of the registers."""
    order, bands, limits = draft.order, draft.placement.bands, draft.setting.limits
    # If it is neither parallel nor one chain, its accesses may meet and cannot stay in registers.
    # A sunk statement is no such obstacle: it ends up in the fringe.
    depths = {len(p.statement.source) for p in schedule.inside(draft.start, bands[-1])}
    if not draft.allows("jam") or (
        order.vector_width == 1 and not order.recurrence and len(depths) == 1
    ):
        return
    # Strips cut a domain with a hole, as `j != i` makes, into more pieces than storage can follow.
    statement = draft.placement.statement
    if statement.domain.n_basic_set() > 1 and any(a.array.private for a in statement.accesses):
        return
    inner, along = order.long_depth - 1, vector_depth(draft)
    along = inner if along is None else along
    outer = range(max(0, along + 1 - limits.reach), along)
    factor, registers = limits.jam_factor, order.machine.vector_registers // 2
    choices: list[dict[int, int]]
    if along < inner:
        moving = [r for r in order.references if r.strides[order.names[along]]]
        shared = (at for at in outer if any(not r.strides[order.names[at]] for r in moving))
        fits = bands[along].vectors * factor <= registers
        choices = [{at: factor} for at in shared if fits]
    else:
        useful = [at for at in outer if order.recurrence or _shares_cells(order, order.names[at])]
        # Only a recurrence needs more copies to fill the core, and each copy is a stream.
        factors = (factor, 2 * factor) if order.recurrence else (factor,)
        second = factor if factor * factor <= registers else max(2, factor // 2)
        choices = [{at: n} for at in useful for n in factors]
        choices += [{a: factor, b: second} for a, b in combinations(useful, 2)]
    for choice in choices:
        copies = prod(choice.values()) * len(list(schedule.leaves(bands[min(choice)].body)))
        if copies <= limits.most_copies and all(
            order.loops[at].trips >= n for at, n in choice.items()
        ):
            result = draft
            for at, n in choice.items():
                result = result.lastly("jam", bands[at].counter, n)
            yield result


def _shares_cells(order: Order, loop: str) -> bool:
    """Whether neighbouring iterations of the loop touch a cell in common, or a line."""
    moving = [r for r in order.references if r.strides[order.inner.name]]
    rows = {(r.array, r.offsets[:-1]) for r in moving}
    near = any(abs(r.strides[loop]) < order.machine.line_bytes for r in moving)
    return near or len(rows) > len({r.array for r in moving})


def sunk(draft: Draft) -> Iterator[Draft]:
    """A statement that feeds the next run of the inner loop must join that loop to be jammed."""
    bands = draft.placement.bands
    if not draft.moves and draft.order.long_depth > 1 and bands[-2].body[1:]:
        perfect = draft.then("sink", *bands[-2:])
        if perfect and len(perfect.placement.bands[-1].body) > len(bands[-1].body):
            yield from (perfect, *_jams(perfect))


def skewed(draft: Draft) -> Iterator[Draft]:
    """Where a recurrence runs along both loops, a skew lets several rows be in flight."""
    bands = draft.placement.bands
    is_flat = draft.order.long_depth == len(bands) > 1
    if draft.moves or not (draft.allows("skew") and is_flat and draft.order.recurrence):
        return
    # No skew lets one sum start before another part of it has ended.
    is_sum = any(
        not any(s and s.involves_dims(sets.IN, len(bands) - 1, 1) for s in access.subscripts)
        for access in draft.placement.statement.accesses
        if access.write and access.array.strides
    )
    is_needed = not is_sum and not draft.then("jam", bands[-2], 2)
    if is_needed and (lagging := draft.then("skew", bands[-1], bands[-2], _LAG)):
        rows = bands[-2].counter
        yield from (d for d in _jams(lagging) if any(rows in loop for _, loop in d.deferred))


def in_panels(draft: Draft) -> Iterator[Draft]:
    """For sums whose terms an outer loop uses again: a block of them in all the vector registers.

    That operand stays where it is, or is packed in panels that fill the first level.
    """
    is_open = draft.allowed is None and set(draft.moves) <= {"permute"}
    start = vectorized(_alone(draft)) if is_open and draft.placement.bands[2:] else None
    if not start or vector_depth(start) != len(start.placement.bands) - 2:
        return
    order, machine = start.order, draft.setting.machine
    rows, along, inner = (band.counter for band in start.placement.bands[-3:])
    vectors, first_level = start.placement.bands[-2].vectors, machine.cache[0].bytes
    width = vectors * machine.vector_bytes // max(r.element_bytes for r in order.references)
    # Beside the sums, the registers hold one row of the operand and one factor.
    height = min(_MOST_ROWS, (machine.vector_registers - vectors - 1) // vectors)
    moving = (r for r in order.references if r.strides[order.names[-1]])
    again = {r.array for r in moving if not r.strides[order.names[-3]]}

    def block(form: Draft, across: int, terms: int) -> Iterator[Draft]:
        """The loop over runs of terms goes outermost, so that one panel serves all the rows."""
        tiled = blocked(form, {rows: _BLOCKS_DOWN * height, along: across, inner: terms})
        if tiled and terms:
            *others, last = tiled.placement.bands[-6:-3]
            tiled = tiled.then("permute", last, *others)
        if tiled and height > 1:
            yield tiled.lastly("jam", rows, height)

    if again and is_dense(order):
        # Where they lie, the lines of each of the two operands take an eighth of the first level.
        yield from block(start, _BLOCKS_ACROSS * width, first_level // 8 // machine.line_bytes)
    panels = _packed(start, along, again, width)
    if panels is not start and is_dense(panels.order):
        terms = max(_LEAST_TERMS, first_level // (vectors * machine.vector_bytes))
        for form in (panels, *_rows_packed(panels, height)):
            yield from block(form, width, terms if order.inner.trips > _SLACK * terms else 0)


def _alone(draft: Draft) -> Draft:
    """With its innermost loops to itself, if another statement in them stores down a column."""
    bands, nest = draft.placement.bands[-3:], draft.start
    others = (p for p in schedule.inside(nest, bands[1]) if p.statement.name != draft.statement)
    is_free = all(is_dense(draft.setting.view(nest, other)) for other in others)
    return draft if is_free else draft.then("sink", bands[0], bands[-1]) or draft


def _rows_packed(draft: Draft, height: int) -> Iterator[Draft]:
    """The other operands repay a copy only if they are read down columns, or come with a factor."""
    *_, along, inner = draft.order.names
    own = [r for r in draft.order.references if r.strides[inner] and not r.strides[along]]
    packed = _packed(draft, draft.placement.bands[-3].counter, {r.array for r in own}, height)
    is_cheaper = packed.order.operations != draft.order.operations
    if packed is not draft and (
        is_cheaper or any(r.strides[inner] != r.element_bytes for r in own)
    ):
        yield packed


def _packed(draft: Draft, along: Counter, arrays: Collection[str], width: int) -> Draft:
    for array, _ in strided(draft.placement, along, or_along=True):
        if array.shown in arrays:
            draft = draft.then("pack", array.name, along, width) or draft
    return draft
