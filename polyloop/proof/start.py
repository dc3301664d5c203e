"""The inputs of a stretch: the values that it takes over, what is known of them, and its locals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, reduce

import networkx as nx

from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.proof.code import Value
from polyloop.proof.failure import NoProof
from polyloop.proof.invariants import Arrival, Invariant, number_of
from polyloop.proof.live import liveness
from polyloop.proof.model.conditions import both, negated, tests
from polyloop.proof.model.integers import integer
from polyloop.proof.model.run import Run, Setting
from polyloop.proof.model.terms import (
    Input,
    Integer,
    Object,
    Op,
    Site,
    Term,
    Truth,
)
from polyloop.proof.model.world import World
from polyloop.proof.origins import derived, escapes, prefers_unsigned
from polyloop.proof.read.lifetimes import HEAP
from polyloop.proof.versions import Versions

_LEVELS = 4


class Start:
    """The inputs of a stretch."""

    def __init__(self, versions: Versions, points: tuple[str, str], invariant: Invariant) -> None:
        self._versions, self._points = versions, points
        functions = versions.functions
        depth = max(
            (loop.depth for function in functions for loop in function.graph.loops), default=0
        )
        self.world = World(max(depth, _LEVELS), functions[0].pointer_bits)
        self._leaves: tuple[dict[Value, Term], dict[Value, Term]] = {}, {}
        self._owners: dict[Object, list[tuple[int, Value]]] = {}
        first, second = (liveness(f).stops | {p} for f, p in zip(functions, points, strict=True))
        self.stops = first, second
        graph: nx.Graph[tuple[int, Value]] = nx.Graph()
        for side, (function, point) in enumerate(zip(functions, points, strict=True)):
            graph.add_nodes_from(
                (side, value) for value in (*function.arguments, *liveness(function).leaves(point))
            )
        events = [
            function.blocks[point].event for function, point in zip(functions, points, strict=True)
        ]
        pairs = [
            *zip(*(f.arguments for f in functions), strict=True),
            *invariant.equal,
            *([events] if all(events) else []),
        ]
        graph.add_edges_from(((0, one), (1, other)) for one, other in pairs if one and other)
        position = {node: at for at, node in enumerate(graph)}
        for part in nx.connected_components(graph):
            self._bind(sorted(part, key=position.__getitem__))
        enclosing = (
            {loop.header for loop in f.graph.loops if p in loop}
            for f, p in zip(functions, points, strict=True)
        )
        self.stops = first | next(enclosing), second | next(enclosing)
        self.facts = self._facts(invariant)

    def _bind(self, members: Sequence[tuple[int, Value]]) -> None:
        world, (side, value) = self.world, members[0]
        title = value.name if value.opcode == "argument" else ""
        bits = min(bits_of(own.type) for _, own in members)
        term: Term
        if bits > 1:
            is_unsigned = len({own.type for _, own in members}) == 1 and prefers_unsigned(
                self._versions.functions[side], value
            )
            term = world.parameter(bits, not is_unsigned, title)
        elif value.type == "ptr":
            term = world.pointer(
                Object(value.name, "argument", position=value.detail)
                if value.opcode == "argument"
                else Object(value.name, "other")
            )
        elif value.lanes:
            site = Site(world.space.lanes(value.lanes), (), value.lanes)
            lane = integer(32, {(): world.space.counter(world.space.lane)}, 0, value.lanes)
            term = world.result(Op("lane", (Input(value.name), lane), site=site), value.element)
        else:
            term = world.result(Input(value.name or "a value"), value.element)
        for side, own in members:
            is_wider = isinstance(term, Integer) and bits_of(own.type) > bits
            self._leaves[side][own] = (
                integer(bits_of(own.type), term.value, term.low, term.high)
                if is_wider and isinstance(term, Integer)
                else term
            )

    def _facts(self, invariant: Invariant) -> Term:
        world = self.world
        runs = [Run(world, side, self.setting(side, self.stops[side])) for side in (0, 1)]
        facts: list[Term] = [Truth(world.space.everywhere)]
        for run in runs:
            for test, outcome in liveness(run.function).decided(run.start):
                condition = world.result(run.root.value(test), "i1")
                if all(world.key(own) is not None for own in tests(condition)):
                    facts.append(condition if outcome else negated(condition))
        numbers = cache(
            lambda named: (
                number_of(runs[named[0]], runs[named[0]].root.value(named[1]))
                if named
                else world.space.constant(0)
            )
        )
        bounds = world.space.everywhere
        for low, gap, high in invariant.orders:
            if (one := numbers(low)) is not None and (other := numbers(high)) is not None:
                bounds &= one.add(world.space.constant(gap)).le_set(other)
        return reduce(both, [Truth(bounds.remove_redundancies()), *facts])

    def setting(self, side: int, stops: frozenset[str]) -> Setting:
        versions, world = self._versions, self.world

        def allocated(value: Value, size: Integer) -> Object:
            name = versions.locals[value]
            if (key := (name, world.key(size))) not in world.objects:
                failure = (
                    Input(f"whether {value.name} could be allocated")
                    if name in versions.fallible
                    else None
                )
                world.objects[key] = Object(value.name, "local", size.value, failure=failure)
            made = world.objects[key]
            if side and made.align > _alignment(value) and escapes(versions.functions[1], value):
                raise NoProof(
                    "alignment", f"{value.name} is handed on, and is less aligned", value.line
                )
            made.align = _alignment(value)
            if side and value.detail in HEAP and not made.failure:
                versions.allowances.add(
                    "allocations are taken to succeed, as the first version takes them"
                )
            self._owners.setdefault(made, []).append((side, value))
            return made

        def outside(value: Value) -> Object:
            return versions.symbols.object(world, side, value.detail)

        return Setting(
            versions.functions[side],
            self._points[side],
            stops,
            self._leaves[side],
            outside,
            allocated,
            versions.reassociate,
        )

    def _lasts(self, base: Object, side: int, point: str) -> bool:
        function = self._versions.functions[side]
        own = (value for owner, value in self._owners.get(base, ()) if owner == side)
        return any(
            escapes(function, v)
            or any(liveness(function).is_used(pointer, point) for pointer in derived(function, v))
            for v in own
        )

    def kept(self, runs: Sequence[Run]) -> set[Object]:
        """The locals that are older than the stretch."""
        return {
            base
            for base, owners in self._owners.items()
            if any(
                v.block not in runs[side].members and self._lasts(base, side, self._points[side])
                for side, v in owners
            )
        }

    def outlives(self, base: Object, arrivals: Sequence[Sequence[Arrival]]) -> bool:
        """Whether a local may be read after the stretch."""
        later = (
            (side, own)
            for side in (0, 1)
            for own in arrivals[side]
            if not own.event or own.event.detail != "return"
        )
        return any(self._lasts(base, side, own.stop) for side, own in later)


def _alignment(allocation: Value) -> int:
    """The C library aligns a block at least for two pointers."""
    if allocation.detail in HEAP:
        return (
            (allocation.operands[0].detail or 1)
            if allocation.detail == "aligned_alloc"
            else 2 * bits_of(allocation.operands[0].type) // 8
        )
    return next((int(flag.split()[1]) for flag in allocation.flags if flag.startswith("align")), 1)
