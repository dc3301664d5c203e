"""Reading an array itself, where a tile of it was copied to a scratch array."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

import islpy as isl

from polyloop.lift.arrays import Arrays, Subscripts
from polyloop.lift.execute import Draft
from polyloop.lift.places import MovingPointer, Path, resolve
from polyloop.lift.tiles import bodies
from polyloop.lift.touches import Touch, Touches
from polyloop.nest import sets
from polyloop.nest.model import Counter
from polyloop.tree.expr import (
    Call,
    Cast,
    Expr,
    Symbol,
    Var,
    is_load,
    relocate,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import Assign, Evaluate, all_expressions


def names(draft: Draft, symbol: Symbol) -> bool:
    code = (*all_expressions([draft.body]), *draft.forms.values(), *draft.guards)
    return any(symbol in symbols(expr) for expr in code)


def forwarded(
    drafts: list[Draft], scratch: Symbol, tiles: Collection[Counter], arrays: Arrays
) -> tuple[list[Draft], list[Draft]] | None:
    """The drafts without the copy, and others that stand for their new reads.

        for kk: T[kk] = B[start + kk];  for k: use(T[k - start])   ->   for k: use(B[k])

    That is right if nothing writes B in the meantime. None unless one statement in a loop over
    `tiles` fills the array, and each read gets a cell which that has just written once.
    """
    users = [draft for draft in drafts if names(draft, scratch)]
    if not users or not isinstance((copy := users[0]).body, Assign) or copy.guards:
        return None
    value = loaded = substitute(copy.body.value, copy.forms)
    while isinstance(loaded, Cast):
        loaded = loaded.operand
    is_plain = is_load(loaded) and not any(isinstance(part, Call) for part in walk(value))
    uses = [(draft, *use) for draft in users for use in _uses(draft, scratch, arrays)]
    if (
        not is_plain
        or set(tiles).isdisjoint(copy.counters)
        or not uses[1:]
        or uses[0][0] is not copy
    ):
        return None
    if any(
        touch.write != (draft is copy) or path.key != uses[0][2].key for draft, touch, path in uses
    ):
        return None
    _, (written, *read) = arrays.build([(touch, path) for _, touch, path in uses])
    places: dict[Draft, dict[Expr, Expr]] = {draft: {} for draft in users[1:]}
    for (draft, touch, _), subscripts in zip(uses[1:], read, strict=True):
        own = [counter for counter in copy.counters if counter not in draft.counters]
        source = _source(copy, written, touch.site.where, subscripts, own)
        if touch.place.type != value.type or source is None or not set(tiles).isdisjoint(own):
            return None
        places[draft][touch.place] = value
        for counter, index in zip(own, source, strict=True):
            places[draft][touch.place] = bodies.at(places[draft][touch.place], counter.key, index)
    new = {d: bodies.changed(d, partial(relocate, places=own)) for d, own in places.items()}
    if any(names(draft, scratch) for draft in new.values()):
        return None
    reads = [
        replace(draft, body=Evaluate(load, draft.body.origin), guards=(), forms={})
        for draft, own in places.items()
        for load in own.values()
    ]
    return [new.get(draft, draft) for draft in drafts if draft is not copy], reads


def _uses(draft: Draft, scratch: Symbol, arrays: Arrays) -> list[tuple[Touch, Path]]:
    """Each is taken to be made by every instance."""
    converter, found = arrays.converter, []
    for touch in Touches(draft, converter):
        with suppress(MovingPointer):
            path = resolve(touch.closed, converter.is_invariant, lambda _: False)
            is_whole = touch.closed == substitute(touch.place, draft.forms)
            if path.root == Var(scratch) and path.subscripts and is_whole:
                found.append((replace(touch, site=replace(touch.site, where=draft.where)), path))
    return found


def _source(
    copy: Draft, written: Subscripts, where: isl.Set, read: Subscripts, own: list[Counter]
) -> list[isl.PwAff] | None:
    """The values of the copy's `own` counters at which it wrote the cell that is read."""
    pairs = copy.where & where
    for first, second in zip(written, read, strict=True):
        if first is None or second is None:
            return None
        pairs &= first.eq_set(second)
    points = sets.as_dimensions(pairs, [counter.key for counter in own])
    if not where.params().is_subset(points.params()) or not points.is_equal(points.lexmin()):
        return None
    indices = (points.dim_min(at).insert_domain(where.get_space()) for at in range(len(own)))
    return [sets.coalesced(index.gist(where)) for index in indices]
