"""Predicted misses.

Let L(s) be the distinct lines of a reference within one window of scope s, summed over all
windows. Going outwards from scope s to the next scope t, L(s) - L(t) touches turn out to be
reuses. They miss unless the lines outlast the footprint in between, which a share h does:

    misses = L(whole nest) + sum over scopes of (L(s) - L(t)) * (1 - h)
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from operator import add
from typing import NamedTuple

from polyloop.locality.conflicts import Geometry, sets_reached
from polyloop.locality.footprint import Footprint, footprint
from polyloop.locality.layout import stored_counters
from polyloop.locality.linear import shares
from polyloop.locality.machine import Machine
from polyloop.locality.shape import Address, Shape, shape_of
from polyloop.nest import schedule, sets
from polyloop.nest.model import Leaf, Nest, Statement
from polyloop.nest.schedule import Placement

# How many interleaved runs of lines a hardware prefetcher follows.
_STREAMS = 16
_TLB_WAYS = 8
# A share that is zero but for rounding.
_NONE = 1e-12


@dataclass(frozen=True)
class Misses:
    """A `streaming` miss continues a run of consecutive lines, so a prefetcher can foresee it.

    The other fields count some of those two kinds again. `written`: the line must later be written
    back. `restarts`: a scattered miss starts a run, which the prefetcher must first discover.
    `crowded`: scattered misses queue for one set; in two sets each counts half, and so on.
    """

    streaming: float = 0.0
    scattered: float = 0.0
    written: float = 0.0
    restarts: float = 0.0
    crowded: float = 0.0

    @property
    def total(self) -> float:
        return self.streaming + self.scattered

    def __add__(self, other: Misses) -> Misses:
        return Misses(*map(add, vars(self).values(), vars(other).values()))


def caches(machine: Machine) -> dict[str, Geometry]:
    line = machine.line_bytes
    return {c.name: Geometry(line, c.bytes // c.ways // line, c.ways) for c in machine.cache}


def tlbs(machine: Machine) -> list[Geometry]:
    """Caches whose lines are pages."""
    shapes = ((entries, min(_TLB_WAYS, entries)) for entries in machine.tlb_entries)
    return [Geometry(machine.page_bytes, entries // ways, ways) for entries, ways in shapes]


class _Reuse(NamedTuple):
    """The step from one scope to the next, with the footprint between the two uses of a line."""

    inner: Footprint
    outer: Footprint
    between: Footprint


class Traffic:
    """The memory traffic of a nest at fixed sizes. Use `traffic` to get one.

    A leaf with a part of a statement, such as its full tiles, is costed as the whole statement in
    that leaf's loops, times its entry in `shares`. Both dictionaries are by the leaves' paths.
    """

    def __init__(self, nest: Nest, values: Mapping[str, int]) -> None:
        self.placements = schedule.placements(nest)
        self.stored = stored_counters(nest)
        self.shapes = {p.path: shape_of(p, values, self.stored) for p in self.placements}
        self.shares = _shares(self.placements, values)
        self._scopes: dict[object, Footprint] = {}
        self._chains: dict[object, list[_Reuse]] = {}

    @property
    def accesses(self) -> float:
        """The number of reads and writes of memory."""
        return sum(
            self.shares[path] * shape.instances * len(address.accesses)
            for path, shape in self.shapes.items()
            for address in shape.in_memory
        )

    def scope(self, placement: Placement, depth: int, children: range | None = None) -> Footprint:
        """One iteration of the leaf's outer `depth` loops, or of some `children` of their body."""
        prefix = placement.path[:depth]
        key = prefix, children, self.shapes[placement.path]
        if key not in self._scopes:
            shapes = {
                other.statement: self.shapes[other.path]
                for other in (*self.placements, placement)
                if other.path[:depth] == prefix
                and (children is None or other.path[depth] in children)
            }
            self._scopes[key] = footprint(list(shapes.values()), placement.bands[:depth])
        return self._scopes[key]

    def loop(self, placement: Placement, depth: int) -> Footprint:
        """One run of the leaf's loop at this depth."""
        if depth and len(placement.bands[depth - 1].body) == 1:
            return self.scope(placement, depth)
        at = placement.path[depth]
        return self.scope(placement, depth, range(at, at + 1))

    def misses(
        self, placement: Placement, address: Address, cache: Geometry, warm: Geometry | None = None
    ) -> Misses:
        """The cache starts with the lines that an earlier run would have left in `warm`, if any."""
        if not (share := self.shares[placement.path]):
            return Misses()
        if (key := (placement.path, address)) not in self._chains:
            self._chains[key] = self._chain(placement, address)
        chain, whole = self._chains[key], self.scope(placement, 0)
        count = whole.lines(cache.line).total[address]
        if warm:
            count *= 1 - whole.hits(warm)[address]
        count = share * max(0.0, count + _lost(chain, address, cache))
        if not count:
            return Misses()
        run, spread = _walk(chain, self.shapes[placement.path], address, cache)
        jumps, written = count / run, count * address.is_written
        return Misses(count - jumps, jumps, written, jumps * (1 - 1 / run), jumps / spread)

    def _chain(self, placement: Placement, address: Address) -> list[_Reuse]:
        """The steps from the statement outwards to the whole nest."""
        shape, steps = self.shapes[placement.path], []
        inner = between = self.scope(placement, len(placement.bands))
        for depth, band in reversed(list(enumerate(placement.bands))):
            whole = self.loop(placement, depth)
            steps.append(_Reuse(inner, whole, between))
            inner = self.scope(placement, depth)
            if inner is not whole:
                users = self.scope(placement, depth, self._users(placement, depth, address))
                steps.append(_Reuse(whole, inner, users))
            # A line that a loop touches in every iteration is fresh when that loop ends.
            siblings = placement.bands[depth - 1].body if depth and inner is not whole else ()
            alone = all(node is band or isinstance(node, Leaf) for node in siblings)
            if not alone or shape.axis(band) in address.axes:
                between = inner
        return steps

    def _users(self, placement: Placement, depth: int, address: Address) -> range:
        """The children of a body from the first to the last that touches the address's array."""
        found = [
            path[depth]
            for path, shape in self.shapes.items()
            if path[:depth] == placement.path[:depth]
            and any(other.memory == address.memory for other in shape.in_memory)
        ]
        return range(min(found), max(found) + 1)

    def by_array(self, cache: Geometry) -> dict[str, float]:
        """The misses of the whole nest, from an empty cache."""
        found: dict[str, float] = defaultdict(float)
        for placement in self.placements:
            shape = self.shapes[placement.path]
            for address in shape.in_memory:
                found[address.array.shown] += self.misses(placement, address, cache).total
        return dict(found)


