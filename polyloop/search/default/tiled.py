"""For a nest that its author tiled: the plain nest, and what the model takes the source for."""

from __future__ import annotations

from dataclasses import replace

import islpy as isl

from polyloop.cost.setting import Setting
from polyloop.locality.sizes import resolve
from polyloop.nest import schedule, sets
from polyloop.nest.model import Counter, Nest, Statement
from polyloop.nest.tiling import Tiles, Tiling

_TOLD = "--size", "constant", "constant call arguments"
USUAL_SIZES = 8, 32, 128
"""Where nothing tells the size of the tiles, the source is taken to have the best of these."""


def as_tiled(tiling: Tiling, setting: Setting, usual: int) -> Nest:
    """The plain nest in the source's tiles. It is only for a model to look at."""
    nest = tiling.plain
    told = {n: s.value for n, s in resolve(nest, setting.sizes).items() if s.source in _TOLD}
    sizes: dict[Counter, int] = {}
    loops: dict[Tiles, Counter] = {}
    for tiles in tiling.loops:
        own = (s for s in nest.statements if tiles.positions.get(s.name))
        first = max(own, key=lambda statement: len(statement.counters))
        position = tiles.positions[first.name]
        assert position
        along = [c for at, c in enumerate(first.counters) if position.involves_dims(sets.IN, at, 1)]
        loops[tiles] = Counter(tiles.counter.name, origin=tiles.counter.origin, part_of=along[-1])
        sizes[loops[tiles]] = max(1, sets.as_constant(sets.specialised(tiles.size, told)) or usual)

    def in_tiles(statement: Statement) -> Statement:
        source = list(statement.source)
        for tiles in (t for t in reversed(tiling.loops) if statement.name in t.positions):
            zero = sets.constant(0, isl.Set.universe(statement.domain.get_space()))
            index = sets.rounded_down(tiles.positions[statement.name] or zero, sizes[loops[tiles]])
            source.insert(tiles.depth, (loops[tiles], index))
        return replace(statement, source=tuple(source))

    tree = schedule.source_order([in_tiles(statement) for statement in nest.statements])
    tree = schedule.map_bands(tree, lambda band: replace(band, tile=sizes.get(band.counter)))
    return replace(nest, schedule=tree, changed=False, recipe=(), remarks=())
