"""Neighbours that come from tables, such as `west[x]`, which is `x - 1` away from the edges."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import islpy as isl

from polyloop.nest import schedule, sets
from polyloop.nest.model import (
    Access,
    Affine,
    Band,
    Counter,
    Entry,
    Margin,
    Nest,
    Parameter,
    Statement,
)
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.split import in_parts
from polyloop.tree.expr import Expr, Symbol, Var, rewrite, walk
from polyloop.tree.stmt import map_expressions, parts_in
from polyloop.tree.types import INT, LONG, Int


def _candidates(nest: Nest) -> Iterator[Arguments]:
    return ((chain[-1],) for chain in moves.plain_chains(nest) if has_neighbours(nest, chain[-1]))


@searched(_candidates, moves.SHAPING, 0.3)
def neighbours(nest: Nest, loop: str) -> Nest:
    """Give a loop of their own to the iterations in which its tables of subscripts count up by one.

        for x: A[west[x]]   ->   for x < m: A[west[x]]; for m <= x < n - m: A[x + d]; ...

    The guard finds the offset `d` of each table, and the margin `m`. With other tables the margin
    covers the whole loop, so the code is right for any.
    """
    result = names.each_named(nest, loop, _followed)
    message = f"no subscript comes from a table that {loop} walks along"
    return remarked(nest, "neighbours", "NotSplit", message, False) if result is nest else result


def _uses(nest: Nest, band: Band) -> Iterator[tuple[Access, Entry]]:
    """The accesses whose last subscript is an entry that only this loop chooses."""
    found = [placement.statement for placement in schedule.inside(nest, band)]
    if band.tile or not all(band.counter in statement.counters for statement in found):
        return
    for access in (a for statement in found for a in statement.accesses):
        if (lookup := access.lookup) and lookup.is_sure and access.array.private is None:
            for entry in (e for e in lookup.entries if e.counters == (band.counter,)):
                rest = sets.names(lookup.formulas[-1].sub(sets.variable(entry.key)))
                yield from [] if any(map(sets.is_counter, rest)) else [(access, entry)]


def has_neighbours(nest: Nest, band: Band) -> bool:
    """Whether a table leads into rows like one that the loop walks along, unlike a sparse row."""
    used = {access.array for access, _ in _uses(nest, band)}
    lengths = [length for array in used if array.extents[1:] and (length := array.extents[-1])]
    for statement in (p.statement for p in schedule.inside(nest, band) if used):
        at = statement.counters.index(band.counter)
        for access in (a for a in statement.accesses if a.array.strides):
            index, length = access.subscripts[-1], access.array.extents[-1]
            is_alike = length and access.array.extents[1:] and any(map(length.is_equal, lengths))
            if index and index.involves_dims(sets.IN, at, 1) and (access.array in used or is_alike):
                return True
    return False


def _followed(nest: Nest, band: Band) -> Nest:
    entries = list(dict.fromkeys(entry for _, entry in _uses(nest, band)))
    if not (margin := _margin(nest, band.counter, entries)):
        return nest
    found = (margin.width, *(offset for _, offset in margin.offsets))
    counter, width = sets.variable(band.counter.key), sets.variable(margin.width.name)
    types = nest.types & width.nonneg_set().params()
    for offset in found[1:]:
        types &= sets.between(sets.variable(offset.name), INT.low, INT.high).params()
    assumptions = replace(nest.assumptions, margins=(*nest.assumptions.margins, margin))
    nest = replace(nest, parameters=nest.parameters + found, types=types, assumptions=assumptions)
    runs = sets.without_counters(margin.where)
    below = counter.lt_set(margin.first.add(width)) | runs.complement()
    above = counter.gt_set(margin.last.sub(width)) - below
    inside = (below | above).complement()
    regions = [below, inside, above][:: band.sign]

    def pieces(placement: schedule.Placement) -> list[isl.Set]:
        own = placement.statement
        return [own.domain & sets.domain_of(where, own.name, own.counters) for where in regions]

    def finished(at: int, part: Statement) -> Statement:
        return _without_tables(part, margin) if at == 1 else part

    result = in_parts(nest, band, pieces, finished)
    tables = ", ".join(dict.fromkeys(f"`{entry.table}`" for entry, _ in margin.offsets))
    message = f"{band.counter.name} needs no lookups wherever the entries of {tables} rise by one"
    return remarked(result, "neighbours", "Split", message)


def _margin(nest: Nest, counter: Counter, entries: list[Entry]) -> Margin | None:
    """For the tables that are read at the same iterations as the first, if those have no gaps."""
    if not entries:
        return None
    where, value = entries[0].where, sets.variable(counter.key)
    first, last = (sets.coalesced(sets.extreme(where, counter.key, end)) for end in (False, True))
    if not (first.le_set(value) & value.le_set(last)).is_subset(where):
        return None
    taken = {parameter.name for parameter in nest.parameters}

    def parameter(name: str, kind: Int) -> Parameter:
        name = sets.fresh(sets.isl_name(name), taken)
        return Parameter(name, Var(Symbol(name, kind)), typical=1, is_found=True)

    alike = (entry for entry in entries if entry.where.is_equal(where))
    offsets = tuple((e, parameter(f"{e.table}_offset", INT)) for e in alike)
    return Margin(counter, where, first, last, parameter(f"{counter.name}_margin", LONG), offsets)


def _without_tables(statement: Statement, margin: Margin) -> Statement:
    counter = sets.variable(margin.counter.key)
    values = {entry: counter.add(sets.variable(offset.name)) for entry, offset in margin.offsets}
    forms: dict[Expr, Expr] = {e.load: Affine(value, e.load.type) for e, value in values.items()}
    places: dict[Expr, Expr] = {}
    # Accesses with one place, as through pointers that take turns, change together or not at all.
    kept = {a.place for a in statement.accesses if not (a.lookup and a.lookup.is_sure)}

    def plain(access: Access) -> Access:
        lookup = access.lookup
        if (
            not (lookup and access.place)
            or access.place in kept
            or access.array.private is not None
        ):
            return access
        own = [entry for entry in lookup.entries if entry in values]
        if not own:
            return access
        formulas = lookup.formulas
        for entry in own:
            formulas = tuple(sets.value_at(f, entry.key, values[entry]) for f in formulas)
        rest = tuple(entry for entry in lookup.entries if entry not in own)
        keys = {entry.key for entry in rest}
        subscripts = tuple(
            sets.on_domain(f, statement.name, statement.counters)
            if keys.isdisjoint(sets.names(f))
            else None
            for f in formulas
        )
        relation = sets.relation(access.relation.domain(), subscripts)
        place = places.setdefault(access.place, rewrite(lookup.place, forms.get))
        return replace(
            access,
            relation=relation.set_tuple_name(sets.OUT, access.array.name),
            subscripts=subscripts,
            place=place,
            lookup=replace(lookup, place=place, formulas=formulas, entries=rest) if rest else None,
        )

    # A place may lie in the subscript of another.
    accesses = [
        replace(access, place=access.place and rewrite(access.place, places.get))
        for access in list(map(plain, statement.accesses))
    ]
    body = map_expressions(statement.body, lambda expr: rewrite(expr, places.get))
    before, after = (
        {*parts_in(code), *(p for guard in statement.guards for p in walk(guard))}
        for code in (statement.body, body)
    )
    unused = before - after
    return replace(
        statement, body=body, accesses=tuple(a for a in accesses if a.place not in unused)
    )
