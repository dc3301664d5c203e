"""Making a chain of loops perfectly nested, as permuting and tiling them needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product

import islpy as isl

from polyloop.analysis.legality import Violation
from polyloop.errors import Refused
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest, Tree
from polyloop.nest.schedule import Placement
from polyloop.transform import names
from polyloop.transform.checked import remarked, rescheduled


def restacked(
    nest: Nest,
    chain: Sequence[Band],
    arrange: Callable[[Sequence[Band]], Sequence[Band]],
    action: str,
    advise: Callable[[Violation], str] = lambda _: "",
) -> Nest:
    """Replace a chain of loops by the ones that `arrange` makes of it, each inside the one before.

    Statements between the loops are distributed into loops of their own. If that is illegal,
    they become an extra first or last iteration of the loops that they were outside.
    """
    refusal = None
    for before, perfect, after in _perfect_nests(nest, chain):
        body = perfect[-1].body
        for band in reversed(arrange(perfect)):
            body = (replace(band, body=body),)
        tree = schedule.replaced(nest.schedule, chain[0], (*before, *body, *after))
        try:
            result = rescheduled(nest, tree, action, advise)
        except Refused as error:
            refusal = refusal or error
            continue
        if before or after:
            message = f"the statements around loop {chain[-1].counter.name} get loops of their own"
            result = remarked(result, "distribute", "Distributed", message)
        return result
    assert refusal
    raise refusal


def sink(nest: Nest, outer: str, inner: str) -> Nest:
    """Leave nothing between two loops, as tiling or interchanging them would.

    for i: T(i); for j: S(i, j)   ->   for i: T(i)
                                       for i: for j: S(i, j)
    """
    placement = names.nested(nest, [outer, inner])[0]
    first, last = sorted(names.depths(placement, (outer, inner)))
    chain = placement.bands[first : last + 1]
    result = restacked(nest, chain, lambda bands: bands, "sink statements")
    message = f"nothing is left between {chain[0].counter.name} and {chain[-1].counter.name}"
    return remarked(result, "sink", "Sunk", message)


def _perfect_nests(
    nest: Nest, chain: Sequence[Band]
) -> Iterator[tuple[Tree, Sequence[Band], Tree]]:
    """Ways to make each band of a chain the only child of the one before, plainest first.

    Each is the trees to run before, the new chain, and the trees to run after. None is checked.
    """
    around = []
    for band, child in pairwise(chain):
        at = band.body.index(child)
        around.append((band.body[:at], band.body[at + 1 :]))

    def split(side: int) -> Tree:
        tree: Tree = ()
        for band, parts in reversed(list(zip(chain, around, strict=False))):
            body = (*parts[0], *tree) if side == 0 else (*tree, *parts[1])
            tree = (replace(band, body=body),) if body else ()
        return tree

    before, after = split(0), split(1)
    yield before, chain, after
    if before and after:
        yield (*before, *after), chain, ()
    elif before or after:
        yield after, chain, before
    for keep_before, keep_after in product((False, True), repeat=2):
        if (keep_before and not before) or (keep_after and not after):
            continue
        if (keep_before or keep_after) and (
            extended := _extended(nest, chain, around, keep_before, keep_after)
        ):
            yield (() if keep_before else before), extended, (() if keep_after else after)
    # A term that starts a reduction may as well end it.
    if (
        before
        and not after
        and (late := _extended(nest, chain, [p[::-1] for p in around], False, True))
    ):
        yield (), late, ()


def _extended(
    nest: Nest, chain: Sequence[Band], around: list[tuple[Tree, Tree]], before: bool, after: bool
) -> list[Band] | None:
    """The chain with the loop-free statements around it placed just outside its index ranges."""
    indices = [dict(band.index) for band in chain]
    body = chain[-1].body
    main = schedule.inside(nest, chain[-1])[0]
    for level, parts in reversed(list(enumerate(around))):
        for is_after, part in enumerate(parts):
            if not (after if is_after else before):
                continue
            for node in part:
                if isinstance(node, Band):
                    return None
                statement = nest.by_name[node.statement]
                own = [
                    band.index[statement.name]
                    for band in main.bands[: main.bands.index(chain[level]) + 1]
                ]
                for below in range(level + 1, len(chain)):
                    edge = _edge(main, len(own), own, statement.domain, bool(is_after))
                    if edge is None:
                        return None
                    own.append(indices[below].setdefault(statement.name, edge))
            body = (*body, *part) if is_after else (*part, *body)
    bands = [replace(band, index=index) for band, index in zip(chain, indices, strict=True)]
    return [*bands[:-1], replace(bands[-1], body=body)]


def _edge(
    main: Placement, depth: int, outer: list[isl.PwAff], domain: isl.Set, upper: bool
) -> isl.PwAff | None:
    """The index just beyond the main statement's range at that depth, if one formula gives it."""
    points = schedule.points(main, depth + 1).range()
    ranges = isl.Map.from_range(points).move_dims(sets.IN, 0, sets.OUT, 0, depth)
    if not points.is_bounded():
        return None
    pieces = sets.coalesced(ranges.dim_max(0) if upper else ranges.dim_min(0)).get_pieces()
    if len(pieces) != 1:
        return None
    edge = schedule.pulled_back(isl.PwAff.from_aff(pieces[0][1]), outer, domain)
    return sets.shifted(edge, 1 if upper else -1)
