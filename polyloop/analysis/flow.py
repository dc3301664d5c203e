"""Which writes may feed each use of a variable, by isl's dataflow analysis."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import islpy as isl

from polyloop.nest import schedule, sets
from polyloop.nest.model import Access, Array, Nest, Statement

_READ, _WRITE = "read ", "write "


@dataclass(frozen=True)
class Flow:
    """`pairs` by source and sink statement. `unfed` tells whether a sink may have no source."""

    pairs: dict[tuple[str, str], isl.Map]
    unfed: bool


def _tagged(relation: isl.Map, tag: str) -> isl.Map:
    return relation.set_tuple_name(sets.IN, tag + str(relation.get_tuple_name(sets.IN)))


def _source_times(nest: Nest, statements: list[Statement]) -> isl.UnionMap:
    """Within an instance, the reads come before the writes."""
    found = schedule.placements(nest, schedule.source_order(statements))
    depth = max(len(placement.bands) for placement in found)
    times = []
    for placement in found:
        stamp = schedule.timestamps(placement, depth).add_dims(sets.OUT, 1)
        for phase, tag in enumerate((_READ, _WRITE)):
            times.append(_tagged(stamp.fix_val(sets.OUT, 2 * depth + 1, sets.val(phase)), tag))
    return sets.union_map(times)


def flow(nest: Nest, array: Array, uses: list[Access]) -> Flow:
    """From each use back to the writes that no must-write hides. A may-write hides nothing."""
    touching = [s for s in nest.statements if any(a.array is array for a in s.accesses)]
    writes = [a for s in touching for a in s.accesses if a.array is array and a.write]

    def relations(accesses: Iterable[Access], tag: str) -> isl.UnionMap:
        return sets.union_map(_tagged(access.relation, tag) for access in accesses)

    info = isl.UnionAccessInfo.from_sink(relations(uses, _READ))
    info = info.set_may_source(relations(writes, _WRITE))
    info = info.set_must_source(relations((write for write in writes if write.exact), _WRITE))
    result = info.set_schedule_map(_source_times(nest, touching)).compute_flow()
    pairs = {}
    for relation in sets.maps(result.get_may_dependence()):
        first = str(relation.get_tuple_name(sets.IN)).removeprefix(_WRITE)
        second = str(relation.get_tuple_name(sets.OUT)).removeprefix(_READ)
        named = relation.set_tuple_name(sets.IN, first).set_tuple_name(sets.OUT, second)
        pairs[first, second] = named
    unfed = result.get_may_no_source().intersect_params(sets.admitted(nest))
    return Flow(pairs, not unfed.is_empty())
