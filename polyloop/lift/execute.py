"""Symbolic execution of a nest: which statements run, at which values of the counters.

Control that is affine shapes the sets. A loop is first taken to run for ever; its exits, the
loop's own test among them, then cut every set inside it off at the first one taken.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace

import islpy as isl

from polyloop.lift import cycles, values
from polyloop.lift.affine import Context, Converter, Note, NoteKind
from polyloop.lift.control import Control, is_simple, targets
from polyloop.lift.flags import Flags, truth
from polyloop.lift.induction import Increment, advanced_inside, inductions, loop_name
from polyloop.lift.values import Value, Values
from polyloop.lift.variables import Variables, iterations, moved_by
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Affine, Counter
from polyloop.tree.expr import ZERO, Expr, Symbol, Var, negation
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    If,
    Jump,
    Label,
    Let,
    Loop,
    Origin,
    Place,
    Stmt,
    assigned,
    mentioned,
    statements,
)
from polyloop.tree.types import INT


@dataclass(eq=False)
class Draft:
    """A statement before its accesses are known. `forms` holds its variables' closed forms.

    A `Let` stands for a run of statements, and no other code uses its `temporaries`.
    """

    where: isl.Set
    counters: tuple[Counter, ...]
    body: Stmt
    guards: tuple[Expr, ...]
    forms: dict[Symbol, Expr]
    temporaries: frozenset[Symbol] = frozenset()

    @property
    def code(self) -> Block:
        return self.body.body if isinstance(self.body, Let) else (self.body,)


@dataclass(frozen=True)
class PendingJump:
    """An affine jump that has not yet reached its label."""

    target: Label
    where: isl.Set
    values: Values


class Execution:
    """`live` gives the variables that may be read at a label."""

    def __init__(
        self,
        control: Control,
        converter: Converter,
        variables: Variables,
        live: Callable[[Label], frozenset[Symbol]],
        context: isl.Set,
    ) -> None:
        self.control, self._converter, self._live = control, converter, live
        self._choices, self.variables = converter.choices, variables
        self.reach = context
        self.drafts: list[Draft] = []
        self.paths: list[PendingJump] = []
        self.private: dict[Symbol, tuple[Counter, ...]] = {}
        """The loops around each declaration."""
        self.flags = Flags(control, self._choices.flagged)
        self.counters: dict[Label, Counter] = {}
        self._around: tuple[Counter, ...] = ()
        self._endless = False
        self.for_ever = sets.NOWHERE
        """Where a loop starts that nothing ends."""
        self.early_exits = 0
        """How many jumps leave loops other than by their tests."""
        self._block(control.body)

    @property
    def ends(self) -> bool:
        """Whether control can run off the end of the nest."""
        return not self.reach.is_empty() and not self._endless

    def _site(self, origin: Origin) -> Context:
        return Context(self.reach, origin, certain=not self.flags.tests())

    def _emit(self, body: Stmt, where: isl.Set | None = None, until: float = 0) -> None:
        where = self.reach if where is None else where
        forms = self.variables.closed_forms(_read_in(body), where)
        self.drafts.append(Draft(where, self._around, body, self.flags.tests(until), forms))

    def _block(self, block: Block) -> None:
        placed = {stmt.label for stmt in block if isinstance(stmt, Place)} & self._choices.flagged
        for stmt in block:
            tick()
            for label in targets((stmt,)) if placed else ():
                if label in placed:
                    placed.remove(label)
                    self._new_flag(label, "skip", stmt.origin)
            if isinstance(stmt, Place):
                self._arrive(stmt.label)
            elif not self.reach.is_empty():
                self._statement(stmt)

    def _statement(self, stmt: Stmt) -> None:
        match stmt:
            case Declare(symbol):
                self.private[symbol] = self._around
                self.variables.forget({symbol})
            case Assign(Var(symbol), value) if symbol in self.variables.values:
                if self.variables.is_stored(symbol):
                    self._emit(stmt)
                self.variables.assign(symbol, value, self._site(stmt.origin))
                self.flags.note_writes([symbol])
            case Assign() | Evaluate():
                self._emit(stmt)
            case If():
                self._branch(stmt)
            case Jump(target):
                self._jump(stmt, target)
            case Loop():
                self._loop(stmt)

    def _branch(self, stmt: If) -> None:
        closed, site = self.variables.closed(stmt.condition, self.reach), self._site(stmt.origin)
        taken = None
        if stmt.origin not in self._choices.as_data:
            taken = self._converter.attempt(lambda: self._converter.condition(closed, site))
        start, end = stmt.origin.start, stmt.origin.end
        if taken is not None:
            self._affine_branch(stmt, taken)
        elif is_simple((stmt,)) and not any(start < at < end for at in self._choices.apart):
            changed = assigned([stmt])
            for symbol in changed:
                self.variables.store(symbol)
            self._emit(self.flags.in_place_of_jumps(stmt))
            self.flags.note_writes(changed)
            for label in targets((stmt,)):
                self.flags.guard_until(label)
        else:
            self._flagged_branch(stmt, self.control.ends[id(stmt)])

    def _affine_branch(self, stmt: If, taken: isl.Set) -> None:
        before, reach, outcomes = self.variables.values, self.reach, []
        for block, where in ((stmt.then, reach & taken), (stmt.otherwise, reach - taken)):
            self.reach, self.variables.values = sets.coalesced(where), dict(before)
            self._block(block)
            outcomes.append((self.reach, self.variables.values))
        jumps = targets((stmt,)) or any(isinstance(s, Loop) for s in stmt.then + stmt.otherwise)
        self.reach = sets.union(where for where, _ in outcomes) if jumps else reach
        self.variables.values = values.merged(outcomes)

    def _flagged_branch(self, stmt: If, end: int) -> None:
        flag = Symbol("taken", INT, stands_for="if")
        self.private[flag] = self._around
        test = truth(stmt.condition)
        self._emit(Assign(Var(flag), test, replace(stmt.origin, end=stmt.origin.start, text=None)))
        before, reach = self.variables.values, self.reach
        for block, holds in ((stmt.then, Var(flag)), (stmt.otherwise, negation(Var(flag)))):
            self.reach, self.variables.values = reach, dict(before)
            with self.flags.guarding(holds, end):
                self._block(block)
        self.reach, self.variables.values = reach, before
        self.variables.forget(set(assigned([stmt])))

    def _new_flag(self, label: Label, name: str, origin: Origin) -> None:
        flag = self.flags.create(label, name)
        self.private[flag] = self._around
        # Paths that are in flight may land before the label, and then they test the flag too.
        until = self.control.position(label)
        landing = (path.where for path in self.paths if self.control.position(path.target) < until)
        where = sets.union([self.reach, *landing])
        origin = replace(origin, end=origin.start, text=None)
        self._emit(Assign(Var(flag), ZERO, origin), where, until)

    def _jump(self, stmt: Jump, target: Label) -> None:
        if self.flags.all_last_until(target):
            self.paths.append(PendingJump(target, self.reach, dict(self.variables.values)))
            self.reach = sets.NOWHERE
        else:
            self._emit(self.flags.in_place_of_jumps(stmt))
            self.flags.guard_until(target)

    def _arrive(self, label: Label) -> None:
        arriving = [(path.where, path.values) for path in self.paths if path.target is label]
        if arriving:
            self.paths = [path for path in self.paths if path.target is not label]
            self.variables.values = values.merged([(self.reach, self.variables.values), *arriving])
            self.reach = sets.union([self.reach, *(where for where, _ in arriving)])
        self.variables.forget(self.flags.release(label))

    def _running(self, loop: Loop, changed: list[Symbol]) -> dict[Symbol, Increment]:
        """The steps of variables that inner loops advance, as `k` in `for i: for j: A[k++]`.

        One iteration is tried out with unknown starting values, and leaves no trace.
        """
        variables, notes = self.variables, self._converter.notes
        wanted = [s for s in advanced_inside(loop) if s in variables.values]
        if not wanted:
            return {}
        trial = copy(self)
        trial.drafts, trial.paths, trial.counters = [], [], dict(self.counters)
        trial.flags = self.flags.scratch()
        saved, count = (variables.values, variables.carried), len(notes)
        counter, _, body = trial._enter(loop, changed, {})
        starts = {s: sets.variable(f"{counter.key}+{at}") for at, s in enumerate(wanted)}
        variables.values |= {s: values.everywhere(moved_by(s, v)) for s, v in starts.items()}
        variables.carried |= set(changed)
        trial._block(body)
        found = {
            s: variables.net_change(s, start, trial._site(loop.origin), counter)
            for s, start in starts.items()
        }
        variables.values, variables.carried = saved
        del notes[count:]
        return {symbol: step for symbol, step in found.items() if step}

    def _enter(
        self, loop: Loop, changed: list[Symbol], running: dict[Symbol, Increment]
    ) -> tuple[Counter, set[Symbol], Block]:
        """Choose the counter, and set the variables to their values at the top of an iteration.

        It also gives the variables that have such a value, and the body to execute.
        """
        site, variables = self._site(loop.origin), self.variables
        key = f"@{len(self.counters)}"
        steps = {s: step for s, step in inductions(loop).items() if s in variables.values}
        counter, start = Counter(loop_name(loop), key, 1, loop.origin), sets.constant(0)
        for symbol, step in steps.items():
            if found := variables.progression(symbol, step, site):
                value = Affine(sets.variable(key), symbol.type, step.wraps)
                counter = Counter(symbol.name, key, found[1], loop.origin, symbol, value)
                start = found[0]
                break
        steps |= running
        # Loops inside one another need different names, though one counter may hide another.
        name = sets.fresh(counter.name, {outer.name for outer in self._around})
        candidates, count = iterations(counter, start)
        counter = replace(counter, name=name, count=count)
        top: dict[Symbol, Value] = {s: () for s in changed if s in variables.values}
        for symbol, step in steps.items():
            if symbol is counter.symbol and counter.value:
                top[symbol] = values.everywhere(counter.value)
            else:
                top[symbol] = variables.induction_value(symbol, step, count, site)
        rest = (variables.values.keys() & changed) - steps.keys()
        turns = cycles.periodic(loop, rest, count, variables, site)
        body = loop.body
        if not counter.symbol:
            body = cycles.with_counted_test(loop, steps, count, variables, site)
        variables.values = variables.values | top | turns
        self.reach = sets.coalesced(self.reach & candidates)
        self.counters[loop.after] = counter
        return counter, {*steps, *turns}, body

    def _loop(self, loop: Loop) -> None:
        self._block(loop.init)
        if loop.after in self._choices.flagged:
            self._new_flag(loop.after, "done", loop.origin)
        end, changed = self.control.position(loop.after), assigned(loop.body)
        flagged = [
            label
            for label in targets(loop.body)
            if self.flags.has_flag(label) and self.control.position(label) >= end
        ]
        outer = self.reach, self.variables.values, self.paths, self._around, self.variables.carried
        reach, before = outer[:2]
        counter, stepped, body = self._enter(
            loop, changed, {} if flagged else self._running(loop, changed)
        )
        for label in flagged:
            self.flags.guard_until(label)
        self.flags.note_writes(changed)
        drafts, notes = len(self.drafts), len(self._converter.notes)
        self.paths, self._around = [], (*self._around, counter)
        self.variables.carried |= set(changed)
        self._block(body)
        exits, latch = self.paths, (self.reach, self.variables.values)
        self.paths, self._around, self.variables.carried = outer[2:]

        taken = sets.union(path.where for path in exits)
        first = sets.coalesced(sets.extreme(taken, counter.key, largest=counter.step < 0))
        endless = sets.coalesced(reach - first.domain())
        later = isl.PwAff.gt_set if counter.step > 0 else isl.PwAff.lt_set
        beyond = later(sets.variable(counter.key), first)
        never = first.domain().is_empty()
        # A loop that data may end is assumed to reach its bound too, if that rules out little.
        by_data = bool(flagged) and (never or loop.origin in self._choices.unbounded)
        for_ever = not flagged and loop.origin in self._choices.endless
        beyond = beyond if by_data or for_ever else beyond | endless
        _cut([*self.drafts[drafts:], *self._converter.notes[notes:]], beyond)
        if for_ever:
            self.for_ever |= endless
            if not self.flags.tests():
                self.paths.append(PendingJump(self.control.stop, endless, dict(before)))
        elif not by_data and not endless.is_empty():
            kind: NoteKind = "unreached" if flagged else "never" if never else "endless"
            self._converter.notes.append(Note(kind, endless, loop.origin))

        for path in exits:
            where = sets.coalesced(sets.set_at(path.where, counter.key, first))
            after = dict(before)
            for symbol in (s for s in changed if s in before):
                after[symbol] = None
                if symbol in self._live(path.target):
                    value = values.at_iteration(path.values[symbol], counter.key, first)
                    if symbol not in stepped:
                        earlier = values.restricted(latch[1][symbol], latch[0] - beyond)
                        value = values.over(value, _last(earlier, counter, where), where)
                    after[symbol] = values.over(value, before[symbol], where)
            self.paths.append(PendingJump(path.target, where, after))
        self.reach = endless if by_data else sets.NOWHERE
        self.variables.values = dict(before)
        self.variables.forget(set(changed))
        self._arrive(loop.after)
        if self.reach.is_equal(reach):
            self.reach = reach
        self._count_exits(loop, end)

    def _count_exits(self, loop: Loop, end: float) -> None:
        jumps = [s for s in statements(loop.body) if isinstance(s, Jump)]
        leaving = [jump for jump in jumps if self.control.position(jump.target) >= end]
        self.early_exits += sum(jump.origin != loop.origin for jump in leaving)
        if not self._around and all(jump.target in self.flags.codes for jump in leaving):
            self._endless = self.control.body[-1] is loop


def _cut(records: list[Draft | Note], beyond: isl.Set) -> None:
    """Remove the iterations that come after the loop has been left."""
    done: dict[int, tuple[isl.Set, isl.Set]] = {}
    for record in records:
        tick()
        where = record.where
        if id(where) not in done:
            kept = where if where.is_disjoint(beyond) else sets.coalesced(where - beyond)
            done[id(where)] = where, kept
        record.where = done[id(where)][1]


def _last(value: Value, counter: Counter, where: isl.Set) -> Value:
    """The value from the last iteration that assigns one."""
    value = values.restricted(value, where)
    if not value:
        return value
    last = sets.extreme(values.covered(value), counter.key, largest=counter.step > 0)
    return values.at_iteration(value, counter.key, last)


def _read_in(stmt: Stmt) -> list[Symbol]:
    if isinstance(stmt, Assign) and isinstance(stmt.target, Var):
        return mentioned([Evaluate(stmt.value)])
    return mentioned([stmt])
