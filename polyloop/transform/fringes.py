"""Loops of their own for the iterations in which only some jammed copies run."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import islpy as isl

from polyloop.analysis.loops import is_innermost
from polyloop.analysis.witness import Illegal
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest, Tree
from polyloop.transform.checked import rescheduled
from polyloop.transform.separate import incomplete, within


def fringes(nest: Nest) -> Nest:
    """Keep the copies for the iterations in which all of them run, and small loops for the rest.

    An innermost loop, or one in vectors, has a fringe if its bounds depend on the jammed loop.
    """
    result = _separated(nest, lambda band: band.vectors > 0 and not is_innermost(band))
    return _separated(result, is_innermost)


def _separated(nest: Nest, is_wanted: Callable[[Band], bool]) -> Nest:
    wanted = filter(is_wanted, schedule.bands(nest.schedule))
    inner = [band for band in wanted if any(b.unrolled for b in schedule.bands(band.body))]
    for path in reversed([schedule.path_of(nest, band) for band in inner]):
        band = schedule.band_at(nest, path)
        fringe = incomplete(nest, band, unrolled=True)
        if fringe is None:
            continue
        iterations = schedule.span(nest, band)
        outside = isl.Map.from_range(fringe).move_dims(sets.IN, 0, sets.OUT, 0, len(path) - 1)
        core = iterations - outside
        early = outside & core.apply_range(isl.Map.lex_gt(core.get_space().range()))
        before, middle, after = (
            within(nest, band, part.wrap().flatten()) for part in (early, core, outside - early)
        )
        bodies = _rolled(before), middle, _rolled(after)
        loops = tuple(
            replace(
                band,
                body=body,
                scalars=band.scalars and body is middle,
                independent=band.independent and body is middle,
                vectors=band.vectors * (body is middle or is_innermost(band)),
            )
            for body in bodies
            if body
        )
        with suppress(Illegal):
            nest = rescheduled(
                nest, schedule.replaced(nest.schedule, band, loops), "separate the jammed copies"
            )
    return nest


def _rolled(tree: Tree) -> Tree:
    return schedule.map_bands(tree, lambda band: replace(band, unrolled=False, copies=1))
