"""Cells that one statement updates in many iterations of a loop, and that nothing else there uses.

Such are a sum, a maximum with its position, or a histogram. If that statement keeps its own order,
then the others may run ahead of it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import islpy as isl

from polyloop.nest import schedule, sets
from polyloop.nest.model import Access, Array, Band, Nest, Statement
from polyloop.nest.schedule import Placement
from polyloop.tree.expr import Call
from polyloop.tree.stmt import Assign, If


def updated_in_place(nest: Nest, band: Band) -> dict[Array, Statement]:
    """The arrays, each with its statement. That stands directly in the loop, and names one place,
    which stays the same or is chosen by data.
    """
    uses: dict[Array, list[tuple[Placement, Access]]] = defaultdict(list)
    for placement in schedule.inside(nest, band):
        for access in placement.statement.accesses:
            uses[access.array].append((placement, access))
    found: dict[Array, Statement] = {}
    for array, [(placement, first), *others] in uses.items():
        statement = placement.statement
        is_alone = all(p is placement and other.place == first.place for p, other in others)
        is_written = any(access.write for _, access in uses[array])
        is_one = len(statement.body) == 1 and isinstance(statement.body[0], Assign | If)
        is_named = first.place is not None and not isinstance(first.place, Call)
        is_direct = is_one and is_named and placement.bands[-1] is band
        is_own = band.counter in (array.private or ())
        if is_alone and is_written and is_direct and not is_own:
            found |= {} if moves_with(band, statement, first.subscripts) else {array: statement}
    return found


def moves_with(band: Band, statement: Statement, subscripts: Iterable[isl.PwAff | None]) -> bool:
    """Whether an affine one changes with the loop's index."""
    index = band.index[statement.name]
    own = [at for at in range(len(statement.counters)) if index.involves_dims(sets.IN, at, 1)]
    return any(s.involves_dims(sets.IN, at, 1) for s in subscripts if s for at in own)
