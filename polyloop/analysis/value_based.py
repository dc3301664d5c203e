"""Value-based dependences: those with no certain write to the cell in between.

This subtracts the hidden pairs, as the definition says. isl's dataflow analysis fails on some
strided loops whose subscripts have remainders.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import islpy as isl

from polyloop.analysis.dependences import Dependence, dependences, precedes
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Access, Nest


def direct_dependences(nest: Nest) -> list[Dependence]:
    owners = {access: statement for statement in nest.statements for access in statement.accesses}

    @cache
    def ordered(first: Access, second: Access) -> isl.Map:
        """Each touch, as an instance with its cell, to the later touches of that cell."""
        order = precedes(owners[first], owners[second])
        if owners[first] is owners[second] and second.write and not first.write:
            order |= isl.Map.identity(order.get_space())
        same = isl.Map.identity(first.relation.get_space().range().map_from_set())
        pairs = order.product(same).intersect_domain(first.relation.wrap())
        return sets.coalesced(pairs.intersect_range(second.relation.wrap()))

    def direct(first: Access, second: Access, writes: list[Access]) -> isl.Map:
        pairs = ordered(first, second)
        for write in (write for write in writes if write.exact):
            tick()
            pairs = sets.coalesced(
                pairs - ordered(first, write).apply_range(ordered(write, second))
            )
            if pairs.is_empty():
                break
        return pairs.factor_domain()

    found = []
    for dependence in dependences(nest):
        writes = [a for a in owners if a.write and a.array is dependence.array]
        pairs = sets.joined(direct(*pair, writes) for pair in dependence.accesses)
        if not (pairs := pairs & dependence.relation).is_empty():
            # A may-write anywhere could be the real source, so the result rests on it too.
            causes = dependence.accesses + tuple((a, a) for a in writes if not a.exact)
            found.append(replace(dependence, relation=sets.coalesced(pairs), accesses=causes))
    return found
