"""A nest that its author tiled, as the plain nest and the tiles in which the source runs that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import islpy as isl

from polyloop.errors import Unknown
from polyloop.nest.model import Counter, Nest, Statement
from polyloop.tree.stmt import Label


class NoTiles(Unknown):
    """Nothing in the nest looks like a loop over tiles."""


@dataclass(frozen=True, eq=False)
class Tiles:
    """A loop over tiles of the source, which stood inside `depth` loops of the plain nest.

    `positions` has each statement that was in it. The loop ran an instance in the tile with the
    number `floor(position / size)`. A statement without a position ran in every tile.
    """

    counter: Counter
    label: Label
    size: isl.PwAff
    depth: int
    positions: Mapping[str, isl.PwAff | None]


@dataclass(frozen=True, eq=False)
class Tiling:
    """Nothing has shown yet that the `plain` nest computes what the source does.

    `loops` has outer ones before those inside them. `copied` stand for the reads for which the
    source reads a copy, and are no statements of the nest.
    """

    plain: Nest
    loops: tuple[Tiles, ...]
    copied: tuple[Statement, ...]
