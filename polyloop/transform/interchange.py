"""Loop interchange, for any permutation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, permutations

from polyloop.analysis.directions import differences
from polyloop.analysis.legality import Violation
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest
from polyloop.nest.schedule import Placement
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.perfect import restacked
from polyloop.tree.remark import Step


def _pairs(nest: Nest) -> Iterator[Arguments]:
    for chain in moves.chains(nest):
        pairs = combinations(chain[-moves.REACH :], 2)
        yield from (pair for pair in pairs if pair[0].counter.root is not pair[1].counter.root)


def _orders(nest: Nest) -> Iterator[Arguments]:
    """Those that no one interchange gives."""
    for chain in moves.plain_chains(nest):
        for order in permutations(chain):
            if sum(a is not b for a, b in zip(order, chain, strict=True)) > 2:
                yield order


@searched(_pairs, moves.ORDERING, 0.6)
def interchange(nest: Nest, outer: str, inner: str) -> Nest:
    """Exchange two loops, wherever one is inside the other.

        for i: for j: S(i, j)   ->   for j: for i: S(i, j)

    Raises `Illegal`, with a witness, if a dependence would be reversed.
    """
    pending = {p.leaf: p for p in names.nested(nest, [outer, inner])}
    while pending:
        placement = names.locate(nest, next(iter(pending)))
        first, second = names.depths(placement, (outer, inner))
        moved = placement.bands[max(first, second)]
        pending = {leaf: p for leaf, p in pending.items() if leaf not in schedule.leaves((moved,))}
        order = list(range(len(placement.bands)))
        order[first], order[second] = second, first
        nest = permute(nest, placement, order, f"interchange {outer} and {inner}")
    return remarked(nest, "interchange", "Interchanged", f"interchanged {outer} and {inner}")


@searched(_orders, moves.ORDERING, 0.4)
def reorder(nest: Nest, *loops: str) -> Nest:
    """Put these loops in this order, outermost first, around the deepest statement in them all.

    for i: for j: for k: S   ->   for k: for i: for j: S      (k, i, j)
    """
    placement = names.nested(nest, list(loops))[0]
    depths = names.depths(placement, loops)
    order = list(range(len(placement.bands)))
    for slot, depth in zip(sorted(depths), depths, strict=True):
        order[slot] = depth
    if depths == sorted(depths):
        return nest
    result = permute(nest, placement, order)
    message = f"ordered the loops as {', '.join(names.locate(result, placement.leaf).order)}"
    return remarked(result, "interchange", "Interchanged", message)


def permute(nest: Nest, placement: Placement, order: Sequence[int], action: str = "") -> Nest:
    """Reorder the loops around a leaf; `order` lists their present depths, outermost first."""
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

    def arrange(bands: Sequence[Band]) -> list[Band]:
        return [bands[depth - top] for depth in order[top:bottom]]

    result = restacked(nest, chain, arrange, action, partial(_skew_advice, chain))
    step = Step("permute", tuple(names.exact(nest, band) for band in arrange(chain)))
    return replace(result, recipe=(*nest.recipe, step))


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
