"""What new code does once, before its loops."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

from polyloop.locality.layout import stored_counters
from polyloop.locality.linear import axis_range
from polyloop.nest import sets
from polyloop.nest.model import Nest


class Guard(NamedTuple):
    """The pairs of arrays that it tests for overlap, the rows it sorts, and its allocations."""

    pairs: int
    rows: int
    buffers: int


def guard_of(nest: Nest, values: Mapping[str, int]) -> Guard:
    pairs, rows = nest.assumptions.apart, 0
    for table in {region.key: region for pair in pairs for region in pair if region.rows}.values():
        if table.cells is not None:
            cells = sets.specialised(table.cells, values)
            ranges = (axis_range(cells, axis) for axis in range(table.rows))
            rows += 0 if cells.is_empty() else prod(high - low + 1 for low, high in ranges)
    stored = stored_counters(nest)
    copies = sum(bool(array.is_ring or stored.get(array)) for array in nest.arrays)
    return Guard(len(pairs), rows, len(nest.buffers) + copies)
