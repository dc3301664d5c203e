"""Finding loops by name: `j` is every loop with that counter, and `j@14` the one on line 14."""

from __future__ import annotations

from collections.abc import Callable

from polyloop.errors import InputError
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest
from polyloop.nest.schedule import Placement


class NoSuchLoop(InputError):
    """The nest does not have the loops that a pass names."""


def is_named(band: Band, name: str) -> bool:
    counter = band.counter
    return not band.unrolled and name in (counter.name, f"{counter.name}@{counter.origin.line}")


def named(nest: Nest, name: str) -> list[Band]:
    found = [band for band in schedule.bands(nest.schedule) if is_named(band, name)]
    if not found:
        loops = dict.fromkeys(
            b.counter.name for b in schedule.bands(nest.schedule) if not b.unrolled
        )
        raise NoSuchLoop(f"no loop is named {name}; the loops are {', '.join(loops) or 'gone'}")
    return found


def each_named(nest: Nest, name: str, transform: Callable[[Nest, Band], Nest]) -> Nest:
    """Transform every loop of that name, last first, so that the others stay where they are."""
    paths = [schedule.path_of(nest, band) for band in named(nest, name)]
    for path in reversed(paths):
        nest = transform(nest, schedule.band_at(nest, path))
    return nest


def depth_of(placement: Placement, name: str) -> int | None:
    return next((at for at, band in enumerate(placement.bands) if is_named(band, name)), None)


def nested(nest: Nest, names: list[str]) -> list[Placement]:
    """The leaves that lie inside all these loops, deepest first."""
    for name in names:
        named(nest, name)
    found = []
    for placement in schedule.placements(nest):
        depths = {depth_of(placement, name) for name in names}
        if None not in depths and len(depths) == len(names):
            found.append(placement)
    if not found:
        raise NoSuchLoop(f"{' and '.join(names)} are not different loops inside one another")
    return sorted(found, key=lambda placement: -len(placement.bands))


def locate(nest: Nest, leaf: object) -> Placement:
    """Where a leaf is now. Transformations that only move it keep its identity."""
    return next(placement for placement in schedule.placements(nest) if placement.leaf is leaf)
