"""A schedule that the user wrote for isl."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from typing import NamedTuple

import islpy as isl

from polyloop.analysis.legality import Miscount
from polyloop.analysis.witness import Miscounted
from polyloop.errors import InputError, NoSuchLoop, Unknown
from polyloop.nest import schedule, sets, times
from polyloop.nest.budget import tick
from polyloop.nest.model import Band, Leaf, Nest, Statement, Tree
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.names import Word
from polyloop.transform.reschedule import band_over
from polyloop.transform.tile import over_tiles

_ACTION = "take this schedule"


class _Piece(NamedTuple):
    """Instances whose time is one tuple of formulas."""

    statement: Statement
    part: isl.Set
    time: list[isl.PwAff]


def impose(nest: Nest, times_of: Word) -> Nest:
    """Run the instances in the order of their times, and those that tie as the source does.

        for i: for j: S0   ->   for j: for i: S0      ({ S0[i, j] -> [j, i] })

    Raises `Illegal` if an instance gets no time or several, or a dependence would be reversed.
    """
    if not all(statement.domain.is_bounded() for statement in nest.statements):
        raise Unknown(f"cannot {_ACTION}: only a test on data ends one of the loops")
    relations = _relations(nest, times.as_map(times_of))
    length = max((relation.dim(sets.OUT) for relation in relations.values()), default=0)
    relations = {s: _padded(relation, length) for s, relation in relations.items()}
    running = (r.intersect_domain(s.domain) for s, r in relations.items())
    if not sets.union_map(running).is_injective():
        source = schedule.placements(nest, schedule.source_order(nest.statements))
        depth = max(len(placement.bands) for placement in source)
        ties = {p.statement: schedule.timestamps(p, depth) for p in source}
        relations = {s: relation.flat_range_product(ties[s]) for s, relation in relations.items()}
    pieces = [piece for s, relation in relations.items() for piece in _pieces(nest, s, relation)]
    result = rescheduled(nest, _tree(pieces, 0, ()), _ACTION)
    return remarked(result, "schedule", "Rescheduled", "took the given schedule")


def _relations(nest: Nest, given: isl.UnionMap) -> dict[Statement, isl.Map]:
    found: dict[Statement, isl.Map] = {}
    for relation in sets.maps(given):
        statement = nest.by_name.get(str(relation.get_tuple_name(sets.IN)))
        if statement is None or statement.domain.dim(sets.SET) != relation.dim(sets.IN):
            forms = (f"{s.name}[{', '.join(c.name for c in s.counters)}]" for s in nest.statements)
            raise NoSuchLoop(f"{relation} is of no statement here; there are {', '.join(forms)}")
        if unknown := set(sets.names(relation)) - {p.name for p in nest.parameters}:
            raise NoSuchLoop(f"the nest has no parameter named {min(unknown)}")
        if statement in found:
            raise InputError(f"the times of {statement.name} must all be tuples of one kind")
        plain = relation.flatten_range().reset_tuple_id(sets.OUT)
        found[statement] = plain.drop_unused_params()
    return {statement: found[statement] for statement in nest.statements if statement in found}


def _padded(relation: isl.Map, length: int) -> isl.Map:
    for at in range(relation.dim(sets.OUT), length):
        relation = relation.add_dims(sets.OUT, 1).fix_val(sets.OUT, at, sets.val(0))
    return relation


def _pieces(nest: Nest, statement: Statement, relation: isl.Map) -> list[_Piece]:
    running = relation.intersect_domain(statement.domain)
    if not running.is_single_valued():
        twice = (running - running.lexmin()).domain()
        if not twice.intersect_params(sets.admitted(nest)).is_empty():
            raise Miscounted(_ACTION, Miscount(statement, twice, is_repeated=True))
    function = relation if relation.is_single_valued() else running.lexmin()
    found: dict[str, _Piece] = {}
    parts: list[tuple[isl.Set, isl.MultiAff]] = []
    function.as_pw_multi_aff().foreach_piece(lambda *piece: parts.append(piece))
    for where, values in parts:
        if not (part := statement.domain & where).is_empty():
            time = [isl.PwAff.from_aff(values.get_at(at)) for at in range(values.dim(sets.OUT))]
            earlier = found.get(str(values))
            part = sets.coalesced(earlier.part | part) if earlier else part
            found[str(values)] = _Piece(statement, part, time)
    return list(found.values())


def _tree(pieces: Sequence[_Piece], at: int, outer: tuple[Band, ...]) -> Tree:
    """A coordinate that is constant in every piece orders them, and any other is a loop."""
    tick()
    if not pieces or at == len(pieces[0].time):
        return tuple(
            Leaf(p.statement.name, None if p.statement.domain.is_subset(p.part) else p.part)
            for p in pieces
        )
    if all(piece.time[at].is_cst() for piece in pieces):
        ordered = sorted(pieces, key=lambda piece: sets.as_constant(piece.time[at]) or 0)
        groups = groupby(ordered, key=lambda piece: sets.as_constant(piece.time[at]))
        return tuple(node for _, group in groups for node in _tree(list(group), at + 1, outer))
    statements = tuple(dict.fromkeys(piece.statement for piece in pieces))
    index = {s.name: _index([p for p in pieces if p.statement is s], at) for s in statements}
    if len(pieces) == 1 and _is_fixed(pieces[0], pieces[0].time[at], outer):
        return _tree(pieces, at + 1, outer)
    band = _band(statements, index, outer)
    return (replace(band, body=_tree(pieces, at + 1, (*outer, band))),)


def _index(pieces: Sequence[_Piece], at: int) -> isl.PwAff:
    first = pieces[0].time[at]
    if all(piece.part.is_subset(piece.time[at].eq_set(first)) for piece in pieces):
        return first
    return reduce(isl.PwAff.union_add, (p.time[at].intersect_domain(p.part) for p in pieces))


def _is_fixed(piece: _Piece, value: isl.PwAff, outer: tuple[Band, ...]) -> bool:
    """Whether the loops around leave it one value, so that it needs no loop."""
    around = sets.relation(piece.part, [band.index[piece.statement.name] for band in outer])
    return around.reverse().apply_range(value.as_map()).is_single_valued()


def _band(
    statements: tuple[Statement, ...], index: dict[str, isl.PwAff], outer: tuple[Band, ...]
) -> Band:
    """Tiles, and the loops within them, take the form that `tile` gives and the models know."""
    deepest = max(statements, key=lambda statement: len(statement.source))
    taken = {band.counter.name for band in outer}
    for depth, (counter, _) in enumerate(deepest.source):
        if not all(len(s.source) > depth for s in statements):
            break
        plain = Band(counter, {s.name: s.source[depth][1] for s in statements}, ())
        for width in _divisors(index[deepest.name]) if abs(counter.step) == 1 else ():
            tiles = over_tiles(plain, width, set(taken))
            numbers = {name: sets.floor_divided(e, width) for name, e in plain.index.items()}
            within = {name: e.sub(tiles.index[name]) for name, e in plain.index.items()}
            if _agree(statements, index, tiles.index) or _agree(statements, index, numbers):
                return tiles
            is_cut = any(_agree(statements, band.index, tiles.index) for band in outer)
            if is_cut and counter.name not in taken and _agree(statements, index, within):
                return plain
    return band_over(statements, index, tuple(band.counter for band in outer))


def _divisors(index: isl.PwAff) -> set[int]:
    divs = (
        aff.get_div(at) for _, aff in index.get_pieces() for at in range(aff.dim(isl.dim_type.div))
    )
    return {int(div.get_denominator_val().to_python()) for div in divs}


def _agree(
    statements: tuple[Statement, ...], one: Mapping[str, isl.PwAff], other: Mapping[str, isl.PwAff]
) -> bool:
    return all(s.domain.is_subset(one[s.name].eq_set(other[s.name])) for s in statements)