def traffic(nest: Nest, values: Mapping[str, int]) -> Traffic:
    return _traffic(nest, tuple(values.items()))


@lru_cache(maxsize=128)
def _traffic(nest: Nest, values: tuple[tuple[str, int], ...]) -> Traffic:
    return Traffic(nest, dict(values))


def _shares(placements: list[Placement], values: Mapping[str, int]) -> dict[tuple[int, ...], float]:
    leaves: dict[Statement, list[Placement]] = defaultdict(list)
    for placement in placements:
        leaves[placement.statement].append(placement)
    found = {placement.path: 1.0 for placement in placements}
    for statement, own in leaves.items():
        if any(placement.leaf.part is not None for placement in own):
            whole = sets.specialised(statement.domain, values)
            parts = [sets.specialised(placement.domain, values) for placement in own]
            found.update(zip((p.path for p in own), shares(whole, parts), strict=True))
    return found


def _lost(steps: list[_Reuse], address: Address, cache: Geometry) -> float:
    """The reuses that miss. Once a step keeps all of its own, so do the steps inside it."""
    lost = 0.0
    for inner, outer, between in reversed(steps):
        after, failing = outer.lines(cache.line), 1 - between.hits(cache)[address]
        if failing > _NONE or after.crossed[address]:
            before = inner.lines(cache.line)
            reuses = before.total[address] - after.total[address]
            # References that move differently meet after many iterations, not after one.
            if (late := min(reuses, after.crossed[address] - before.crossed[address])) > 0:
                lost += late * (1 - outer.hits(cache)[address])
            lost += (reuses - max(0.0, late)) * failing
        if failing <= _NONE:
            break
    return lost


def _walk(
    steps: list[_Reuse], shape: Shape, address: Address, cache: Geometry
) -> tuple[float, float]:
    """The lines in the longest runs that are walked with few enough others at a time, and the
    number of sets in which the next runs start."""
    run, spread = 1.0, float(cache.sets)
    for step in steps:
        if (pattern := step.outer.typical(shape, cache.line).get(address)) is None:
            break
        if pattern.rows > cache.ways:
            spread = min(spread, sets_reached(pattern, cache.sets))
        if pattern.rows > _STREAMS:
            break
        run = pattern.row_lines
    return run, max(1.0, spread)
