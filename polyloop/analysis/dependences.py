"""Memory-based dependences: all pairs of instances that touch one cell, one of them writing."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal

import islpy as isl

from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.memo import memo
from polyloop.nest.model import Access, Array, Nest, Statement

Kind = Literal["flow", "anti", "output"]
KINDS: dict[tuple[bool, bool], Kind] = {
    (True, False): "flow",
    (False, True): "anti",
    (True, True): "output",
}


@dataclass(frozen=True, eq=False)
class Dependence:
    """`relation` maps instances of `source` to instances of `sink` that come later in the source.

    `accesses` are the pairs that cause it. A `relaxed` one belongs to a reduction that may be
    reordered, and constrains no schedule.
    """

    kind: Kind
    array: Array
    source: Statement
    sink: Statement
    relation: isl.Map
    accesses: tuple[tuple[Access, Access], ...]
    relaxed: bool = False
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def exact(self) -> bool:
        """False if it rests on a may-access, and so may hold pairs that never conflict."""
        return all(first.exact and second.exact for first, second in self.accesses)


def precedes(first: Statement, second: Statement) -> isl.Map:
    """The pairs of instances in which that of `first` runs earlier in the source."""
    equal = isl.Map.from_domain_and_range(
        *(isl.Set.universe(statement.domain.get_space()) for statement in (first, second))
    )
    earlier = isl.Map.empty(equal.get_space())
    for (loop, index), (other, other_index) in zip(first.source, second.source, strict=False):
        if loop is not other:
            break
        earlier |= equal & index.lt_map(other_index)
        equal &= index.eq_map(other_index)
    return earlier | equal if first.position < second.position else earlier


def between(source: Statement, sink: Statement) -> list[Dependence]:
    """Legal transformations keep the source order of these pairs, so they are computed once."""
    key = "dependences", sink
    if key not in memo(source):
        memo(source)[key] = _compute(source, sink)
    found: list[Dependence] = memo(source)[key]
    return found


def _compute(source: Statement, sink: Statement) -> list[Dependence]:
    groups: dict[tuple[Kind, Array, bool], list[tuple[Access, Access, isl.Map]]] = defaultdict(list)
    order = None
    for first, second in product(source.accesses, sink.accesses):
        if first.array is second.array and (first.write or second.write):
            tick()
            order = precedes(source, sink) if order is None else order
            pairs = first.relation.apply_range(second.relation.reverse()) & order
            if not pairs.is_empty():
                relaxed = first.relaxed is not None and first.relaxed == second.relaxed
                kind = KINDS[first.write, second.write]
                groups[kind, first.array, relaxed].append((first, second, pairs))
    found = []
    for (kind, array, relaxed), members in groups.items():
        relation = sets.joined(pairs for _, _, pairs in members)
        accesses = tuple((first, second) for first, second, _ in members)
        found.append(Dependence(kind, array, source, sink, relation, accesses, relaxed))
    return sorted(found, key=lambda dependence: list(KINDS.values()).index(dependence.kind))


def dependences(nest: Nest) -> list[Dependence]:
    """For any parameter values, including those that the guard rules out."""
    pairs = product(nest.statements, repeat=2)
    return [dependence for source, sink in pairs for dependence in between(source, sink)]
