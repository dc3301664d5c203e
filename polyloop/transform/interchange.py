"""Loop interchange, for any permutation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product

import islpy as isl

from polyloop.analysis.directions import differences
from polyloop.analysis.legality import Violation
from polyloop.errors import Refused
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest, Tree
from polyloop.nest.schedule import Placement
from polyloop.transform import names
from polyloop.transform.checked import remarked, rescheduled


def interchange(nest: Nest, outer: str, inner: str) -> Nest:
    """Exchange two loops, wherever one is inside the other.

        for i: for j: S(i, j)   ->   for j: for i: S(i, j)

    Raises `Illegal`, with a witness, if a dependence would be reversed.
    """
    pending = {p.leaf: p for p in names.nested(nest, [outer, inner])}
    while pending:
        placement = names.locate(nest, next(iter(pending)))
        first, second = (names.depth_of(placement, name) or 0 for name in (outer, inner))
        moved = placement.bands[max(first, second)]
        pending = {leaf: p for leaf, p in pending.items() if leaf not in schedule.leaves((moved,))}
        order = list(range(len(placement.bands)))
        order[first], order[second] = second, first
        nest = permute(nest, placement, order, f"interchange {outer} and {inner}")
    return remarked(nest, "interchange", "Interchanged", f"interchanged {outer} and {inner}")


def reorder(nest: Nest, *loops: str) -> Nest:
    """Put these loops in this order, outermost first, around the deepest statement in them all.

    for i: for j: for k: S   ->   for k: for i: for j: S      (k, i, j)
    """
    placement = names.nested(nest, list(loops))[0]
    depths = [names.depth_of(placement, name) or 0 for name in loops]
    order = list(range(len(placement.bands)))
    for slot, depth in zip(sorted(depths), depths, strict=True):
        order[slot] = depth
    if depths == sorted(depths):
        return nest
    message = f"ordered the loops as {', '.join(loops)}"
    return remarked(permute(nest, placement, order), "interchange", "Interchanged", message)


def permute(nest: Nest, placement: Placement, order: Sequence[int], action: str = "") -> Nest:
    """Reorder the loops around a leaf; `order` lists their present depths, outermost first.

    Statements between the moved loops are distributed into loops of their own. If that is
    illegal, they become an extra first or last iteration of the loops that they were outside.
    """
    if sorted(order) != list(range(len(placement.bands))):
        raise ValueError(f"{list(order)} is no permutation of {len(placement.bands)} loops")
    moved = [at for at, depth in enumerate(order) if at != depth]
    if not moved:
        return nest
    top, bottom = moved[0], moved[-1] + 1
    chain = placement.bands[top:bottom]
    action = (
        action
        or f"order the loops as {', '.join(placement.bands[at].counter.name for at in order)}"
    )
    refusal = None
    for before, perfect, after in perfect_nests(nest, chain):
        body = perfect[-1].body
        for depth in reversed(order[top:bottom]):
            body = (replace(perfect[depth - top], body=body),)
        tree = schedule.replaced(nest.schedule, chain[0], (*before, *body, *after))
        try:
            result = rescheduled(nest, tree, action, partial(_skew_advice, chain))
        except Refused as error:
            refusal = refusal or error
            continue
        if before or after:
            message = f"the statements around loop {chain[-1].counter.name} get loops of their own"
            result = remarked(result, "distribute", "Distributed", message)
        return result
    assert refusal
    raise refusal


def perfect_nests(nest: Nest, chain: Sequence[Band]) -> Iterator[tuple[Tree, Sequence[Band], Tree]]:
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
            sunk := _sunk(nest, chain, around, keep_before, keep_after)
        ):
            yield (() if keep_before else before), sunk, (() if keep_after else after)


def _sunk(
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
    points = sets.relation(main.domain, main.indices[: depth + 1]).range()
    ranges = isl.Map.from_range(points).move_dims(sets.IN, 0, sets.OUT, 0, depth)
    if not points.is_bounded():
        return None
    pieces = (ranges.dim_max(0) if upper else ranges.dim_min(0)).coalesce().get_pieces()
    if len(pieces) != 1:
        return None
    place = sets.relation(isl.Set.universe(domain.get_space()), outer).as_pw_multi_aff()
    edge = isl.PwAff.from_aff(pieces[0][1]).pullback_pw_multi_aff(place)
    return sets.shifted(edge, 1 if upper else -1)


def _skew_advice(chain: Sequence[Band], violation: Violation) -> str:
    dependence = violation.link.dependence
    source, sink = dependence.source.name, dependence.sink.name
    if len(chain) != 2 or not all(source in b.index and sink in b.index for b in chain):
        return ""
    deltas = differences(violation.pairs, source, sink, chain)
    outer = sets.bound(deltas.project_out(sets.SET, 1, 1), largest=False)
    inner = sets.bound(deltas.project_out(sets.SET, 0, 1), largest=False)
    if (
        not dependence.exact
        or outer is None
        or outer < 1
        or inner is None
        or not -8 * outer <= inner < 0
    ):
        return ""
    first, second = (band.counter.name for band in chain)
    step = f"skew({second},{first},{-(inner // outer)})"
    return f"skewing {second} by {first}, with {step}, keeps this dependence in order"
