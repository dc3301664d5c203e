"""What an unroll model sees."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import islpy as isl

from polyloop.analysis.legality import carried
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest, Statement
from polyloop.transform.unroll import most_trips
from polyloop.tree.expr import Binary, Call, Index, Select, Symbol, Unary, Var, symbols, walk
from polyloop.tree.stmt import Assign, Block, If, assigned, expressions, statements


@dataclass(frozen=True)
class LoopTest:
    """A test inside a loop.

    `on_carried_value`: it reads the loop's counter, or a variable that an earlier iteration set.
    `leads_to_exit`: one of its arms can leave the loop.
    """

    on_carried_value: bool
    leads_to_exit: bool


class LoopBody:
    """What an unroll model sees of an innermost loop."""

    def __init__(self, nest: Nest, band: Band) -> None:
        self._nest, self._band = nest, band
        self._placements = schedule.inside(nest, band)
        self._code = [stmt for p in self._placements for stmt in statements(p.statement.body)]

    @property
    def name(self) -> str:
        return self._band.counter.name

    @cached_property
    def trips(self) -> int | None:
        """The largest trip count, or None if it is known only at run time."""
        return most_trips(self._nest, self._band)

    @cached_property
    def size(self) -> int:
        """The operations in one iteration: arithmetic, calls, loads, stores and branches."""
        parts = (part for stmt in self._code for e in expressions(stmt) for part in walk(e))
        operations = sum(isinstance(part, Binary | Unary | Call | Select | Index) for part in parts)
        return max(1, operations + len(self.branches))

    @cached_property
    def branches(self) -> tuple[LoopTest, ...]:
        found = []
        iterations = schedule.span(self._nest, self._band).wrap().flatten()
        restricted: list[isl.Set] = []
        depth = self._placements[0].bands.index(self._band) + 1
        for placement in self._placements:
            statement = placement.statement
            # A test on the counters is no longer in the code: it has narrowed the domain.
            runs = schedule.points(placement, depth).range()
            if not iterations.is_subset(runs) and not any(runs.is_equal(r) for r in restricted):
                restricted.append(runs)
                found.append(LoopTest(True, self._leaves_loop(statement.body)))
            for stmt in statements(statement.body):
                if isinstance(stmt, If):
                    on_carried = self._is_carried(statement, set(symbols(stmt.condition)), stmt)
                    found.append(
                        LoopTest(on_carried, self._leaves_loop(stmt.then + stmt.otherwise))
                    )
                elif isinstance(stmt, Assign) and (governed := self._governed_by(stmt)):
                    on_carried = self._is_carried(statement, set(symbols(stmt.value)), stmt)
                    found.append(LoopTest(on_carried, self._leaves_loop(governed)))
        return tuple(found)

    def _governed_by(self, stmt: Assign) -> Block:
        """The code under the flag that the statement computes from a condition."""
        if not isinstance(stmt.target, Var) or not any(symbols(stmt.value)):
            return ()
        users = (p.statement for p in self._placements)
        flag = stmt.target.symbol
        return tuple(s for u in users if any(flag in symbols(g) for g in u.guards) for s in u.body)

    def _leaves_loop(self, block: Block) -> bool:
        guards = [
            {s for guard in p.statement.guards for s in symbols(guard)} for p in self._placements
        ]
        return not set.intersection(*guards).isdisjoint(assigned(block))

    def _is_carried(self, statement: Statement, read: set[Symbol], stmt: If | Assign) -> bool:
        condition = stmt.condition if isinstance(stmt, If) else stmt.value
        in_subscripts = {s for e in walk(condition) if isinstance(e, Index) for s in symbols(e)}
        if self._band.counter.root.symbol in read - in_subscripts:
            return True
        flows = (link.dependence for link, _ in carried(self._nest, self._band))
        roots = {
            d.array.root
            for d in flows
            if d.kind == "flow" and d.sink is statement and not d.array.strides
        }
        return any(Var(symbol) in roots for symbol in read)
