"""A nest from isl text. It has no code, so it can be analysed and transformed but not emitted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import TypeVar

import islpy as isl

from polyloop.errors import InputError
from polyloop.nest import schedule, sets
from polyloop.nest.model import (
    Access,
    Array,
    Assumptions,
    Boundary,
    Counter,
    Nest,
    Parameter,
    Site,
    Statement,
    Stride,
)
from polyloop.nest.times import as_map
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
    arrays: dict[str, Array] = {}
    statements = []
    for position, (name, source) in enumerate(
        _sources(dict.fromkeys(domains, ()), domains, times, 0)
    ):
        part = domains[name]
        own = [
            (write, r.intersect_domain(part))
            for write, r in touched
            if r.get_tuple_name(sets.IN) == name
        ]
        accesses = tuple(a for write, relation in own for a in _accesses(relation, write, arrays))
        names = (part.get_dim_name(sets.SET, at) or f"i{at}" for at in range(part.dim(sets.SET)))
        by_name = {counter.name: counter for counter, _ in source}
        dimensions = tuple(by_name.get(n) or Counter(n, f"@{name}{n}") for n in names)
        statements.append(Statement(name, dimensions, part, accesses, source, position))
    spaces: list[isl.Set | isl.Map] = [*domains.values(), *(relation for _, relation in touched)]
    parameters = dict.fromkeys(name for space in spaces for name in space.get_var_dict(sets.PARAM))
    universe = sets.EVERYWHERE.params()
    nest = Nest(
        tuple(statements),
        tuple(Parameter(name, Var(Symbol(name, LONG))) for name in parameters),
        universe,
        Assumptions(universe),
        Boundary(),
        Site(),
        schedule.source_order(statements),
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
        for relation in sets.maps(as_map(order)):
            if not relation.is_single_valued():
                raise InputError(f"the schedule must give each instance one time: {relation}")
            name = str(relation.get_tuple_name(sets.IN))
            if name not in domains or domains[name].dim(sets.SET) != relation.dim(sets.IN):
                continue
            if not domains[name].is_subset(relation.domain()):
                raise InputError(f"the schedule leaves out instances of {name}")
            function = relation.as_pw_multi_aff()
            coordinates = (function.get_at(at) for at in range(relation.dim(sets.OUT)))
            times[name] = [sets.coalesced(c.gist(domains[name])) for c in coordinates]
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


_Loops = tuple[tuple[Counter, isl.PwAff], ...]


def _sources(
    loops: dict[str, _Loops],
    domains: dict[str, isl.Set],
    times: dict[str, list[isl.PwAff]],
    at: int,
) -> Iterator[tuple[str, _Loops]]:
    """The statements in their order, each with its loops.

    A coordinate that is constant for all of them orders them, and any other is a loop.
    """
    if all(at >= len(times[name]) for name in loops):
        yield from loops.items()
        return
    zeros = {name: sets.constant(0, isl.Set.universe(domains[name].get_space())) for name in loops}
    values = {name: times[name][at] if at < len(times[name]) else zeros[name] for name in loops}
    numbers = {name: sets.as_constant(value) for name, value in values.items()}
    if None not in numbers.values():
        for _, group in groupby(sorted(loops, key=lambda n: numbers[n] or 0), numbers.get):
            yield from _sources({name: loops[name] for name in group}, domains, times, at + 1)
        return
    first = next(name for name in loops if numbers[name] is None)
    part, value = domains[first], values[first]
    used = [k for k in range(part.dim(sets.SET)) if value.involves_dims(sets.IN, k, 1)]
    word = (part.get_dim_name(sets.SET, used[-1]) if used else None) or f"i{len(loops[first])}"
    counter = Counter(word, f"@{first}_{at}")
    inner = {name: (*own, (counter, values[name])) for name, own in loops.items()}
    yield from _sources(inner, domains, times, at + 1)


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
