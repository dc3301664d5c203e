"""Tiling."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from polyloop.errors import InputError
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Counter, Nest
from polyloop.nest.schedule import Placement
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.perfect import restacked
from polyloop.transform.separate import incomplete, within

DEFAULT_SIZE = 32
LARGEST_SIZE = 1 << 20


def _squares(nest: Nest) -> Iterator[Arguments]:
    for chain in moves.plain_chains(nest):
        for top in range(len(chain) - 1):
            for size in [32] if top else [16, 32, 64]:
                if size < max(moves.extent(nest, band) for band in chain[top + 1 :]):
                    yield *chain[top:], size


@searched(_squares, moves.TILING, 0.12)
def tile(nest: Nest, *arguments: str | int) -> Nest:
    """Run loops block by block. Full tiles get their own code, with constant trip counts.

        for i: for j: S   ->   for i_tile by 32: for j_tile by 32: for i: for j: S

    The arguments are the loops and their sizes: none, one for all, one each, or for two levels,
    two each with the outer tiles' first. Raises `Illegal` if a dependence would be reversed.
    """
    loops = [word for word in arguments if isinstance(word, str)]
    sizes = [word for word in arguments if isinstance(word, int)] or [DEFAULT_SIZE]
    sizes *= len(loops) if len(sizes) == 1 else 1
    if not loops or len(sizes) not in (len(loops), 2 * len(loops)):
        raise InputError("give tile the loops, and one size for all, one for each, or two for each")
    check_sizes(sizes)
    levels = [sizes[at : at + len(loops)] for at in range(0, len(sizes), len(loops))]
    pending = [placement.leaf for placement in names.nested(nest, loops)]
    innermost_tiles = []
    while pending:
        leaf = pending[0]
        for level in levels:
            placement = names.locate(nest, leaf)
            depths = names.depths(placement, loops)
            nest = tile_bands(nest, placement, dict(zip(depths, level, strict=True)))
        done = set(schedule.leaves(names.locate(nest, leaf).bands[max(depths) + len(loops) :][:1]))
        pending = [other for other in pending if other not in done]
        innermost_tiles.append((leaf, min(depths) + len(loops) - 1))
    for leaf, depth in innermost_tiles:
        band = names.locate(nest, leaf).bands[depth]
        if (partial := incomplete(nest, band, unrolled=False)) is not None:
            body = (*within(nest, band, partial.complement()), *within(nest, band, partial))
            tree = schedule.replaced(nest.schedule, band, (replace(band, body=body),))
            nest = rescheduled(nest, tree, "separate the full tiles")
    shape = " and then ".join(" x ".join(map(str, level)) for level in levels)
    return remarked(nest, "tile", "Tiled", f"tiled {', '.join(loops)} by {shape}")


def check_sizes(sizes: Iterable[int]) -> None:
    if not all(1 <= size <= LARGEST_SIZE for size in sizes):
        raise InputError(f"a tile's size must lie between 1 and {LARGEST_SIZE}")


def tile_bands(nest: Nest, placement: Placement, given: Mapping[int, int]) -> Nest:
    """Tile the loops at these depths. One of size 0 stays whole, inside the loops over tiles."""
    top, sizes = min(given), {depth: size for depth, size in given.items() if size}
    chain = placement.bands[top : max(sizes) + 1]
    taken = {band.counter.name for band in placement.bands}

    def arrange(bands: Sequence[Band]) -> list[Band]:
        return [
            *(over_tiles(bands[depth - top], sizes[depth], set(taken)) for depth in sizes),
            *bands,
        ]

    action = f"tile {', '.join(placement.bands[depth].counter.name for depth in sizes)}"
    return restacked(nest, chain, arrange, action)


def over_tiles(band: Band, size: int, taken: set[str]) -> Band:
    old = band.counter
    width = size * (band.tile or abs(old.step))
    index = {name: sets.rounded_down(e, width) for name, e in band.index.items()}
    counter = Counter(
        sets.fresh(f"{old.name}_tile", taken), step=old.step, origin=old.origin, part_of=old.root
    )
    return Band(counter, index, (), width, band.flipped)
