"""Value-based dependences: those with no certain write to the cell in between."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

import islpy as isl

from polyloop.analysis.dependences import Dependence, dependences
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


def _union(maps: Iterable[isl.Map]) -> isl.UnionMap:
    return reduce(isl.UnionMap.union, map(isl.UnionMap.from_map, maps), isl.UnionMap("{}"))


def _source_times(nest: Nest, statements: list[Statement]) -> isl.UnionMap:
    """Within an instance, the reads come before the writes."""
    found = schedule.placements(nest, schedule.source_order(statements))
    depth = max(len(placement.bands) for placement in found)
    times = []
    for placement in found:
        stamp = schedule.timestamps(placement, depth).add_dims(sets.OUT, 1)
        for phase, tag in enumerate((_READ, _WRITE)):
            times.append(_tagged(stamp.fix_val(sets.OUT, 2 * depth + 1, sets.val(phase)), tag))
    return _union(times)


def flow(
    nest: Nest, array: Array, sinks: list[Access], sources: list[Access], sinks_read: bool
) -> Flow:
    """From each sink back to the sources that no must-write hides. A may-write hides nothing."""
    touching = [s for s in nest.statements if any(a.array is array for a in s.accesses)]
    writes = [a for s in touching for a in s.accesses if a.array is array and a.write]

    def relations(accesses: Iterable[Access]) -> isl.UnionMap:
        return _union(_tagged(a.relation, _WRITE if a.write else _READ) for a in accesses)

    wanted = _union(_tagged(a.relation, _READ if sinks_read else _WRITE) for a in sinks)
    info = isl.UnionAccessInfo.from_sink(wanted).set_may_source(relations(sources))
    info = info.set_must_source(relations(write for write in writes if write.exact))
    result = info.set_schedule_map(_source_times(nest, touching)).compute_flow()
    expected = {_WRITE if access.write else _READ for access in sources}
    pairs: dict[tuple[str, str], isl.Map] = {}
    for relation in sets.maps(result.get_may_dependence()):
        (tag, first), (_, second) = (
            str(relation.get_tuple_name(end)).split() for end in (sets.IN, sets.OUT)
        )
        if tag + " " in expected:
            pairs[first, second] = relation.set_tuple_name(sets.IN, first).set_tuple_name(
                sets.OUT, second
            )
    unfed = result.get_may_no_source().intersect_params(sets.admitted(nest))
    return Flow(pairs, not unfed.is_empty())


def value_based(nest: Nest) -> list[Dependence]:
    flows: dict[tuple[Array, str], Flow] = {}
    found = []
    for dependence in dependences(nest):
        array, kind = dependence.array, dependence.kind
        accesses = [a for s in nest.statements for a in s.accesses if a.array is array]
        if (array, kind) not in flows:
            sinks = [a for a in accesses if a.write != (kind == "flow")]
            sources = [a for a in accesses if a.write != (kind == "anti")]
            flows[array, kind] = flow(nest, array, sinks, sources, sinks_read=kind == "flow")
        pairs = flows[array, kind].pairs.get((dependence.source.name, dependence.sink.name))
        if pairs is not None and not (direct := pairs & dependence.relation).is_empty():
            # A may-write anywhere could be the real source, so the result rests on it too.
            unsure = tuple((a, a) for a in accesses if a.write and not a.exact)
            causes = dependence.accesses + unsure
            found.append(replace(dependence, relation=direct.coalesce(), accesses=causes))
    return found
