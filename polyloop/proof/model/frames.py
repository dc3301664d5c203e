"""Symbolic execution of one iteration of a loop, for all of its iterations at once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import islpy as isl

from polyloop.cfg.loops import NaturalLoop
from polyloop.nest.budget import tick
from polyloop.proof.code import Value
from polyloop.proof.model.choices import cases, choose
from polyloop.proof.model.conditions import any_of, both, either, given, may, negated, tests
from polyloop.proof.model.records import Split
from polyloop.proof.model.terms import UNDEFINED, Choice, Site, Term, Truth

if TYPE_CHECKING:
    from polyloop.proof.model.loops import Iterations
    from polyloop.proof.model.run import Run


class Frame:
    """The blocks of a loop that lie in no inner one. The outermost frame is of no loop.

    Everything is computed when it is first asked for. A frame that is only a guess records nothing.
    One that `is_blank` has no counters, and so does not ask where its blocks run. `guard` is the
    condition on data under which the loop runs at all.
    """

    def __init__(
        self, run: Run, parent: Frame | None, loop: NaturalLoop | None, site: Site, is_guess: bool
    ) -> None:
        self.run, self.parent, self.loop, self.site, self.is_guess = (
            run,
            parent,
            loop,
            site,
            is_guess,
        )
        self.world = run.world
        self.guard: Term = self.world.true
        self.is_blank = False
        self.head = loop.header if loop else run.start
        self.values: dict[Value, Term] = {}
        self.iterations: Iterations | None = None
        self.seen: dict[Hashable, tuple[Value, Term]] = {}
        self._reach: dict[str, Term] = {self.head: Truth(site.domain)}
        self._edges: dict[tuple[str, str], Term] = {}
        self._sites: dict[tuple[str, int], Site] = {}
        self._inner: dict[NaturalLoop, Iterations] = {}

    def execute(self) -> None:
        """Evaluate all that can be reached."""
        run = self.run
        for label in self.loop.blocks if self.loop else run.blocks:
            if (child := self._child(label)) and child.header == label:
                if not self._is_dead(self.entry(child)):
                    self.inner(child)
                self.seen = {
                    key: found for key, found in self.seen.items() if found[0].opcode != "load"
                }
            elif not child and not self._is_dead(self.reach(label)):
                run.frames[label] = self
                for value in run.function.blocks[label].values:
                    self.value(value)

    def _is_dead(self, condition: Term) -> bool:
        return isinstance(condition, Truth) and condition.yes.plain_is_empty()

    def _child(self, label: str) -> NaturalLoop | None:
        """The loop directly inside this one that holds the block."""
        below = None
        for loop in self.run.loops_around(label):
            if loop is self.loop:
                return below
            below = loop
        return None if self.loop else below

    def _holds(self, label: str | None) -> bool:
        return label is not None and (
            label in self.loop if self.loop else label in self.run.members
        )

    def inner(self, loop: NaturalLoop) -> Iterations:
        if loop not in self._inner:
            entry = self.entry(loop)
            is_version = not self.parent and isinstance(entry, Choice) and self.run.may_split
            if is_version and all(self.world.key(test) is not None for test in tests(entry)):
                raise Split(entry)
            self._inner[loop] = self.run.iterations(self, loop, entry)
        return self._inner[loop]

    def entry(self, loop: NaturalLoop) -> Term:
        return self._joined(self.edge(label, loop.header) for label in self.sources(loop.entering))

    def sources(self, labels: Iterable[str]) -> list[str]:
        return [label for label in labels if label in self.run.members]

    def reach(self, label: str) -> Term:
        """The condition under which an iteration gets to one of its own blocks."""
        if label not in self._reach:
            if twin := self.run.twin(label):
                self._reach[label] = self.reach(twin)
            else:
                before = self.sources(self.run.function.graph.predecessors(label))
                self._reach[label] = self._joined(self.edge(source, label) for source in before)
        return self._reach[label]

    def _joined(self, conditions: Iterable[Term]) -> Term:
        return any_of(conditions, self.world.false)

    def edge(self, source: str, target: str) -> Term:
        """The condition under which an iteration takes it. It may leave an inner loop."""
        if (source, target) not in self._edges:
            self._edges[source, target] = self._tidy(self._edge(source, target))
        return self._edges[source, target]

    def _edge(self, source: str, target: str) -> Term:
        if child := self._child(source):
            entry = self.entry(child)
            return (
                entry
                if self._is_dead(entry)
                else both(entry, self.inner(child).exit(source, target))
            )
        reach, block = self.reach(source), self.run.function.blocks[source]
        if not block.test or self._is_dead(reach):
            return reach
        test = self.value(block.test)
        test = self.world.result(test, "i1")
        return both(reach, test if target == block.targets[0] else negated(test))

    def _tidy(self, condition: Term) -> Term:
        if not self.parent:
            condition = given(condition, self.world.facts)
        if isinstance(condition, Choice):
            return condition if self.world.space.matters(may(condition)) else self.world.false
        where = self.world.space.tidy(may(condition))
        going = self.iterations.going if self.iterations else where
        return Truth(
            going if going.n_basic_set() < where.n_basic_set() and going.is_equal(where) else where
        )

    def condition(self, label: str) -> Term:
        """With those of the loops around."""
        return both(self.guard, self.reach(label))

    def site_of(self, value: Value) -> Site:
        key = (
            value.block if value.block is not None and self._holds(value.block) else self.head,
            value.lanes,
        )
        if key not in self._sites:
            domain = self.site.domain if self.is_blank else may(self.reach(key[0]))
            self._sites[key] = self.site_at(domain, value.lanes)
        return replace(self._sites[key], line=value.line)

    def site_at(self, domain: isl.Set, lanes: int) -> Site:
        return replace(
            self.site,
            domain=domain & self.world.space.lanes(lanes) if lanes else domain,
            lanes=lanes,
        )

    def value(self, value: Value) -> Term:
        if value not in self.values:
            tick()
            self.values[value] = self._value(value)
        return self.values[value]

    def _value(self, value: Value) -> Term:
        label = value.block
        if self.parent and not self._holds(label):
            return self.parent.value(value)
        if label is not None and self._holds(label):
            if child := self._child(label):
                return self.inner(child).last(value)
            if value.opcode == "phi":
                return self.merged(value, self.sources(value.detail), self.site_of(value))
        return self.run.evaluate(self, value, self._holds(label))

    def merged(self, phi: Value, sources: Sequence[str], site: Site) -> Term:
        """The value of a phi, where control comes from one of these blocks."""
        incoming = {source: phi.operands[phi.detail.index(source)] for source in sources}
        if len(set(incoming.values())) == 1:
            return self.value(incoming[sources[0]])
        edges = {source: self.edge(source, phi.block or "") for source in sources}
        ways = [
            (edge, self.value(incoming[source]))
            for source, edge in edges.items()
            if not self._is_dead(edge)
        ]
        if all(isinstance(edge, Truth) for edge, _ in ways):
            parts = [(may(edge), term) for edge, term in ways]
            return (
                cases(self.world, parts, site)
                if parts
                else self.world.result(UNDEFINED, phi.element)
            )
        care, chosen = ways[-1]
        for edge, term in reversed(ways[:-1]):
            care = either(care, edge)
            chosen = choose(self.world, given(edge, care), term, chosen, site)
        return chosen
