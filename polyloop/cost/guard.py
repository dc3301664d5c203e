"""What new code does once, before its loops."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

import islpy as isl

from polyloop.locality.layout import stored_counters
from polyloop.locality.linear import axis_range
from polyloop.nest import sets
from polyloop.nest.model import Nest


class Guard(NamedTuple):
    """The pairs of arrays that it tests for overlap, the rows it sorts, its allocations, and the
    entries of tables that it scans."""

    pairs: int
    rows: int
    buffers: int
    entries: int = 0


def guard_of(nest: Nest, values: Mapping[str, int]) -> Guard:
    pairs, rows = nest.assumptions.apart, 0
    for table in {region.key: region for pair in pairs for region in pair if region.rows}.values():
        if table.cells is not None:
            rows += _box(table.cells, table.rows, values)
    followed = (entry for margin in nest.assumptions.margins for entry, _ in margin.offsets)
    entries = sum(
        _box(sets.domain_of(entry.where, "Entry", entry.counters), len(entry.counters), values)
        for entry in (*nest.assumptions.scanned, *followed)
    )
    stored = stored_counters(nest)
    copies = sum(bool(array.is_ring or stored.get(array)) for array in nest.arrays)
    return Guard(len(pairs), rows, len(nest.buffers) + copies, entries)


def _box(cells: isl.Set, axes: int, values: Mapping[str, int]) -> int:
    """The number of points in the box around the first axes."""
    cells = sets.specialised(cells, values)
    ranges = (axis_range(cells, axis) for axis in range(axes))
    return 0 if cells.is_empty() else prod(high - low + 1 for low, high in ranges)
