"""Scalars whose values stay within one iteration, so that each iteration can have its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import islpy as isl

from polyloop.analysis.dependences import precedes
from polyloop.analysis.flow import flow
from polyloop.nest import sets
from polyloop.nest.memo import memo
from polyloop.nest.model import Array, Counter, Nest, Statement
from polyloop.tree.expr import Var


@dataclass(frozen=True)
class Web:
    """Statements that pass values to each other, never across an iteration of `counters`.

    `last` holds the instances that write the value which is read after the nest.
    """

    statements: tuple[Statement, ...]
    counters: tuple[Counter, ...]
    last: Mapping[str, isl.Set]


def webs(nest: Nest, array: Array) -> list[Web] | None:
    """None unless the array is a scalar whose every read is fed from inside the nest."""
    if array.strides or array.private is not None or not isinstance(array.root, Var):
        return None
    users = [s for s in nest.statements if any(a.array is array for a in s.accesses)]
    key = "webs", array, tuple(users)
    if key not in memo(users[0]):
        memo(users[0])[key] = _find_webs(nest, array, users)
    found: list[Web] | None = memo(users[0])[key]
    return found


def _find_webs(nest: Nest, array: Array, users: list[Statement]) -> list[Web] | None:
    assert isinstance(array.root, Var)
    accesses = [a for statement in users for a in statement.accesses if a.array is array]
    if any(access.place != array.root for access in accesses):
        return None
    # A may-write passes the old value on where it does not happen, so it counts as a read too.
    sinks = [access for access in accesses if not (access.write and access.exact)]
    values = flow(nest, array, sinks)
    symbol = array.root.symbol
    live = symbol in nest.live or symbol.storage in ("global", "static")
    if values.unfed or (live and any(statement.guards for statement in users)):
        return None
    groups = {statement.name: [statement] for statement in users}
    for first, second in values.pairs:
        if groups[first] is not groups[second]:
            merged = groups[first] + groups[second]
            groups.update({statement.name: merged for statement in merged})
    last = _last_writes(array, users) if live else {}
    found = []
    for members in {id(group): group for group in groups.values()}.values():
        names = {statement.name for statement in members}
        pairs = [relation for (first, _), relation in values.pairs.items() if first in names]
        counters = tuple(
            counter
            for at, counter in enumerate(members[0].counters)
            if all(counter in statement.counters for statement in members)
            and all(
                relation.is_subset(relation.equate(sets.IN, at, sets.OUT, at)) for relation in pairs
            )
        )
        found.append(Web(tuple(members), counters, {n: s for n, s in last.items() if n in names}))
    return found


def _last_writes(array: Array, users: list[Statement]) -> dict[str, isl.Set]:
    writing = {}
    for statement in users:
        parts = [a.relation.domain() for a in statement.accesses if a.array is array and a.write]
        if parts:
            writing[statement] = sets.joined(parts)
    last = {}
    for statement, instances in writing.items():
        for other, later in writing.items():
            instances -= precedes(statement, other).intersect_range(later).domain()
        if not instances.is_empty():
            last[statement.name] = sets.coalesced(instances)
    return last
