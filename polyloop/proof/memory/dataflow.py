"""The last store to a cell before each instance of a load.

Tiles make this search slow. So where the loops over tiles can be left out without changing the
order of any two accesses to a cell, it is made without them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import product, takewhile

import islpy as isl

from polyloop.nest.budget import tick
from polyloop.proof.model.records import Access
from polyloop.proof.model.space import IN, OUT, PARAM, coalesced
from polyloop.proof.model.world import World


class Stores:
    """The accesses of one version to one region, each with the map from its points to their
    cells.
    """

    def __init__(self, world: World, cells: Mapping[Access, isl.Map]) -> None:
        self._world, self._space, self._cells = world, world.space, cells
        self._stores = [access for access in cells if access.stored is not None]
        self._plain = cache(self._plain_cells)
        self._together = cache(self._joined)
        self._writers = cache(
            lambda store, tiles: (
                self._plain(store, tiles).apply_domain(self._narrowing(store, tiles)).reverse()
            )
        )

    def seen_by(
        self, reader: Access | None, cells: isl.Map
    ) -> tuple[list[tuple[Access, isl.Map]], isl.Set]:
        """Each store with the map to its instances that are seen, and the points that see none.

        Without a reader, it is what the `cells` hold at the end. The maps may leave the counters of
        tiles open, which the domain of the store then settles.
        """
        tiles = self._tiles
        cells = self._plain(reader, tiles) if reader else cells
        found, left = [], cells.domain()
        same_cell = cache(lambda store: cells.apply_range(self._writers(store, tiles)))
        for stores, earlier in self._tiers(reader, tiles):
            tick()
            pairs = ((s, same_cell(s) & earlier) for s in stores if not same_cell(s).is_empty())
            candidates = [
                (s, own)
                for s, own in pairs
                if self._space.matters(own.intersect_domain(left).domain())
            ]
            latest = [(store, _latest(own.intersect_domain(left))) for store, own in candidates]
            found += [(store, self._unbeaten(store, own, latest)) for store, own in latest]
            for writers in self._together(
                tuple(store for store, _ in candidates), bool(reader and reader in stores)
            ):
                tick()
                left = self._space.tidy(
                    left.subtract((cells.apply_range(writers) & earlier).domain())
                )
            if left.plain_is_empty():
                break
        opened = (
            (s, own.apply_range(self._space.alike(self._others(s, tiles))))
            for s, own in found
            if not own.is_empty()
        )
        return [(store, coalesced(own)) for store, own in opened], left

    def _unbeaten(
        self, store: Access, pairs: isl.Map, rivals: Sequence[tuple[Access, isl.Map]]
    ) -> isl.Map:
        """Without the readers for which another store comes later."""
        for rival, own in rivals:
            tick()
            if rival is not store and not pairs.domain().is_disjoint(own.domain()):
                for earlier in self._before(store, rival, self._tiles):
                    if not (beaten := (pairs.apply_range(earlier) & own).domain()).is_empty():
                        pairs = coalesced(pairs.subtract_domain(beaten))
        return pairs

    def _joined(self, stores: Sequence[Access], by_lane: bool) -> list[isl.Map]:
        """From cells to the iterations that write them, with one map for the copies of a statement.

        What is left of a set is far simpler once whole blocks of cells are taken from it.
        """
        space, tiles = self._space, self._tiles
        if (by_lane and any(store.site.lanes for store in stores)) or len(stores) < 2:
            return [self._writers(store, tiles) for store in stores]
        groups: list[tuple[Access, isl.Map, isl.Set]] = []
        for store in stores:
            lanes = space.keeping(self._others(store, tiles)[:-1])
            own = self._writers(store, tiles).reverse()
            whole = own.apply_domain(lanes)
            for at, (first, start, gaps) in enumerate(groups):
                if (
                    first.site.loops == store.site.loops
                    and (more := _gaps(start, whole)) is not None
                ):
                    groups[at] = first, start, (gaps | more).coalesce()
                    break
            else:
                start = own.intersect_domain(lanes.range())
                more = _gaps(start, whole)
                groups.append(
                    (store, start, more) if more is not None else (store, whole, _zero(whole))
                )
        return [start.apply_range(gaps.translation()).reverse() for _, start, gaps in groups]

    def _others(self, access: Access, tiles: frozenset[str]) -> tuple[int, ...]:
        loops = access.site.loops
        return tuple(
            at for at in range(self._space.size) if at >= len(loops) or loops[at] not in tiles
        )

    def counters(self, access: Access, tiles: frozenset[str] | None = None) -> tuple[int, ...]:
        """Those that tell its instances apart."""
        site, others = access.site, self._others(access, self._tiles if tiles is None else tiles)
        return tuple(
            at for at in others if at < len(site.loops) or (site.lanes and at == self._space.lane)
        )

    def _narrowing(self, access: Access, tiles: frozenset[str]) -> isl.Map:
        return self._space.keeping(self.counters(access, tiles))

    def _plain_cells(self, access: Access, tiles: frozenset[str]) -> isl.Map:
        """With any values for the counters of tiles."""
        cells = self._cells[access]
        if tiles.isdisjoint(access.site.loops):
            return cells
        cells = cells.apply_domain(self._space.alike(self._others(access, tiles)))
        simple = isl.Map.from_basic_map(
            cells.remove_divs().coalesce().simple_hull().remove_redundancies()
        )
        return simple if simple.is_subset(cells) else coalesced(cells)

    @cached_property
    def _tiles(self) -> frozenset[str]:
        """Loops whose counter follows from those inside, if no cell sees that they are left out."""
        tiles = frozenset[str]()
        outer = dict.fromkeys(loop for store in self._stores for loop in store.site.loops[:-1])
        for loop in outer:
            inside = [access for access in self._cells if loop in access.site.loops]
            if all(self._is_implied(access, tiles | {loop}) for access in inside):
                tiles |= {loop}
        pairs = (
            (a, b)
            for a, b in product(self._cells, repeat=2)
            if a.stored is not None or b.stored is not None
        )
        shared = ((a, b) for a, b in pairs if not tiles.isdisjoint(a.site.loops[: _shared(a, b)]))
        return tiles if all(self._keeps_order(*pair, tiles) for pair in shared) else frozenset()

    def _is_implied(self, access: Access, tiles: frozenset[str]) -> bool:
        tick()
        points = access.site.domain & self._narrowing(access, frozenset()).range()
        return bool(self._narrowing(access, tiles).intersect_domain(points).is_injective())

    def _keeps_order(self, first: Access, second: Access, tiles: frozenset[str]) -> bool:
        """Whether no instance of the first that comes before one of the second would come after
        it.
        """
        same = self._plain(first, tiles).apply_range(self._plain(second, tiles).reverse())
        for after in () if same.is_empty() else self._before(second, first, tiles):
            tick()
            if not (pairs := same & after.reverse()).is_empty():
                pairs = pairs.intersect_domain(first.site.domain).intersect_range(
                    second.site.domain
                )
                if any(
                    not (pairs & own).is_empty() for own in self._before(first, second, frozenset())
                ):
                    return False
        return True

    def _before(self, first: Access, second: Access, tiles: frozenset[str]) -> Iterator[isl.Map]:
        """The ways in which an instance of the first comes before one of the second.

        Without its counter, a loop runs all instances of one statement before those of the next.
        """
        space, depth = self._space, _shared(first, second)
        counters = [at for at in range(depth) if first.site.loops[at] not in tiles]
        for count, at in enumerate(counters):
            yield space.alike(tuple(counters[:count])).order_lt(IN, at, OUT, at)
        if first.order[depth] < second.order[depth]:
            yield space.alike(tuple(counters))
        elif first.order == second.order and first is not second and tiles:
            # Two cases of one access would have no order any more.
            yield space.alike(tuple(counters))
        elif first.order == second.order and first.site.lanes:
            yield space.alike(tuple(counters)).order_lt(IN, space.lane, OUT, space.lane)

    def _tiers(
        self, reader: Access | None, tiles: frozenset[str]
    ) -> Iterator[tuple[Sequence[Access], isl.Map]]:
        """Groups of stores, each with the pairs in which it runs first. The latest come first."""
        space = self._space
        loops, order = (reader.site.loops, reader.order) if reader else ((), (1 << 60,))
        shared = {store: _shared(reader, store) if reader else 0 for store in self._stores}

        def alike(depth: int) -> isl.Map:
            return space.alike(tuple(at for at in range(depth) if loops[at] not in tiles))

        if reader and reader.stored is not None and reader.site.lanes:
            yield (
                [s for s in self._stores if s.order == order],
                alike(len(loops)).order_gt(IN, space.lane, OUT, space.lane),
            )
        for depth in range(len(loops), -1, -1):
            before = [
                s for s in self._stores if shared[s] == depth and s.order[depth] < order[depth]
            ]
            for place in sorted({store.order[depth] for store in before}, reverse=True):
                yield [store for store in before if store.order[depth] == place], alike(depth)
            if depth and loops[depth - 1] not in tiles:
                inside = [store for store in self._stores if shared[store] >= depth]
                yield inside, alike(depth - 1).order_gt(IN, depth - 1, OUT, depth - 1)


def _latest(pairs: isl.Map) -> isl.Map:
    return pairs if pairs.is_single_valued() else pairs.lexmax()


def _zero(cells: isl.Map) -> isl.Set:
    return isl.Set.universe(cells.range().get_space()).identity().deltas()


def _gaps(start: isl.Map, cells: isl.Map) -> isl.Set | None:
    """What must be added to the one's cells to give just the other's, if that is the same
    throughout.
    """
    gaps = start.reverse().apply_range(cells).deltas().remove_divs()
    gaps = gaps.project_out(PARAM, 0, gaps.dim(PARAM))
    return (
        gaps
        if gaps.is_bounded() and start.apply_range(gaps.translation()).is_equal(cells)
        else None
    )


def _shared(first: Access, second: Access) -> int:
    """How many loops are around both."""
    pairs = zip(first.site.loops, second.site.loops, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
