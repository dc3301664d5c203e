"""Out of SSA form: which values are live where, and which can share one variable."""

from __future__ import annotations

from collections.abc import Iterable

from polyloop.languages.llvm.read.effects import is_marker
from polyloop.languages.llvm.text.code import Routine


class BlockLiveness:
    """Liveness once the `folded` values are computed where they are used.

    `entering[block]` holds at the start of the block, after its phis, and `behind[value]` just
    after the value's definition. `mentioned[block]` is what it reads or defines, edges included.
    """

    def __init__(self, routine: Routine, folded: frozenset[str]) -> None:
        self._routine, self._folded = routine, folded
        self._leaves = {value: frozenset([value]) for value in routine.types}
        for instruction in routine.instructions(routine.graph.order):
            if instruction.result in folded:
                self._leaves[instruction.result] = self.leaves(instruction.uses)
        self.entering: dict[str, frozenset[str]] = dict.fromkeys(routine.blocks, frozenset())
        self.behind: dict[str, frozenset[str]] = {}
        self.mentioned: dict[str, set[str]] = {name: set() for name in routine.blocks}
        while sum(self._update(name) for name in reversed(routine.graph.order)):
            pass

    def leaves(self, values: Iterable[str]) -> frozenset[str]:
        """The variables that these values' expressions read."""
        return frozenset().union(*(self._leaves.get(value, ()) for value in values))

    def leaving(self, name: str) -> frozenset[str]:
        """What is live at the end of a block, before the copies on its edges."""
        live: frozenset[str] = frozenset()
        for target in self._routine.graph.successors(name):
            phis = self._routine.blocks[target].phis
            inputs, results = self.leaves(p.incoming[name] for p in phis), {p.result for p in phis}
            self.mentioned[name] |= inputs | results
            live |= self.entering[target] - results | inputs
        return live

    def _update(self, name: str) -> bool:
        block, live = self._routine.blocks[name], self.leaving(name)
        for instruction in reversed(block.instructions):
            if instruction.result not in self._folded and not is_marker(instruction):
                if instruction.result:
                    self.behind[instruction.result] = live
                    self.mentioned[name].add(instruction.result)
                reads = self.leaves(instruction.uses)
                self.mentioned[name] |= reads
                live = live - {instruction.result} | reads
        self.behind.update((phi.result, live) for phi in block.phis)
        before, self.entering[name] = self.entering[name], live
        return live != before


def coalesce(routine: Routine, liveness: BlockLiveness) -> list[list[str]]:
    """Group the values that need a variable. A phi joins those inputs that it never outlives.

    Inner loops choose first. Within a group, loop headers' phis come first.
    """
    graph, behind = routine.graph, liveness.behind
    groups = {value: frozenset([value]) for value in behind}

    def depth(block: str) -> int:
        return graph.innermost[block].depth if block in graph.innermost else 0

    pairs = [
        (-depth(source), phi.result, value)
        for phi in routine.phis.values()
        for source, value in phi.incoming.items()
        if value in behind
        if value in routine.phis or routine.defining[value].opcode != "alloca"
    ]
    for _, result, value in sorted(pairs, key=lambda pair: pair[0]):
        first, second = groups[result], groups[value]
        clash = any(behind[v] & second for v in first) or any(behind[v] & first for v in second)
        if not clash:
            groups.update(dict.fromkeys(first | second, first | second))
    headers = {loop.header for loop in graph.loops}
    found: dict[frozenset[str], list[str]] = {}
    for value, home in routine.homes.items():
        if value in behind:
            group = found.setdefault(groups[value], [])
            group.insert(0 if value in routine.phis and home in headers else len(group), value)
    return list(found.values())
