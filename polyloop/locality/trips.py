"""The loops around a leaf, with their trip counts at the typical sizes."""

from __future__ import annotations

from dataclasses import dataclass

from polyloop.locality.shape import Shape
from polyloop.nest import sets
from polyloop.nest.model import Band, Nest
from polyloop.nest.schedule import Placement

_POINTS = 3


@dataclass(frozen=True)
class ScheduledLoop:
    """`trips` is the mean number of iterations in one run, at the typical sizes.

    It is `constant` if neither an outer loop nor a run-time value changes it, as in a full tile.
    A loop over tiles or strips has the `tile` size, and is `part_of` the loop that it cuts. An
    `unrolled` one is emitted as copies of its body.
    """

    name: str
    trips: float
    constant: bool
    tile: int | None = None
    part_of: str | None = None
    unrolled: bool = False


def loop_names(placement: Placement) -> tuple[str, ...]:
    """Outermost first. If `j` is unrolled in part, its copies are `j'`."""
    found: list[str] = []
    for band in placement.bands:
        name = band.counter.name
        while name in found:
            name += "'"
        found.append(name)
    return tuple(found)


def loops_around(
    nest: Nest, placement: Placement, shape: Shape, share: float
) -> tuple[ScheduledLoop, ...]:
    """The leaf has a `share` of its statement. The larger part is the one with the full tiles."""
    bands, found = placement.bands, []
    runs = [_runs(shape, bands[:depth]) for depth in range(len(bands) + 1)]
    for depth, (name, band) in enumerate(zip(loop_names(placement), bands, strict=True)):
        trips = max(1.0, runs[depth + 1] / runs[depth]) if shape.share else 0.0
        axis, outer = shape.axis(band), shape.widths(bands[:depth])
        if axis is None:
            constant = True
        elif axis not in outer:
            tied = shape.space.tied()
            triangular = axis in tied and not tied.isdisjoint(outer)
            constant = not triangular and _has_constant_range(nest, placement, shape, axis)
        else:
            full = outer[axis] / shape.widths(bands[: depth + 1])[axis]
            # A short loop that is skewed covers a long range, and yet fills no tile.
            is_thin = axis in shape.space.tied() and trips < full / 4
            constant = share >= 0.5 and outer[axis] <= shape.space.length(axis) and not is_thin
            trips = full if constant else trips
        cut = band.counter.part_of.name if band.counter.part_of else None
        found.append(
            ScheduledLoop(name, trips, constant or band.unrolled, band.tile, cut, band.unrolled)
        )
    return tuple(found)


def _has_constant_range(nest: Nest, placement: Placement, shape: Shape, axis: int) -> bool:
    if (key := ("constant", axis)) not in shape.sizeless:
        statement = placement.statement
        band = next(band for band in placement.bands if band.counter is shape.counters[axis])
        values = statement.domain.apply(band.index[statement.name].as_map())
        values = sets.specialised(values, sets.known_values(nest))
        values = values.gist_params(values.params())
        shape.sizeless[key] = values.is_bounded() and not sets.names(values)
    return bool(shape.sizeless[key])


def _runs(shape: Shape, outer: tuple[Band, ...]) -> float:
    """The number of iterations of these loops together."""
    widths = shape.widths(outer)
    key = "runs", frozenset(widths.items())
    if key not in shape.memo:
        if all(width == 1 for width in widths.values()):
            shape.memo[key] = shape.space.volume(tuple(sorted(widths)))
        else:
            shape.memo[key] = (
                sum(weight for weight, _ in shape.space.windows(widths, _POINTS)) or 1.0
            )
    found: float = shape.memo[key]
    return found
