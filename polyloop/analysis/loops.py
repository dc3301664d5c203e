"""What each loop of a schedule allows: threads, vectors, or a reordered reduction."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import islpy as isl

from polyloop.analysis.dependences import Dependence, precedes
from polyloop.analysis.directions import differences
from polyloop.analysis.legality import Link, carried
from polyloop.analysis.reductions import Reduction, within_reduction
from polyloop.analysis.webs import Web, webs
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Counter, Nest
from polyloop.tree.expr import Var


@dataclass(frozen=True)
class Parallelism:
    """`parallel`: no iteration depends on another, once each has its own `private` variables.

    `reductions`: the only other dependences are these reductions' own, by array name.
    `width`: how many consecutive iterations can run as one vector, reductions aside; None is any
    number. `exact`: no may-access holds the loop back.
    """

    parallel: bool
    width: int | None
    reductions: dict[str, Reduction]
    private: tuple[str, ...]
    exact: bool

    @property
    def vectorizable(self) -> bool:
        """With results that keep every bit, which rules out floating-point reductions."""
        return self.width != 1 and all(found.is_exact for found in self.reductions.values())


def loop_facts(nest: Nest, band: Band) -> Parallelism:
    reductions, private, widths = {}, [], []
    parallel = exact = True
    this_build = sets.in_this_build(nest)
    for link, pairs in carried(nest, band):
        if (pairs := pairs.intersect_params(this_build)).is_empty():
            continue
        dependence = link.dependence
        if _is_private(nest, dependence, band.counter.root):
            private.append(dependence.array.name)
            continue
        parallel = False
        exact &= dependence.exact
        in_place = all(index is not None for a, _ in dependence.accesses for index in a.subscripts)
        if (reduction := within_reduction(dependence)) and in_place and _keeps_its_cell(link, band):
            reductions[dependence.array.name] = reduction
        elif not _runs_forward(link, band):
            widths.append(_shortest(link, band, pairs))
    return Parallelism(
        parallel, min(widths, default=None), reductions, tuple(dict.fromkeys(private)), exact
    )


def _is_private(nest: Nest, dependence: Dependence, loop: Counter) -> bool:
    """An array must also be mere scratch: read again, and left as the last iteration leaves it."""
    array = dependence.array
    found = webs(nest, array) or ()
    if not any(dependence.source in web.statements and loop in web.counters for web in found):
        return False
    if not array.strides:
        return True
    if all(a.write for s in nest.statements for a in s.accesses if a.array is array):
        return False
    is_dead = isinstance(array.root, Var) and array.root.symbol in nest.boundary.scratch
    return is_dead or not any(_outlives(nest, web, loop) for web in found)


def _outlives(nest: Nest, web: Web, loop: Counter) -> bool:
    """Whether a value from before the loop's last iteration is still there when the nest ends."""
    inside = [statement for statement in web.statements if loop in statement.counters]
    for first, second in product((s for s in inside if s.name in web.last), inside):
        pairs, depth = precedes(first, second), first.counters.index(loop)
        for at in range(depth):
            pairs = pairs.equate(sets.IN, at, sets.OUT, at)
        pairs -= pairs.equate(sets.IN, depth, sets.OUT, depth)
        pairs = pairs.intersect_domain(web.last[first.name]).intersect_range(second.domain)
        if not pairs.intersect_params(sets.in_this_build(nest)).is_empty():
            return True
    return False


def _keeps_its_cell(link: Link, band: Band) -> bool:
    """Whether each update hits a cell that does not move with the loop."""
    statement, loop = link.source.statement, band.counter.root
    if loop not in statement.counters:
        return False
    at = statement.counters.index(loop)
    subscripts = (index for access, _ in link.dependence.accesses for index in access.subscripts)
    return not any(index and index.involves_dims(sets.IN, at, 1) for index in subscripts)


def _runs_forward(link: Link, band: Band) -> bool:
    """Vector code runs each statement for all lanes in turn, and loads before it stores."""
    if link.source.shared(link.sink)[-1] is not band:
        return False
    itself = link.source.path == link.sink.path
    return link.source.path < link.sink.path or (itself and link.dependence.kind == "anti")


def _shortest(link: Link, band: Band, pairs: isl.Map) -> int:
    """The least number of iterations that the dependence spans."""
    deltas = differences(pairs, link.source.statement.name, link.sink.statement.name, [band])
    return max(1, (sets.bound(deltas, largest=False) or 1) // (band.tile or abs(band.counter.step)))


def is_innermost(band: Band) -> bool:
    """Whether no loop is emitted inside it."""
    return not band.unrolled and all(inner.unrolled for inner in schedule.bands(band.body))
