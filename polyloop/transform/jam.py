"""Unroll-and-jam."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby

import islpy as isl

from polyloop.analysis.loops import is_innermost
from polyloop.analysis.witness import Illegal
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Leaf, Nest, Tree
from polyloop.transform import names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.separate import incomplete, within
from polyloop.transform.strips import ALIGNED, over_strips, strip_mined
from polyloop.transform.unroll import check_arguments


def unroll_and_jam(nest: Nest, loop: str, factor: int, remainder: str = "epilogue") -> Nest:
    """Unroll an outer loop, and merge the copies of the loops inside it.

        for i: for j: S(i, j)   ->   for i by 2: for j: S(i, j); S(i + 1, j)

    Raises `Illegal`, with a witness, if a dependence would be reversed.
    """
    check_arguments(factor, remainder)
    names.named(nest, loop)
    if factor == 1:
        return remarked(
            nest,
            "unroll-and-jam",
            "NotUnrolled",
            f"a factor of 1 leaves {loop} as it is",
            applied=False,
        )
    nest = names.each_named(nest, loop, partial(jam_band, factor=factor, remainder=remainder))
    return remarked(
        with_fringes(nest),
        "unroll-and-jam",
        "PartialUnrolled",
        f"unrolled {loop} by {factor}, and jammed the copies",
    )


def jam_band(nest: Nest, band: Band, factor: int, remainder: str = "epilogue") -> Nest:
    tree = jammed(nest, band, factor, remainder)
    return rescheduled(nest, tree, f"unroll {band.counter.name} and jam the copies")


def jammed(nest: Nest, band: Band, factor: int, remainder: str = ALIGNED) -> Tree:
    """The new schedule, which is not checked."""
    return schedule.replaced(nest.schedule, band, strip_mined(nest, band, factor, remainder, _sunk))


def sketched(nest: Nest, band: Band, factor: int) -> Tree:
    """Like `jammed`, but with all strips taken as full: quick, and good only for estimates."""
    width = factor * (band.tile or abs(band.counter.step))
    strips = {s: sets.rounded_down(e, width) for s, e in band.index.items()}
    return schedule.replaced(
        nest.schedule, band, (over_strips(band, strips, factor, width, band.body, _sunk),)
    )


def _sunk(point: Band, body: Tree) -> Tree:
    """The body with the loop over one strip around each run of statements."""
    result: list[Band | Leaf] = []
    for is_leaf, nodes in groupby(body, lambda node: isinstance(node, Leaf)):
        if is_leaf:
            result.append(replace(point, body=tuple(nodes)))
        else:
            result += [
                replace(node, body=_sunk(point, node.body))
                for node in nodes
                if isinstance(node, Band)
            ]
    return tuple(result)


def _rolled(tree: Tree) -> Tree:
    return tuple(
        replace(node, body=_rolled(node.body), unrolled=False, copies=1)
        if isinstance(node, Band)
        else node
        for node in tree
    )


def with_fringes(nest: Nest) -> Nest:
    """Keep the copies for the iterations in which all of them run, and small loops for the rest.

    Only inner loops whose bounds depend on the jammed loop have such a fringe.
    """
    inner = [
        b for b in schedule.bands(nest.schedule) if is_innermost(b) and any(schedule.bands(b.body))
    ]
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
            )
            for body in bodies
            if body
        )
        with suppress(Illegal):
            nest = rescheduled(
                nest, schedule.replaced(nest.schedule, band, loops), "separate the jammed copies"
            )
    return nest
