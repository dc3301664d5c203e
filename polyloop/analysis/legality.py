"""The one legality check: every instance runs once, and every dependence keeps its order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import islpy as isl

from polyloop.analysis.dependences import Dependence, between
from polyloop.analysis.directions import restricted
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.memo import memo
from polyloop.nest.model import Band, Nest, Statement
from polyloop.nest.schedule import Placement


@dataclass(frozen=True, eq=False)
class Link:
    """A dependence between two leaves of the schedule."""

    dependence: Dependence
    source: Placement
    sink: Placement

    def pairs(
        self, equal: Sequence[Band], band: Band | None = None, forward: bool = False
    ) -> isl.Map | None:
        """The pairs that agree on the loops in `equal`, and that `band` runs backward or `forward`.

        None if there are none. Many schedules ask the same questions, whatever the order of
        `equal`, so the answers are kept by the identity of the indices.
        """
        first, second = self.source.statement.name, self.sink.statement.name
        indices = [(b.index[first], b.index[second]) for b in (*equal, *([band] if band else []))]
        ids = [(id(a), id(b)) for a, b in indices]
        parts = self.source.leaf.part, self.sink.leaf.part
        key = frozenset(ids[: len(equal)]), band and ids[-1], forward, *map(id, parts)
        known = self.dependence.memo
        if key not in known:
            tick()
            pairs: isl.Map | None
            if not indices:
                pairs = restricted(self.dependence, self.source, self.sink)
            elif (pairs := self.pairs(equal if band else equal[:-1])) is not None:
                a, b = indices[-1]
                pairs &= a.eq_map(b) if not band else a.lt_map(b) if forward else a.gt_map(b)
            # The key holds ids, so the entry must keep their objects alive.
            known[key] = (None if pairs is None or pairs.is_empty() else pairs), indices, parts
        found: isl.Map | None = known[key][0]
        return found


@dataclass(frozen=True)
class Violation:
    """`pairs` would run in the wrong order. If `other_builds`, only with other macro values."""

    link: Link
    pairs: isl.Map
    other_builds: bool


def links(placements: Sequence[Placement]) -> Iterator[Link]:
    """The dependences among these leaves that constrain a schedule."""
    for source in placements:
        for sink in placements:
            for dependence in between(source.statement, sink.statement):
                link = Link(dependence, source, sink)
                # Updates that may run in any order still must not run at once.
                if not dependence.relaxed or any(band.threads for band in source.shared(sink)):
                    yield link


def _reversed(link: Link) -> Iterator[isl.Map | None]:
    shared = link.source.shared(link.sink)
    for depth, band in enumerate(shared):
        if link.pairs(shared[:depth]) is None:
            return
        yield link.pairs(shared[:depth], band)
        if band.threads:
            yield link.pairs(shared[:depth], band, forward=True)
    if link.source.path >= link.sink.path:
        yield link.pairs(shared)


def violations(nest: Nest) -> Iterator[Violation]:
    """The dependences that the nest's schedule breaks, for parameter values that pass the guard."""
    admitted = this_build = None
    for link in links(schedule.placements(nest)):
        for pairs in _reversed(link):
            if pairs is None:
                continue
            if admitted is None or this_build is None:
                admitted, this_build = sets.admitted(nest), sets.in_this_build(nest)
            if not (here := pairs.intersect_params(this_build)).is_empty():
                yield Violation(link, here, other_builds=False)
            elif not pairs.intersect_params(admitted).is_empty():
                yield Violation(link, pairs, other_builds=True)


def carried(nest: Nest, band: Band) -> Iterator[tuple[Link, isl.Map]]:
    """The dependences between different iterations of a loop, in any build."""
    admitted = sets.admitted(nest)
    for link in links(schedule.inside(nest, band)):
        outer = link.source.bands[: link.source.bands.index(band)]
        pairs = link.pairs(outer, band, forward=True)
        if pairs is not None and not (pairs := pairs.intersect_params(admitted)).is_empty():
            yield link, pairs


@dataclass(frozen=True)
class Miscount:
    """Instances that the schedule runs more than once, or else never."""

    statement: Statement
    instances: isl.Set
    is_repeated: bool


def miscounts(nest: Nest) -> Iterator[Miscount]:
    """For parameter values that pass the guard. An instance without an index does not run."""
    found: dict[Statement, list[Placement]] = {statement: [] for statement in nest.statements}
    for placement in schedule.placements(nest, nest.whole):
        found[placement.statement].append(placement)
    for statement, own in found.items():
        partial = [(p, i) for p in own for i in p.indices if not i.isa_aff()]
        if len(own) == 1 and own[0].leaf.part is None and not partial:
            continue
        key = "once", frozenset(p.leaf for p in own), frozenset(id(i) for _, i in partial), len(own)
        if key in memo(statement):
            continue
        admitted, run = sets.admitted(nest), isl.Set.empty(statement.domain.get_space())
        for placement in own:
            tick()
            part = placement.domain.intersect_params(admitted)
            for index in (index for p, index in partial if p is placement):
                part &= index.domain()
            if not (twice := run & part).is_empty():
                yield Miscount(statement, twice, is_repeated=True)
                return
            run |= part
        wanted = statement.domain.intersect_params(admitted)
        for wrong, is_repeated in ((wanted - run, False), (run - wanted, True)):
            if not wrong.is_empty():
                yield Miscount(statement, wrong, is_repeated)
                return
        # The key holds ids, so the entry must keep their objects alive.
        memo(statement)[key] = partial
