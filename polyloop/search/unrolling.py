"""A bare `unroll`: each innermost loop is shown to a model, which answers with a factor."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import islpy as isl

from polyloop.analysis.legality import carried
from polyloop.analysis.loops import is_innermost
from polyloop.cost.loading import load_model
from polyloop.cost.models import Model
from polyloop.cost.setting import Setting
from polyloop.errors import InputError
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest, Statement
from polyloop.transform.checked import remarked
from polyloop.transform.strips import TooLarge
from polyloop.transform.unroll import most_trips, unroll_band
from polyloop.tree.expr import Binary, Call, Index, Select, Symbol, Unary, Var, symbols, walk
from polyloop.tree.stmt import Assign, Block, If, assigned, expressions, statements

DEFAULT = "size-budget"


@dataclass(frozen=True)
class Branch:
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
    def branches(self) -> tuple[Branch, ...]:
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
                found.append(Branch(True, self._leaves_loop(statement.body)))
            for stmt in statements(statement.body):
                if isinstance(stmt, If):
                    on_carried = self._is_carried(statement, set(symbols(stmt.condition)), stmt)
                    found.append(Branch(on_carried, self._leaves_loop(stmt.then + stmt.otherwise)))
                elif isinstance(stmt, Assign) and (governed := self._governed_by(stmt)):
                    on_carried = self._is_carried(statement, set(symbols(stmt.value)), stmt)
                    found.append(Branch(on_carried, self._leaves_loop(governed)))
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


def _factor(model: Model, loop: LoopBody) -> tuple[int, str]:
    assert callable(model.definition)
    match answer := model.call(model.definition, loop):
        case int(factor) | (int(factor), str()) if factor >= 1 and not isinstance(factor, bool):
            return factor, f": {answer[1]}" if isinstance(answer, tuple) else ""
    wanted = "an unroll model returns a factor of at least 1, or a factor and a reason"
    raise InputError(f"model {model.name} returned {answer!r:.80}; {wanted}")


def choose_unrolling(nest: Nest, setting: Setting) -> Nest:
    model = setting.model if setting.model.kind == "unroll" else load_model(DEFAULT)
    inner = [
        b
        for b in schedule.bands(nest.schedule)
        if is_innermost(b) and not any(schedule.bands(b.body))
    ]
    for path in reversed([schedule.path_of(nest, band) for band in inner]):
        band = schedule.band_at(nest, path)
        factor, reason = _factor(model, LoopBody(nest, band))
        message = f"[{model.name}] chose a factor of {factor} for {band.counter.name}{reason}"
        nest = remarked(
            nest,
            "unroll",
            "FactorChosen" if factor > 1 else "NotUnrolled",
            message,
            applied=factor > 1,
        )
        try:
            nest = unroll_band(nest, band, factor) if factor > 1 else nest
        except TooLarge as error:
            nest = remarked(nest, "unroll", "NotUnrolled", str(error), applied=False)
    return (
        nest
        if inner
        else remarked(nest, "unroll", "NotUnrolled", "no loop is left to unroll", applied=False)
    )
