"""Whether two accesses to one cell, one of them a write, can happen at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import islpy as isl

from polyloop.analysis.concurrency import Concurrency, Pairs
from polyloop.analysis.dependences import KINDS, Dependence
from polyloop.analysis.legality import Link, Violation
from polyloop.analysis.witness import Witness, witness
from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Access, Counter, Statement
from polyloop.nest.team import Threads
from polyloop.tree.expr import Var, symbols
from polyloop.tree.stmt import Assign, Origin, statements


@dataclass(frozen=True)
class Race:
    """Two threads or lanes in `loop` touch one cell of `array` at once, and one of them writes.

    With a `doubt`, that could be neither shown nor ruled out. If the doubt is about the code as a
    whole, there is no array and no witness.
    """

    loop: str
    line: int
    array: str
    witness: Witness | None
    doubt: str | None = None


@dataclass(frozen=True)
class _Conflict:
    """Two accesses, with the pairs of instances in which they touch one cell."""

    first: Statement
    second: Statement
    earlier: Access
    later: Access
    cells: isl.Map


def races(model: Callable[[bool], Threads], nest: Origin, loop: Counter) -> list[Race]:
    """Those that the nest's accesses have a part in, and those of the code outside all loops.

    There is at most one for each loop and array; a sure one, if there is any. `loop` stands in for
    code that is in none. `model` takes whether to restart. Raises `Unknown`.
    """
    threads = model(False)
    found = _Search(threads, nest, loop).races(only_firsts=False)
    if any(race.doubt for race in found.values()) and threads.carries_values:
        again = _Search(model(True), nest, loop).races(only_firsts=True)
        found |= {key: race for key, race in again.items() if not race.doubt}
    gap = threads.gap
    if any(team.is_callers for team in threads.teams):
        gap = "its threads come from a caller, whose code and arguments are not known"
    whole = [Race(loop.name, loop.origin.line, "", None, gap)] if gap else []
    return list(found.values()) or whole


class _Search:
    def __init__(self, model: Threads, nest: Origin, loop: Counter) -> None:
        self._model, self._origin, self._loop = model, nest, loop
        self._at_once = Concurrency(model)
        self._threads = [team.thread for team in model.teams]

    def races(self, only_firsts: bool) -> dict[tuple[int, str, str], Race]:
        found: dict[tuple[int, str, str], Race] = {}
        for conflict in self._conflicts():
            loop = self._loop_of(conflict)
            key = loop.origin.line, loop.name, conflict.earlier.array.shown
            for pairs in self._meetings(conflict, only_firsts):
                if key in found and not found[key].doubt:
                    break
                if pairs.possible.is_empty():
                    continue
                doubt = self._doubt(conflict) or (pairs.doubt if pairs.sure.is_empty() else None)
                if key not in found or not doubt:
                    seen = self._witness(conflict, pairs.possible if doubt else pairs.sure)
                    found[key] = Race(loop.name, loop.origin.line, key[2], seen, doubt)
        return found

    def _own_loops(self, statement: Statement) -> list[Counter]:
        """Those of the source, from the team inward."""
        found = list(statement.counters)
        if statement in self._model.copying:
            return []
        if team := self._at_once.team(statement):
            found = found[found.index(team.thread) + 1 :]
        return found

    def _is_inside(self, statement: Statement) -> bool:
        return self._origin.start <= statement.origin.start < self._origin.end

    def _conflicts(self) -> Iterator[_Conflict]:
        build = sets.in_this_build(self._model.nest)
        for first, second in product(self._model.statements, repeat=2):
            both = first, second
            if not any(map(self._is_inside, both)) and any(map(self._own_loops, both)):
                continue
            for earlier, later in product(first.accesses, second.accesses):
                if earlier.array is later.array and (earlier.write or later.write):
                    tick()
                    cells = earlier.relation.apply_range(later.relation.reverse())
                    if not self._is_temporary(earlier):
                        yield _Conflict(
                            first, second, earlier, later, cells.intersect_params(build)
                        )

    def _is_temporary(self, access: Access) -> bool:
        """Whether it is to a shared loop's counter, or a variable that the source does not have."""
        root = access.array.root
        if not isinstance(root, Var) or access.array.strides:
            return False
        return root.symbol.storage == "temporary" or root.symbol in self._model.counters

    def _meetings(self, conflict: _Conflict, only_firsts: bool) -> Iterator[Pairs]:
        first, second, array = conflict.first, conflict.second, conflict.earlier.array
        if array.rows and array.private:
            raise Unknown(f"it is not known where the pointers in `{array.shown}` lead")
        sides = (first, conflict.earlier), (second, conflict.later)
        locks = self._locks(*sides[0]) & self._locks(*sides[1])
        team = self._at_once.team(first)
        is_own = team and team.thread in (array.private or ())
        if not (locks or is_own) and (
            pairs := self._at_once.on_threads(first, second, conflict.cells)
        ):
            sure = self._at_once.at_first(first, second, pairs.sure) if only_firsts else pairs.sure
            yield replace(pairs, sure=sure)
        in_order = all(
            any(p.orders("simd") for p in self._at_once.around(s, "ordered")) for s, _ in sides
        )
        if not (only_firsts or in_order or ("atomic",) in locks):
            yield from self._at_once.in_lanes(first, second, conflict.cells, _is_forward(conflict))

    def _locks(self, statement: Statement, access: Access) -> set[tuple[str, ...]]:
        found = {("critical", p.lock) for p in self._at_once.around(statement, "critical")}
        places = [self._model.atomic[p] for p in self._at_once.around(statement, "atomic")]
        return {*found, ("atomic",)} if access.place in places else {*found}

    def _loop_of(self, conflict: _Conflict) -> Counter:
        both = sorted((conflict.first, conflict.second), key=self._is_inside, reverse=True)
        loops = [counter for statement in both for counter in self._own_loops(statement)]
        shared = {loop.counters[0] for loop in self._model.loops}
        governed = (counter for counter in self._own_loops(both[0]) if counter in shared)
        return next(governed, loops[0] if loops else self._loop)

    def _doubt(self, conflict: _Conflict) -> str | None:
        """Why even pairs that surely run at once may be no race."""
        model, both = self._model, (conflict.first, conflict.second)
        if not (conflict.earlier.exact and conflict.later.exact):
            return "the dependence rests on data"
        for pragma in model.pragmas:
            if pragma.doubt and any(pragma.holds(statement.origin) for statement in both):
                return pragma.doubt
        clauses = [model.copying[s][1] for s in both if s in model.copying]
        if clauses[1:] and conflict.first is not conflict.second:
            return "the clauses of two constructs use the variable"
        for clause in {"lastprivate", "linear"}.intersection(clauses):
            return f"a `{clause}` variable, or the counter of a `simd` loop, is written at its end"
        if self._may_wait():
            return "a thread may wait for data from another"
        root = conflict.earlier.array.root
        if root and not model.given.isdisjoint(symbols(root)) and not self._is_divided(conflict):
            return "each thread's caller may give it another array"
        return model.doubt or None

    def _may_wait(self) -> bool:
        """Whether a loop that only data ends holds a construct by which threads can signal."""
        return any(
            pragma.words in (("atomic",), ("critical",), ("flush",))
            and entry.guards
            and not entry.domain.is_bounded()
            for pragma, entry in self._model.entries.items()
        )

    def _is_divided(self, conflict: _Conflict) -> bool:
        """Whether the iterations of a shared loop write different parts of the array."""
        statement, access = conflict.first, conflict.earlier
        if not access.write:
            statement, access = conflict.second, conflict.later
        return any(
            index and index.involves_dims(sets.IN, statement.counters.index(loop.counters[0]), 1)
            for loop in self._at_once.loops(statement, "for")
            for index in access.subscripts
        )

    def _witness(self, conflict: _Conflict, pairs: isl.Map) -> Witness:
        first, second, nest = conflict.first, conflict.second, self._model.nest
        kind = KINDS[conflict.earlier.write, conflict.later.write]
        accesses = ((conflict.earlier, conflict.later),)
        plain = conflict.earlier.relation.apply_range(conflict.later.relation.reverse())
        dependence = Dependence(kind, conflict.earlier.array, first, second, plain, accesses)
        placed = {placement.statement: placement for placement in schedule.placements(nest)}
        link = Link(dependence, placed[first], placed[second])
        found = witness(nest, Violation(link, pairs, other_builds=False))
        if self._model.names_threads or not all(
            self._at_once.loops(s, "for") or not self._at_once.team(s) for s in (first, second)
        ):
            return found
        # The iterations say it all.
        hidden = {team.size for team in self._model.teams} | {c.name for c in self._threads}
        source, sink, parameters = (
            {name: value for name, value in values.items() if name not in hidden}
            for values in (found.source, found.sink, found.parameters)
        )
        return replace(found, source=source, sink=sink, parameters=parameters)


def _is_forward(conflict: _Conflict) -> bool:
    """An assignment reads before it writes."""
    first, second = conflict.first, conflict.second
    if first is not second:
        return first.position < second.position
    stores = [stmt for stmt in statements(first.body) if isinstance(stmt, Assign)]
    is_stored = [store.target for store in stores] == [conflict.later.place]
    return is_stored and conflict.later.write and not conflict.earlier.write
