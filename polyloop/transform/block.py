"""Tiling in which all tiles share one piece of code."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from polyloop.errors import InputError
from polyloop.nest.model import Nest
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.tile import check_sizes, tile_bands

_SIDES = (8, 64), (32, 128), (64, 512)


def _candidates(nest: Nest) -> Iterator[Arguments]:
    """The innermost loop gets the longest side, since it is the one that streams."""
    for chain in moves.plain_chains(nest):
        extents = [moves.extent(nest, band) for band in chain]
        for top, (across, row) in product(range(len(chain) - 1), _SIDES):
            for first in (0, across):
                shape = first, *[across] * (len(chain) - top - 2), row
                sizes = [
                    size * (size < most) for size, most in zip(shape, extents[top:], strict=True)
                ]
                if any(sizes[1:]):
                    yield *chain[top:], *sizes


@searched(_candidates, moves.TILING, 0.35)
def block(nest: Nest, *arguments: str | int) -> Nest:
    """Tile the loops around the deepest statement that they hold, with a size for each.

        for i: for j: S   ->   for j_tile by 64: for i: for j: S      (i, j, 0, 64)

    A loop of size 0 stays whole, but inside the loops over tiles. Raises `Illegal` if a dependence
    would be reversed.
    """
    loops = [word for word in arguments if isinstance(word, str)]
    sizes = [word for word in arguments if isinstance(word, int)]
    if len(sizes) != len(loops) or not any(sizes):
        raise InputError("give block the loops, and a size for each, of which one is not 0")
    check_sizes(filter(None, sizes))
    placement = names.nested(nest, loops)[0]
    shape = dict(zip(names.depths(placement, loops), sizes, strict=True))
    which = ", ".join(placement.bands[depth].counter.name for depth in shape if shape[depth])
    message = f"tiled {which} by {' x '.join(str(size) for size in sizes if size)}"
    return remarked(tile_bands(nest, placement, shape), "tile", "Tiled", message)
