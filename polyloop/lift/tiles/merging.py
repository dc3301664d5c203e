"""Taking the relaxed loops over tiles out of a nest, while it is lifted."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product

import islpy as isl

from polyloop.lift.affine import Context, Converter, NotAffine
from polyloop.lift.arrays import Arrays
from polyloop.lift.execute import Draft, Execution
from polyloop.lift.surroundings import Surroundings
from polyloop.lift.tables import Tables
from polyloop.lift.tiles import bodies, copies, points
from polyloop.lift.tiles.loops import Mark, Relaxed
from polyloop.lift.tiles.points import Grid
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Counter
from polyloop.tree.expr import Binary, Const, Expr, Select, Symbol, converted, operands, substitute
from polyloop.tree.stmt import Evaluate
from polyloop.tree.types import INT, LONG

# Below this, neither a size nor a number of tiles can make their product overflow.
_LARGE = 1 << 30
_LONGEST = 1 << 40


class NotTiles(Exception):
    """The `loop` does not run over tiles, or not over all of them alike."""

    def __init__(self, loop: Relaxed) -> None:
        self.loop = loop


@dataclass(frozen=True)
class Merged:
    """A draft with its position in each loop that was taken out. See `Tiling` for `is_copied`."""

    draft: Draft
    is_copied: bool = False
    positions: dict[Relaxed, isl.PwAff | None] = field(default_factory=dict)


class Merging:
    """It changes the execution's drafts and counters, for the parameter values in `assumed`.

    Nothing else reads the arrays in `scratch`. Raises `NotTiles`.
    """

    def __init__(
        self,
        run: Execution,
        converter: Converter,
        around: Surroundings,
        loops: list[Relaxed],
        scratch: Collection[Symbol],
    ) -> None:
        self._run, self._converter = run, converter
        self.assumed, self._spans = sets.EVERYWHERE, list[str]()
        self.marks = {loop: self._mark(loop) for loop in loops}
        self.sizes = {loop: self._size(loop) for loop in loops}
        grids = {loop: self._grid(loop) for loop in loops}
        self._only_first_tiles()
        own = (draft for draft in run.drafts if draft not in self.marks.values())
        drafts = [replace(draft, where=sets.coalesced(draft.where & self.assumed)) for draft in own]
        drafts, reads = [draft for draft in drafts if not draft.where.is_empty()], list[Draft]()
        tiles = [mark.counters[-1] for mark in self.marks.values()]
        for symbol in scratch:
            arrays = Arrays(converter, run.private, around, Tables(run, converter, around))
            count = len(converter.notes)
            if found := copies.forwarded(drafts, symbol, tiles, arrays):
                drafts, reads = found[0], reads + found[1]
            else:
                converter.notes[count:] = (n for n in converter.notes[count:] if n.kind == "use")
        self.merged = [*map(Merged, drafts), *(Merged(read, is_copied=True) for read in reads)]
        for loop in loops:
            self.merged = self._without(loop, grids[loop])
        self._cover()
        self._finish(tiles)

    def _mark(self, loop: Relaxed) -> Draft:
        own = (d for d in self._run.drafts if _is_mark(d))
        mark = next((d for d in own if d.counters[-1].symbol is loop.offset), None)
        choices, source = self._converter.choices, loop.source.loop
        if not mark or source.after in choices.flagged or source.origin in choices.modular:
            raise NotTiles(loop)
        return mark

    def _values(self, loop: Relaxed) -> list[isl.PwAff]:
        """The size, the spans and the counts."""
        mark = self.marks[loop]
        site = Context(mark.where, mark.body.origin, certain=not mark.guards)
        assert isinstance(mark.body, Evaluate)
        try:
            closed = (substitute(expr, mark.forms) for expr in operands(mark.body.value))
            return [sets.coalesced(self._converter.value(e, site).gist(mark.where)) for e in closed]
        except NotAffine:
            raise NotTiles(loop) from None

    def _size(self, loop: Relaxed) -> isl.PwAff:
        size = self._values(loop)[0]
        if (number := self._converter.number(size)) is not None:
            self._assume(loop, sets.between(size, number, number))
            size = sets.constant(number)
        self._assume(loop, sets.between(size, 1, _LARGE))
        return size

    def _assume(self, loop: Relaxed, holds: isl.Set) -> None:
        known = {
            p.name: p.known for p in self._converter.parameters.values() if p.known is not None
        }
        is_possible = not (self.assumed & holds).intersect_params(sets.fixing(known)).is_empty()
        if not is_possible or any(map(sets.is_counter, sets.names(holds))):
            raise NotTiles(loop)
        self.assumed = sets.coalesced(self.assumed & sets.without_counters(holds))

    def _grid(self, loop: Relaxed) -> Grid:
        mark, size, (_, *values) = self.marks[loop], self.sizes[loop], self._values(loop)
        multiples, counts = values[: loop.spans], values[loop.spans :]
        for count in counts:
            self._assume(loop, sets.between(count, 0, _LARGE))
        for parameter in self._converter.parameters.values():
            is_product = isinstance(parameter.value, Binary) and parameter.value.op == "*"
            span = sets.variable(parameter.name)
            if is_product and any(map(span.is_equal, multiples)):
                self._assume(loop, sets.between(span, 0, _LONGEST))
                self._spans.append(parameter.name)
        for outer, other in self.marks.items():
            if other.counters[-1] in mark.counters[:-1] and self.sizes[outer].is_equal(size):
                start = sets.variable(other.counters[-1].key)
                multiples += start, start.add(size)
        grid = Grid(mark.counters[-1].key, size, mark.where, sets.EVERYWHERE)
        facts = [self.assumed, grid.offset.nonneg_set(), *map(grid.beside, multiples)]
        if grid.number:
            facts.append(grid.offset.mod_val(sets.val(grid.number)).zero_set())
        return replace(grid, facts=reduce(isl.Set.intersect, facts))

    def _only_first_tiles(self) -> None:
        """The source evaluates what the relaxed loops do at the offset 0."""
        for note in (note for note in self._converter.notes if note.kind == "use"):
            for key in (mark.counters[-1].key for mark in self.marks.values()):
                if key in sets.names(note.where):
                    note.where &= sets.variable(key).zero_set()

    def _without(self, loop: Relaxed, grid: Grid) -> list[Merged]:
        """Tiles that nothing cuts short may need a size that divides the loop's length."""
        if found := self._on_grid(loop, grid, exact=False):
            return found
        for end in grid.ends():
            if found := self._on_grid(loop, grid.with_multiple(end), exact=False):
                with suppress(NotTiles):
                    self._assume(loop, self._divides(grid, end, self.marks[loop]))
                    return found
        if grid.number and (found := self._on_grid(loop, grid, exact=True)):
            return found
        raise NotTiles(loop)

    def _divides(self, grid: Grid, end: isl.PwAff, mark: Draft) -> isl.Set:
        if grid.number:
            return end.mod_val(sets.val(grid.number)).zero_set()
        if grid.size.n_piece() > 1:
            return sets.NOWHERE
        length, size, zero = self._spelled(end), self._spelled(grid.size), Const(0, LONG)
        rest = Select(Binary(">", size, zero, INT), Binary("%", length, size, LONG), zero, LONG)
        site = Context(mark.where & grid.offset.zero_set(), mark.body.origin, not mark.guards)
        is_small = sets.between(end, LONG.low, LONG.high)
        return self._converter.parameter(rest, site, "remainder").zero_set() & is_small

    def _spelled(self, value: isl.PwAff) -> Expr:
        """A function of the parameters in the source's terms, modulo 2^64."""
        start = sets.as_constant(sets.specialised(value, dict.fromkeys(sets.names(value), 0)))
        total: Expr = Const(start or 0, LONG)
        for parameter in self._converter.parameters.values():
            if times := points.slope(value, parameter.name):
                term = converted(parameter.value, LONG)
                term = term if times == 1 else Binary("*", term, Const(times, LONG), LONG, True)
                total = term if total == Const(0, LONG) else Binary("+", term, total, LONG, True)
        return total

    def _on_grid(self, loop: Relaxed, grid: Grid, exact: bool) -> list[Merged] | None:
        """A loop that counts from the start of a tile is shifted, for all its statements alike."""
        counter, shifted, new = self.marks[loop].counters[-1], dict[Counter, bool](), {}
        inside = [merged for merged in self.merged if counter in merged.draft.counters]
        for merged in sorted(inside, key=lambda merged: -len(merged.draft.counters)):
            counters = merged.draft.counters
            inner = counters[counters.index(counter) + 1 :]
            shifts: list[Counter | None] = [c for c in inner if shifted.get(c)]
            shifts = shifts or [None, *(c for c in inner if c not in shifted)]
            tried = ((shift, self._placed(merged, loop, grid, shift, exact)) for shift in shifts)
            shift, found = next((pair for pair in tried if pair[1]), (None, None))
            if not found:
                return None
            new[merged.draft] = found
            shifted |= {c: c is shift for c in inner}
        if all(found.positions[loop] is None for found in new.values()):
            return None
        # Where inner tiles lie within this one, the offset must count alike for their statements.
        for other in self.marks.keys() - {loop}:
            own = (found.positions.get(other) for found in new.values())
            if len({points.slope(position, grid.key) for position in own if position}) > 1:
                return None
        return [_in_first_tile(new.get(merged.draft, merged), grid) for merged in self.merged]

    def _placed(
        self, merged: Merged, loop: Relaxed, grid: Grid, shift: Counter | None, exact: bool
    ) -> Merged | None:
        tick()
        draft, positions = merged.draft, merged.positions
        at = draft.counters.index(self.marks[loop].counters[-1])
        if shift:
            value = sets.variable(shift.key).sub(grid.offset)
            draft = bodies.moved(draft, shift.key, value)
            positions = {t: p and sets.value_at(p, shift.key, value) for t, p in positions.items()}
        found = points.positioned(
            draft.where, grid, {c.key for c in draft.counters[at + 1 :]}, exact
        )
        where, position = found or (points.repeated(draft.where, grid), None)
        if where is None:
            return None
        try:
            draft = bodies.without(draft, grid.key, self._converter)
        except bodies.Remains:
            return None
        draft = replace(draft, where=where, counters=draft.counters[:at] + draft.counters[at + 1 :])
        return Merged(draft, merged.is_copied, {**positions, loop: position})

    def _cover(self) -> None:
        """Where a loop has a bound of its own beside the number of its tiles, that one decides."""
        for name, merged in product(self._spans, self.merged):
            draft = merged.draft
            wider = points.without(draft.where.gist(self.assumed), name)
            if sets.as_dimensions(wider, [counter.key for counter in draft.counters]).is_bounded():
                busy = sets.without_counters(wider)
                covers = self.assumed - sets.without_counters(wider - draft.where)
                simpler = self.assumed & sets.coalesced(covers & busy).gist(busy & self.assumed)
                self.assumed = sets.coalesced(simpler if simpler.is_subset(covers) else covers)
                draft.where = wider

    def _finish(self, tiles: list[Counter]) -> None:
        run, drafts = self._run, [merged.draft for merged in self.merged]
        for draft in drafts:
            draft.where = sets.coalesced(draft.where.gist(self.assumed))
        every = dict.fromkeys(counter for draft in drafts for counter in draft.counters)
        new = {counter: _recounted(counter, tiles) for counter in every}

        def renewed(counters: tuple[Counter, ...]) -> tuple[Counter, ...]:
            return tuple(new.get(c, c) for c in counters if c not in tiles)

        for draft in drafts:
            draft.counters = renewed(draft.counters)
        self.depths = {loop: len(renewed(mark.counters)) for loop, mark in self.marks.items()}
        run.drafts = drafts
        run.private = {symbol: renewed(counters) for symbol, counters in run.private.items()}
        run.counters = {label: new.get(counter, counter) for label, counter in run.counters.items()}


def _is_mark(draft: Draft) -> bool:
    return isinstance(draft.body, Evaluate) and isinstance(draft.body.value, Mark)


def _in_first_tile(merged: Merged, grid: Grid) -> Merged:
    zero = sets.constant(0)
    positions = {t: p and sets.value_at(p, grid.key, zero) for t, p in merged.positions.items()}
    return replace(merged, positions=positions)


def _recounted(counter: Counter, tiles: list[Counter]) -> Counter:
    """One that started with its tile now starts with the first tile."""
    if counter.count is None or {tile.key for tile in tiles}.isdisjoint(sets.names(counter.count)):
        return counter
    count = counter.count
    for tile in tiles:
        count = sets.value_at(count, tile.key, sets.constant(0))
    return replace(counter, count=count)
