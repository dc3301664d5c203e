"""The names of loops.

`j` is every loop with that counter, and `j@14` those from line 14. Distributing and unrolling
make copies of a loop: `j#2` is the second loop named `j`, from the top. The unrolled copies of
its body are `j'`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from polyloop.errors import NoSuchLoop
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest
from polyloop.nest.schedule import Placement

Word = str
"""An argument of a pass that names no loop."""


def is_named(band: Band, name: str) -> bool:
    return name in (_plain(band), _with_line(band), band.picked)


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


def depths(placement: Placement, names: Iterable[str]) -> list[int]:
    """Of loops that are known to be around the leaf."""
    return [depth_of(placement, name) or 0 for name in names]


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


def _copies(nest: Nest, name: str) -> list[Band]:
    return [band for band in schedule.bands(nest.whole) if is_named(band, name)]


def with_picked(nest: Nest, names: Iterable[str]) -> Nest:
    """The nest in which each copy that is named like `j#2` answers to that name, and no other."""
    picks = {}
    for name in names:
        loop, _, number = name.partition("#")
        copies = dict(enumerate(_copies(nest, loop), 1))
        if number.isdecimal() and len(number) < 9 and int(number) in copies:
            picks[copies[int(number)]] = name
    if not picks and not any(band.picked for band in schedule.bands(nest.schedule)):
        return nest
    tree = schedule.map_bands(nest.schedule, lambda b: replace(b, picked=picks.get(b, "")))
    return replace(nest, schedule=tree)


def exact(nest: Nest, band: Band) -> str:
    """The name of this loop alone, with its line if it has one."""
    name = _with_line(band)
    copies = _copies(nest, name)
    return name if len(copies) == 1 else f"{name}#{copies.index(band) + 1}"


def shortest(nest: Nest, band: Band) -> str:
    """The name of this loop together with its remainders, which hold no other statements."""
    own = {leaf.statement for leaf in schedule.leaves(band.body)}
    for name in (_plain(band), _with_line(band)):
        copies = _copies(nest, name)
        if {leaf.statement for leaf in schedule.leaves(tuple(copies))} == own:
            return name
    return exact(nest, band)


def qualified(nest: Nest, name: str) -> str:
    """The same loops, with their line if they share one. Pick the copies first."""
    copies = _copies(nest, name)
    if len(copies) == 1:
        return exact(nest, copies[0])
    lined = {_with_line(band) for band in copies}
    return lined.pop() if len(lined) == 1 else name


def _plain(band: Band) -> str:
    return band.counter.name + "'" * band.unrolled


def _with_line(band: Band) -> str:
    line = band.counter.origin.line
    return f"{_plain(band)}@{line}" if line else _plain(band)
