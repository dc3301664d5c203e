"""Tiles that reach across time steps, or across loops that follow each other.

Each loop's index is shifted, and skewed by time, just enough for every dependence to point forward
along it. Within a tile the order stays, so each innermost loop is as it was, but shorter.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from math import lcm

import islpy as isl

from polyloop.analysis.directions import differences
from polyloop.analysis.legality import links
from polyloop.analysis.webs import webs
from polyloop.errors import InputError, NoSuchLoop, Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Counter, Leaf, Nest, Tree
from polyloop.nest.schedule import Placement
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.fuse import merged, siblings
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.rates import Tie, rates
from polyloop.transform.tile import LARGEST_SIZE, over_tiles

_STEEPEST = 8
# The range of a counter's type bounds every distance, but such a lag leaves nothing to share.
_FARTHEST = 1024
_SHAPES: dict[int, list[tuple[int, ...]]] = {
    1: [(64, 1024)],
    2: [(16, 16), (16, 32, 512)],
    3: [(4, 8, 16)],
}


def rank(nest: Nest, tree: Tree) -> int:
    """The most loops in the tree around a statement, that also subscript what it writes."""

    def own(placement: Placement) -> int:
        written = (len(a.array.strides) for a in placement.statement.accesses if a.write)
        return min(max(written, default=0), sum(not band.unrolled for band in placement.bands))

    return max(map(own, schedule.placements(nest, tree)), default=0)


def _times(nest: Nest) -> Iterator[Arguments]:
    for time in dict.fromkeys(chain[0] for chain in moves.plain_chains(nest) if chain[1:]):
        for shape in _SHAPES.get(rank(nest, time.body), ()):
            yield time, *shape


def _runs(nest: Nest) -> Iterator[Arguments]:
    for tree in (nest.schedule, *(band.body for band in schedule.bands(nest.schedule))):
        loops = [node for node in tree if isinstance(node, Band)]
        if loops[1:] and not any(band.tile or band.unrolled for band in schedule.bands(tree)):
            yield loops[0], loops[-1], 512 if rank(nest, tree) == 1 else 1


@searched(_times, moves.TILING, 0.1)
def time_tile(nest: Nest, loop: str, *sizes: int) -> Nest:
    """Run several steps of a loop on one tile of the loops inside, before the next tile.

        for t: (for i: S(t, i)); (for i: T(t, i))
            ->   for t_tile: for i_tile: for t: (for i: S(t, i - 2t)); (for i: T(t, i - 2t - 1))

    The sizes are for that loop and then for those inside, as deep as sizes are given.
    """
    _check(sizes, 2)
    return names.each_named(nest, loop, lambda nest, band: _time_tiled(nest, band, sizes))


@searched(_runs, moves.GROUPING, 0.15)
def fuse_tiles(nest: Nest, first: str, last: str, *sizes: int) -> Nest:
    """Run the loops from one to another tile by tile, each as far behind as it must be.

        (for i: S(i)); (for j: T(j))   ->   for i_tile: (for i: S(i)); (for i: T(i - 1))

    The sizes are for those loops and then for those inside, as deep as sizes are given. Where one
    loop samples another's result, they count the iterations of the shorter.
    """
    _check(sizes, 1)
    ends = names.named(nest, last)
    for start in names.named(nest, first):
        around = siblings(nest, start)
        for end in reversed(around[around.index(start) + 1 :]):
            if isinstance(end, Band) and end in ends:
                return _fused_tiles(nest, start, end, sizes)
    raise NoSuchLoop(f"no loop named {last} comes after one named {first}, beside it")


def _check(sizes: Sequence[int], least: int) -> None:
    if len(sizes) < least or not all(1 <= size <= LARGEST_SIZE for size in sizes):
        raise InputError(f"give at least {least} sizes of tiles, between 1 and {LARGEST_SIZE}")


def _time_tiled(nest: Nest, time: Band, sizes: Sequence[int]) -> Nest:
    action = f"tile across the steps of {time.counter.name}"
    tiles, body = _staggered(nest, time.body, time, sizes[1:], action)
    tiles.insert(0, over_tiles(time, sizes[0], set()))
    tree = schedule.replaced(nest.schedule, time, (_stacked(tiles, (replace(time, body=body),)),))
    result = rescheduled(nest, tree, action)
    message = f"tiled {time.counter.name} and the loops inside by {' x '.join(map(str, sizes))}"
    return remarked(result, "time-tile", "Tiled", message)


def _fused_tiles(nest: Nest, first: Band, last: Band, sizes: Sequence[int]) -> Nest:
    around, action = siblings(nest, first), f"fuse {first.counter.name} to {last.counter.name}"
    run = around[around.index(first) : around.index(last) + 1]
    loops = tuple(node for node in run if isinstance(node, Band))
    loop = _stacked(*_staggered(nest, loops, None, sizes, action))
    result = merged(nest, first, last, loop, action)
    message = f"fused {len(loops)} loops in tiles of {' x '.join(map(str, sizes))}"
    return remarked(result, "fuse-tiles", "Fused", message)


def _stacked(tiles: Sequence[Band], body: Tree) -> Band:
    return replace(tiles[0], body=(_stacked(tiles[1:], body),) if tiles[1:] else body)


def _staggered(
    nest: Nest, body: Tree, time: Band | None, sizes: Sequence[int], action: str
) -> tuple[list[Band], Tree]:
    """Empty loops over the tiles, and the body with indices that run within them."""
    leaves = set(schedule.leaves(body))
    found = [placement for placement in schedule.placements(nest) if placement.leaf in leaves]
    top = len(found[0].bands) - len(schedule.placements(nest, body)[0].bands)
    depth = max(rank(nest, body), len(sizes))
    main = max(found, key=lambda placement: min(len(placement.bands), top + depth))
    if len(main.bands) < top + depth or any(b.tile for p in found for b in p.bands[top:]):
        raise Unknown(f"cannot {action}: it needs {depth} loops inside that are not yet cut")
    groups = [list(group) for _, group in groupby(found, lambda placement: placement.path[top])]
    whole = [all(len(p.bands) >= top + depth for p in group) for group in groups]
    tiles, taken = list[Band](), {band.counter.name for band in main.bands}
    for level, size in enumerate(sizes):
        index = {
            p.statement.name: _index(p, top + level, top + depth, is_whole)
            for group, is_whole in zip(groups, whole, strict=True)
            for p in group
        }
        ties = list(_ties(nest, groups, top, time, tiles))
        speeds = [1] * len(groups) if time else rates(len(groups), ties, index)
        for speed, group in zip(speeds, groups, strict=True):
            for name in {p.statement.name for p in group} if speed > 1 else ():
                index[name] = index[name].scale_val(sets.val(speed))
        model = main.bands[top + level]
        axis = replace(model, index=_forward(groups, ties, index, time, action))
        tiles.append(over_tiles(axis, size * lcm(*speeds), taken))
        # An innermost loop keeps its own counter, since one that steps by more gets no vectors.
        body = tuple(
            _along(node, level, axis) if is_whole and (speed == 1 or level < depth - 1) else node
            for node, is_whole, speed in zip(body, whole, speeds, strict=True)
        )
    return tiles, body


def _index(placement: Placement, at: int, end: int, is_whole: bool) -> isl.PwAff:
    """A statement in too few loops, as one on a border is, goes with the cell that it writes."""
    written = [a.subscripts for a in placement.statement.accesses if a.write and a.array.strides]
    if not is_whole and written and len(written[0]) >= end - at:
        return written[0][at - end] or sets.constant(0, placement.statement.domain)
    if at < len(placement.bands):
        return placement.indices[at]
    return sets.constant(0, isl.Set.universe(placement.domain.get_space()))


def _along(node: Band | Leaf, level: int, axis: Band) -> Band | Leaf:
    """The loops at this level become copies of the axis, whose order is theirs."""
    assert isinstance(node, Band)
    if level:
        return replace(node, body=tuple(_along(child, level - 1, axis) for child in node.body))
    if node.sign != axis.sign or abs(node.counter.step) != abs(axis.counter.step):
        return node
    return replace(node, counter=axis.counter, index=axis.index, flipped=axis.flipped)


def _ties(
    nest: Nest, groups: list[list[Placement]], top: int, time: Band | None, tiles: Sequence[Band]
) -> Iterator[Tie]:
    """The dependences that neither an outer loop nor private storage takes care of."""
    number = {placement: at for at, group in enumerate(groups) for placement in group}
    for link in links(list(number)):
        fixed = (*link.source.bands[: top - bool(time)], *(b for b in tiles if b.tile == 1))
        source, sink, array = link.dependence.source, link.dependence.sink, link.dependence.array
        own = (w for w in webs(nest, array) or () if source in w.statements and not array.strides)
        is_private = any(
            link.source.bands[top:] and link.source.bands[top].counter in w.counters for w in own
        )
        if not is_private and (pairs := link.pairs(fixed)) is not None:
            pairs = pairs.intersect_params(sets.in_this_build(nest))
            if not pairs.is_empty():
                yield Tie(number[link.source], number[link.sink], source.name, sink.name, pairs)


def _forward(
    groups: list[list[Placement]],
    ties: Sequence[Tie],
    index: dict[str, isl.PwAff],
    time: Band | None,
    action: str,
) -> dict[str, isl.PwAff]:
    """The least skew, and then the least shift of each group, by longest paths."""
    import networkx as nx

    number = {placement: at for at, group in enumerate(groups) for placement in group}
    axis = Band(Counter(""), index, ())
    spans = [
        (tie.first, tie.second, differences(tie.pairs, tie.source, tie.sink, [time or axis, axis]))
        for tie in ties
    ]
    for skew in range(_STEEPEST + 1 if time else 1):
        lean = isl.Map(f"{{ [t, i] -> [{skew} * t + i] }}")
        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        graph.add_edges_from((-1, at, {"weight": 0}) for at in range(len(groups)))
        for first, second, deltas in spans:
            least = sets.bound(deltas.apply(lean), largest=False)
            if least is None or least < (0 if first == second else -_FARTHEST):
                break
            graph.add_edge(first, second, weight=least)
        else:
            if not nx.negative_edge_cycle(graph):
                shifts = nx.single_source_bellman_ford_path_length(graph, -1)
                moved = {}
                for name, at in ((p.statement.name, at) for p, at in number.items()):
                    moved[name] = sets.shifted(index[name], -int(shifts[at]))
                    if time and skew:
                        moved[name] = moved[name].add(time.index[name].scale_val(sets.val(skew)))
                return moved
    raise Unknown(f"cannot {action}: a dependence reaches back by no bounded distance")
