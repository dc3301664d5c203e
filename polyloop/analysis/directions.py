"""Exact direction vectors and distances: a summary of a dependence, for people and heuristics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import islpy as isl

from polyloop.analysis.dependences import Dependence
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Band, Nest
from polyloop.nest.schedule import Placement

Vector = tuple[str, ...]


@dataclass(frozen=True)
class Summary:
    """A dependence between two leaves of the schedule, over the loops around both.

    `relation` has this build's macro values in it.
    """

    dependence: Dependence
    loops: tuple[str, ...]
    directions: tuple[Vector, ...]
    distance: tuple[int, ...] | None
    relation: isl.Map


def restricted(dependence: Dependence, source: Placement, sink: Placement) -> isl.Map:
    relation = dependence.relation
    if source.leaf.part is not None:
        relation = relation.intersect_domain(source.leaf.part)
    return relation if sink.leaf.part is None else relation.intersect_range(sink.leaf.part)


def differences(relation: isl.Map, source: str, sink: str, bands: Sequence[Band]) -> isl.Set:
    """The sink's indices minus the source's, for each pair."""
    first, second = (
        sets.relation(isl.Set.universe(space), [band.index[name] for band in bands])
        for space, name in (
            (relation.get_space().domain(), source),
            (relation.get_space().range(), sink),
        )
    )
    return relation.apply_domain(first).apply_range(second).deltas()


def vectors(deltas: isl.Set, at: int = 0) -> Iterator[Vector]:
    tick()
    if deltas.is_empty():
        return
    if at == deltas.dim(sets.SET):
        yield ()
        return
    index = sets.dimension(deltas, at)
    for sign, part in (
        ("<", index.pos_set()),
        ("=", index.zero_set()),
        (">", index.neg().pos_set()),
    ):
        yield from ((sign, *rest) for rest in vectors(deltas & part, at + 1))


def _single(deltas: isl.Set) -> tuple[int, ...] | None:
    deltas = deltas.project_out(sets.PARAM, 0, deltas.dim(sets.PARAM))
    point = deltas.sample_point()
    if not deltas.is_subset(isl.Set.from_point(point)):
        return None
    return tuple(sets.coordinates(point, sets.SET))


def summaries(nest: Nest, found: Sequence[Dependence]) -> list[Summary]:
    """Those that occur in this build, for parameter values that pass the guard."""
    valid, known = sets.in_this_build(nest), sets.known_values(nest)
    placed = schedule.placements(nest)
    result = []
    for dependence in found:
        sources = [p for p in placed if p.statement is dependence.source]
        sinks = [p for p in placed if p.statement is dependence.sink]
        for source, sink in ((source, sink) for source in sources for sink in sinks):
            relation = restricted(dependence, source, sink)
            if (occurring := relation.intersect_params(valid)).is_empty():
                continue
            bands = source.shared(sink)
            deltas = differences(occurring, source.statement.name, sink.statement.name, bands)
            shown = sets.specialised(relation, known).drop_unused_params()
            loops = tuple(band.counter.name for band in bands)
            result.append(
                Summary(dependence, loops, tuple(vectors(deltas)), _single(deltas), shown)
            )
    return result
