"""What holds where two stretches meet: equal memory, equal values, and bounds on integers.

It starts as all that holds when control first gets there, and loses what a later arrival breaks.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from itertools import permutations, product

import islpy as isl
import networkx as nx

from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.proof.check.match import Matcher
from polyloop.proof.check.safety import may_poison
from polyloop.proof.code import Function, Value
from polyloop.proof.failure import NoProof
from polyloop.proof.live import liveness
from polyloop.proof.model.choices import choose
from polyloop.proof.model.conditions import both, either, may, negated, tests
from polyloop.proof.model.integers import integer
from polyloop.proof.model.polynomial import is_affine
from polyloop.proof.model.run import Run, Setting
from polyloop.proof.model.space import fixed
from polyloop.proof.model.terms import (
    NOTHING,
    UNDEFINED,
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
from polyloop.proof.symbols import Symbols

Named = tuple[int, Value] | None
"""A value of one version, or zero."""
_LEVELS, _ORDERED = 4, 16


@dataclass(frozen=True, eq=False)
class Versions:
    """`allowances` gathers what the proof took for granted."""

    functions: tuple[Function, Function]
    symbols: Symbols
    no_alias: bool
    reassociate: bool
    allowances: set[str] = field(default_factory=set)

    @cached_property
    def locals(self) -> dict[Value, Hashable]:
        """A name for each allocation, by which it has a counterpart in the other version."""
        found: dict[Value, Hashable] = {}
        for function in self.functions:
            seen: Counter[str] = Counter()
            for value in (value for value in function.values() if value.opcode == "allocate"):
                name = "" if value.name.isdigit() else value.name
                seen[name] += 1
                found[value] = name, seen[name]
        return found

    @cached_property
    def tested(self) -> set[Hashable]:
        """The blocks of the heap that a version compares with anything."""
        return {
            self.locals[value]
            for function in self.functions
            for value in function.values()
            if value.opcode == "allocate" and value.detail in HEAP
            if any(
                u.opcode == "icmp" and any(o.opcode == "constant" for o in u.operands)
                for p in derived(function, value)
                for u in function.users[p]
            )
        }


@dataclass(frozen=True)
class Invariant:
    """In each of the `orders`, the first plus the number is at most the second."""

    equal: frozenset[tuple[Value, Value]] = frozenset()
    orders: frozenset[tuple[Named, int, Named]] = frozenset()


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
            term = world.pointer(Object(value.name, "argument" if title else "other"))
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
                _number(runs[named[0]], run_value=runs[named[0]].root.value(named[1]))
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
                    if name in versions.tested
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
                versions.allowances.add(f"the allocation of {value.name} is taken to succeed")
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


def _number(run: Run, run_value: Term, domain: isl.Set | None = None) -> isl.PwAff | None:
    site = run.root.site if domain is None else Site(domain)
    term = run.world.data(run_value, site)
    return term.value[()] if isinstance(term, Integer) and is_affine(term.value) else None


class Arrival:
    """One version at the end of a stretch, just before it enters the block `stop`."""

    def __init__(self, run: Run, stop: str) -> None:
        self.run, self.stop, self._world = run, stop, run.world
        self.condition = reduce(either, (run.root.edge(source, stop) for source in run.exits[stop]))
        self.event = run.function.blocks[stop].event
        self.line = run.function.line_of(stop)
        self.title = f"this {self.event.detail.split(',')[0]}" if self.event else "this loop"
        self._live = liveness(run.function)
        # Loads that these make must be known before memory is modelled, though none are made here.
        self.value = cache(self._value)

    def _site(self, lanes: int) -> Site:
        return replace(self.run.root.site_at(may(self.condition), lanes), line=self.line)

    def _value(self, value: Value) -> Term:
        root, site = self.run.root, self._site(value.lanes)
        is_own = value.block == self.stop and value.opcode == "phi"
        return self._world.data(
            root.merged(value, self.run.exits[self.stop], site) if is_own else root.value(value),
            site,
        )

    def step(self, value: Value) -> int:
        """What the loop that starts here plainly adds to a phi."""
        sums = (own for own in value.operands if own.opcode == "add" and own.operands[0] is value)
        steps = (own.operands[1].detail for own in sums if own.operands[1].opcode == "constant")
        return next(steps, 0) if value.opcode == "phi" and value.block == self.stop else 0

    def when(self, term: Term, otherwise: Term, lanes: int = 0) -> Term:
        is_plain = isinstance(self.condition, Truth)
        return (
            term
            if is_plain
            else choose(self._world, self.condition, term, otherwise, self._site(lanes))
        )

    def is_like(self, second: Arrival) -> bool:
        if self.event and second.event:
            is_alike = (
                self.event.detail == second.event.detail and self.event.type == second.event.type
            )
            return (
                is_alike
                and second.event.flags <= self.event.flags
                and len(self.event.operands) == len(second.event.operands)
            )
        first, other = self.run.function, second.run.function
        is_promised = set(other.promises.get(second.stop, ())) <= set(
            first.promises.get(self.stop, ())
        )
        return (
            not (self.event or second.event)
            and is_promised
            and other.shared[second.stop] <= first.shared[self.stop]
        )

    def _pair(self, second: Arrival, one: Term, other: Term, lanes: int) -> tuple[Term, Term, int]:
        return self.when(one, UNDEFINED, lanes), second.when(other, NOTHING, lanes), lanes

    def operands(self, second: Arrival) -> Iterator[tuple[Term, Term, int, str]]:
        """Those of the two events."""
        if self.event and second.event:
            name = "the result" if self.event.detail == "return" else f"an operand of {self.title}"
            for one, other in zip(self.event.operands, second.event.operands, strict=True):
                yield *self._pair(second, self.value(one), second.value(other), one.lanes), name

    def meet(
        self,
        second: Arrival,
        where: isl.Set,
        before: Invariant | None,
        holds: Callable[[Term, Term, int], bool],
        matcher: Matcher,
    ) -> Invariant:
        """What holds at the two stops, of all that held `before`."""
        sides = self, second
        leaves = [[v for v in own._live.leaves(own.stop) if v is not own.event] for own in sides]

        def is_doubtful(own: Arrival, value: Value) -> bool:
            cone = matcher.heads.cone(own.value(value))
            return any(
                term is UNDEFINED
                or (own is second and not own.run.function.is_c and may_poison(term))
                for term in cone
            )

        def is_equal(one: Value, other: Value) -> bool:
            terms = self.value(one), second.value(other)
            if one.type != other.type:
                numbers = [term for term in terms if isinstance(term, Integer) and term.signed]
                if len(numbers) < 2 or min(bits_of(one.type), bits_of(other.type)) < 2:
                    return False
            return holds(*self._pair(second, *terms, one.lanes))

        candidates = [pair for pair in product(*leaves) if before is None or pair in before.equal]
        equal: list[tuple[Value, Value]] = []
        for one, other in sorted(candidates, key=lambda pair: pair[0].name != pair[1].name):
            # What is undefined can be taken for any value, but not for two.
            is_taken = any(one is own for own, _ in equal) and is_doubtful(self, one)
            equal += [(one, other)] if not is_taken and is_equal(one, other) else []
        for value in set(leaves[1]) - {other for _, other in equal}:
            if is_doubtful(second, value):
                raise NoProof("undefined", f"{value.name} may have no value", second.line)
        named: list[Named] = [None]
        for side, own in enumerate(sides):
            values = dict.fromkeys(
                [*leaves[side], *own._live.live(own.stop), *own._live.limits(own.stop)]
            )
            named += [(side, v) for v in values if bits_of(v.type) > 1 and v is not own.event][
                :_ORDERED
            ]
        space = self._world.space
        numbers = {
            n: _number(sides[n[0]].run, sides[n[0]].value(n[1]), where) if n else space.constant(0)
            for n in named
        }

        def gaps(low: Named, high: Named) -> set[int]:
            """Two counters may stay the same distance apart."""
            one, other = numbers[low], numbers[high]
            own = None if one is None or other is None else fixed(other.sub(one).gist(where))
            if own is None:
                return {0, 1}
            # No bound that holds only before a counter's first step is worth a try.
            steps = [sides[n[0]].step(n[1]) if n else 0 for n in (low, high)]
            return {0, 1, own} if steps[0] <= steps[1] else {0, 1} - {own}

        orders = (
            before.orders
            if before
            else [(a, gap, b) for a, b in permutations(named, 2) for gap in gaps(a, b)]
        )

        def is_ordered(low: Named, gap: int, high: Named) -> bool:
            one, other = numbers[low], numbers[high]
            return (
                one is not None
                and other is not None
                and not space.matters(where & one.add(space.constant(gap)).gt_set(other))
            )

        return Invariant(
            frozenset(equal), frozenset(order for order in orders if is_ordered(*order))
        )
