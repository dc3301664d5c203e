"""A nest from isl text. It has no code, so it can be analysed and transformed but not emitted."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import islpy as isl

from polyloop.errors import InputError
from polyloop.nest import schedule, sets
from polyloop.nest.model import (
    Access,
    Array,
    Assumptions,
    Counter,
    Nest,
    Parameter,
    Statement,
    Stride,
)
from polyloop.tree.expr import Symbol, Var
from polyloop.tree.types import LONG, Float

_T = TypeVar("_T")
_DOUBLE = Float(64, "double")


def _parsed(kind: Callable[[str], _T], text: object, what: str) -> _T:
    try:
        return kind(str(text))
    except isl.Error:
        raise InputError(f"isl cannot read the {what}: {text}") from None


def from_isl(domain: object, reads: object, writes: object, order: object | None) -> Nest:
    instances = _parsed(isl.UnionSet, domain, "domain")
    found: list[isl.Set] = []
    instances.foreach_set(found.append)
    if not all(part.has_tuple_name() for part in found):
        raise InputError("every statement in the domain needs a name, as in { S[i] : ... }")
    domains = {str(part.get_tuple_name()): part for part in found}
    domains = {
        name: domains[name]
        for name in sorted(domains, key=lambda name: str(domain).find(f"{name}["))
    }
    touched = [
        (write, relation)
        for write, text in ((False, reads), (True, writes))
        for relation in sets.maps(_parsed(isl.UnionMap, text, "accesses"))
    ]
    for _, relation in touched:
        owner = domains.get(str(relation.get_tuple_name(sets.IN)))
        if (
            owner is None
            or owner.dim(sets.SET) != relation.dim(sets.IN)
            or not relation.has_tuple_name(sets.OUT)
        ):
            raise InputError(
                f"an access must map a statement of the domain to a named array: {relation}"
            )

    times = _times(domains, order)
    counters: dict[tuple[object, ...], Counter] = {}
    arrays: dict[str, Array] = {}
    statements = []
    for position, name in enumerate(sorted(domains, key=lambda name: _outline(times[name]))):
        part = domains[name]
        own = [
            (write, r.intersect_domain(part))
            for write, r in touched
            if r.get_tuple_name(sets.IN) == name
        ]
        accesses = tuple(a for write, relation in own for a in _accesses(relation, write, arrays))
        source = tuple(_loops(part, times[name], counters))
        names = (part.get_dim_name(sets.SET, at) or f"i{at}" for at in range(part.dim(sets.SET)))
        by_name = {counter.name: counter for counter, _ in source}
        dimensions = tuple(by_name.get(n) or Counter(n, f"@{name}{n}") for n in names)
        statements.append(Statement(name, dimensions, part, accesses, source, position))
    spaces: list[isl.Set | isl.Map] = [*domains.values(), *(relation for _, relation in touched)]
    parameters = dict.fromkeys(name for space in spaces for name in space.get_var_dict(sets.PARAM))
    universe = sets.EVERYWHERE.params()
    nest = Nest(
        tuple(statements),
        schedule.source_order(statements),
        tuple(Parameter(name, Var(Symbol(name, LONG))) for name in parameters),
        universe,
        Assumptions(universe),
    )
    if not schedule.as_map(nest).is_injective():
        raise InputError("the schedule must give every instance a time of its own")
    return nest


def _times(domains: dict[str, isl.Set], order: object | None) -> dict[str, list[isl.PwAff]]:
    """Each statement's time, coordinate by coordinate.

    By default, neighbouring statements share the loops that they name alike.
    """
    times: dict[str, list[isl.PwAff]] = {}
    if order is not None:
        for relation in sets.maps(_parsed(isl.UnionMap, order, "schedule")):
            if not relation.is_single_valued():
                raise InputError(f"the schedule must give each instance one time: {relation}")
            function = relation.as_pw_multi_aff()
            coordinates = [function.get_at(at) for at in range(relation.dim(sets.OUT))]
            times[str(relation.get_tuple_name(sets.IN))] = coordinates
        if missing := domains.keys() - times.keys():
            raise InputError(f"the schedule leaves out {', '.join(sorted(missing))}")
        return times
    before: list[tuple[str | None, int]] = []
    for position, (name, part) in enumerate(domains.items()):
        universe, times[name] = isl.Set.universe(part.get_space()), []
        here: list[tuple[str | None, int]] = []
        for at in range(part.dim(sets.SET)):
            counter = part.get_dim_name(sets.SET, at)
            shared = here == before[:at] and at < len(before) and before[at][0] == counter
            here.append(before[at] if shared else (counter, position))
            times[name] += [sets.constant(here[-1][1], universe), sets.dimension(part, at)]
        times[name].append(sets.constant(position, universe))
        before = here
    return times


def _outline(time: list[isl.PwAff]) -> list[int]:
    return [sets.as_constant(coordinate) or 0 for coordinate in time]


def _loops(
    part: isl.Set, time: list[isl.PwAff], counters: dict[tuple[object, ...], Counter]
) -> list[tuple[Counter, isl.PwAff]]:
    """A constant coordinate orders statements, and any other is a loop."""
    loops: list[tuple[Counter, isl.PwAff]] = []
    path: tuple[int | None, ...] = ()
    for coordinate in time:
        number = sets.as_constant(coordinate)
        mixed = (
            (*path, None) in counters
            if number is not None
            else any(key[:-1] == path and key[-1] is not None for key in counters)
        )
        if mixed:
            raise InputError(
                "a schedule coordinate is a loop for one statement and a constant for another"
            )
        path = (*path, number)
        used = [at for at in range(part.dim(sets.SET)) if coordinate.involves_dims(sets.IN, at, 1)]
        name = (part.get_dim_name(sets.SET, used[-1]) if used else None) or f"i{len(loops)}"
        counter = counters.setdefault(path, Counter(name, f"@{len(counters)}"))
        if number is None:
            loops.append((counter, coordinate))
    return loops


def _accesses(relation: isl.Map, write: bool, arrays: dict[str, Array]) -> list[Access]:
    """One access for each part of the map. One that is no function is a may-access."""
    name, rank = str(relation.get_tuple_name(sets.OUT)), relation.dim(sets.OUT)
    strides = tuple(Stride(8, (None,) * (rank - 1 - at)) for at in range(rank))
    array = arrays.setdefault(
        name, Array(name, None, _DOUBLE, name + "[{}]" * rank, strides, (None,) * rank)
    )
    if len(array.strides) != rank:
        raise InputError(f"{name} is used with {len(array.strides)} and with {rank} subscripts")
    found = []
    for part in map(isl.Map.from_basic_map, relation.get_basic_maps()):
        subscripts: list[isl.PwAff | None] = []
        for at in range(rank):
            one = part.project_out(sets.OUT, at + 1, rank - at - 1).project_out(sets.OUT, 0, at)
            subscripts.append(
                one.as_pw_multi_aff().get_at(0).gist(part.domain())
                if one.is_single_valued()
                else None
            )
        found.append(
            Access(array, write, part, tuple(subscripts), place=Var(Symbol(name, _DOUBLE)))
        )
    return found
