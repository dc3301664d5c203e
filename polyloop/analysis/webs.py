"""Scalars and arrays whose values stay within one iteration, which can then have its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import islpy as isl

from polyloop.analysis.dependences import precedes
from polyloop.analysis.flow import flow
from polyloop.nest import sets
from polyloop.nest.memo import memo
from polyloop.nest.model import Array, Counter, Nest, Statement
from polyloop.tree.expr import Call, Var
from polyloop.tree.types import Complex, Float, Int


@dataclass(frozen=True)
class Web:
    """Statements that pass values to each other, never across an iteration of `counters`.

    `last` holds the instances that write the values which may be read after the nest.
    """

    statements: tuple[Statement, ...]
    counters: tuple[Counter, ...]
    last: Mapping[str, isl.Set]


def webs(nest: Nest, array: Array) -> list[Web] | None:
    """None unless every read of the array is fed from inside the nest."""
    if array.private is not None or not (array.strides or isinstance(array.root, Var)):
        return None
    users = [s for s in nest.statements if any(a.array is array for a in s.accesses)]
    key = "webs", array, tuple(users)
    if key not in memo(users[0]):
        memo(users[0])[key] = _find_webs(nest, array, users)
    found: list[Web] | None = memo(users[0])[key]
    return found


def _find_webs(nest: Nest, array: Array, users: list[Statement]) -> list[Web] | None:
    accesses = [a for statement in users for a in statement.accesses if a.array is array]
    if array.strides:
        is_dead = isinstance(array.root, Var) and array.root.symbol in nest.boundary.scratch
        live, can_move = not is_dead, _is_scratch(array, users, is_dead)
    else:
        assert isinstance(array.root, Var)
        symbol = array.root.symbol
        live = symbol in nest.boundary.live or symbol.storage in ("global", "static")
        can_move = all(access.place == array.root for access in accesses)
    if not can_move:
        return None
    # Where a may-write does not happen, the old value lives on, so it counts as a read too.
    sinks = [a for a in accesses if (live and not a.exact if a.write else not a.is_fed)]
    values = flow(nest, array, sinks)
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


def _is_scratch(array: Array, users: list[Statement], is_dead: bool) -> bool:
    """Whether its cells are known, and the first statement to use it fills them more than once.

    Unless it `is_dead` afterwards, it must be known which write is the last to each.
    """
    for statement in users:
        own = [access for access in statement.accesses if access.array is array]
        others = {access.place for access in statement.accesses if access.array is not array}
        writes = [access for access in own if access.write]
        if not all(a.place and a.place not in others and all(a.subscripts) for a in own):
            return False
        is_sure = not writes[1:] and all(a.exact for a in writes)
        if not (is_dead or is_sure) or any(isinstance(a.place, Call) for a in own):
            return False
    first = [a for a in users[0].accesses if a.array is array and not a.is_fed]
    is_number = isinstance(array.element, Int | Float | Complex)
    return is_number and all(a.write and not a.relation.is_injective() for a in first)


def _last_writes(array: Array, users: list[Statement]) -> dict[str, isl.Set]:
    writing = {}
    for statement in users:
        parts = [a.relation for a in statement.accesses if a.array is array and a.write]
        if parts:
            writing[statement] = sets.joined(parts)
    last = {}
    for statement, cells in writing.items():
        instances = cells.domain()
        for other, later in writing.items():
            instances -= (precedes(statement, other) & cells.apply_range(later.reverse())).domain()
        if not instances.is_empty():
            last[statement.name] = sets.coalesced(instances)
    return last
