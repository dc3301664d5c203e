"""What a stretch of a function takes over from the code before it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

from polyloop.proof.code import Function, Value
from polyloop.tree.closure import closure

_LEAVES = ("phi", "load", "event", "unwound")


def _is_leaf(value: Value) -> bool:
    """Whether it could be another value if it were computed again."""
    is_open = value.opcode == "freeze" and value.operands[0].opcode not in (
        "argument",
        "load",
        "ptrtoint",
    )
    return is_open or value.opcode in _LEAVES


class Liveness:
    def __init__(self, function: Function) -> None:
        self._function, self._graph = function, function.graph
        self.leaves = cache(self._leaves)

    @cached_property
    def stops(self) -> frozenset[str]:
        """Each event, and the header of each loop around one."""
        events = {label for label in self._graph.order if self._function.blocks[label].event}
        return frozenset(
            events
            | {loop.header for loop in self._graph.loops if not events.isdisjoint(loop.blocks)}
        )

    @cached_property
    def _live(self) -> dict[str, dict[Value, None]]:
        found: dict[str, dict[Value, None]] = defaultdict(dict)
        for value in [*self._function.arguments, *self._function.values()]:
            for label in self._between(value):
                if label != value.block or value.opcode in ("phi", "event"):
                    found[label][value] = None
        return found

    def is_used(self, value: Value, label: str) -> bool:
        """Whether a pointer is live for more than the end of its object."""
        return value in self.live(label) and label in self._between(value, ("renew", "release"))

    def _between(self, value: Value, idle: tuple[str, ...] = ()) -> set[str]:
        """The blocks on the ways from a value to its uses. A phi uses it in the block before."""
        uses: list[str] = []
        for user in self._function.users[value]:
            if user.opcode == "phi":
                uses += [
                    b for b, own in zip(user.detail, user.operands, strict=True) if own is value
                ]
            elif user.opcode not in idle:
                uses.append(user.block or "")
        return closure(uses, lambda b: () if b == value.block else self._graph.predecessors(b))

    def live(self, label: str) -> dict[Value, None]:
        """The values from before a block that it or a later one uses, with its phis and its
        event.
        """
        return {} if label == self._graph.entry else self._live[label]

    def limits(self, label: str) -> Iterator[Value]:
        """The constants with which the loops around a block compare anything."""
        innermost = self._graph.innermost.get(label)
        blocks = list(innermost.outwards())[-1].blocks if innermost else ()
        tests = (
            value
            for block in blocks
            for value in self._function.blocks[block].values
            if value.opcode == "icmp"
        )
        yield from {
            (o.type, o.detail): o for test in tests for o in test.operands if o.opcode == "constant"
        }.values()

    def decided(self, label: str) -> Iterator[tuple[Value, bool]]:
        """The tests that control has passed to get here, each with its outcome."""
        while label != self._graph.entry:
            before = [
                b for b in self._graph.predecessors(label) if not self._graph.dominates(label, b)
            ]
            block = self._function.blocks[before[0]]
            if len(before) == 1 and block.test:
                yield block.test, label == block.targets[0]
            label = self._graph.idom[label]

    def _leaves(self, label: str) -> list[Value]:
        """The values from which those that are live, or decided, can be computed again."""
        wanted = [*self.live(label), *(test for test, _ in self.decided(label))]
        found = closure(wanted, lambda value: () if _is_leaf(value) else value.operands)
        return sorted(
            (value for value in found if _is_leaf(value)),
            key=self._function.serial.__getitem__,
        )


@lru_cache(maxsize=4)
def liveness(function: Function) -> Liveness:
    return Liveness(function)
