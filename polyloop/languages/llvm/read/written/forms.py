"""The shape of each loop's blocks, tests and phis."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.read.written.evolution import Evolution
from polyloop.languages.llvm.read.written.reductions import Registers
from polyloop.languages.llvm.text.attributes import memory_effects
from polyloop.languages.llvm.text.code import Instruction
from polyloop.languages.llvm.text.ops import BINARY, CASTS, PURE
from polyloop.tree.code import Form


class Forms:
    def __init__(
        self, source: Source, evolution: Evolution, names: Mapping[str, str], reassociate: bool
    ) -> None:
        """`names` has the loops' names by header."""
        self._module, self._evolution, self._names = source.module, evolution, names
        self._routine, self._effects = evolution.routine, source.effects
        self._registers = Registers(self._routine, reassociate)

    def of(self, loops: Sequence[NaturalLoop]) -> Iterator[Form]:
        """Of loops that each lie directly inside the one before."""
        shared: dict[str, str] = {}
        for loop, inner in zip(loops, [*loops[1:], None], strict=True):
            form = self._own(loop)
            phis = [phi.result for phi in self._routine.blocks[loop.header].phis]
            counters = self._evolution.counters(loop)
            carried = {name: shared.get(name, name) for name in phis if name not in counters}
            form = replace(form, carried=frozenset(carried.values()))
            if inner and loop.is_simplified and inner.is_simplified and len(inner.exits) == 1:
                reduced = {}
                for phi, name in carried.items():
                    if found := self._registers.reduced(phi, loop, inner):
                        shared[found[0]], reduced[name] = name, found[1]
                guards = loop.latches[0] in self._routine.graph.successors(loop.header)
                between, leak = self._between(loop, inner), self._leak(loop, inner)
                form = replace(form, reduced=reduced, between=between, guards=guards, leak=leak)
            yield form

    def _own(self, loop: NaturalLoop) -> Form:
        graph = self._routine.graph
        code = list(
            self._routine.instructions(b for b in loop.blocks if graph.innermost[b] is loop)
        )
        calls = [i for i in code if i.opcode == "call"]
        addresses = (i.op.values for i in code if i.opcode == "getelementptr")
        form = Form(
            self._obstacle(loop, code),
            loop.exiting == loop.latches,
            children=sum(other.parent is loop for other in graph.loops),
            calls=tuple(_named(call) for call in calls if self._reads(call)),
            effects=tuple(_named(call) for call in calls if self._has_effect(call)),
            indexings=tuple(tuple(map(self._recurring, own)) for own in addresses),
        )
        if form.obstacle or not form.rotated:
            return form
        headers = self._bounding(loop)
        names = frozenset(self._names.get(header, header) for header in headers or ())
        return replace(form, bounded_by=names, odd=headers is None)

    def _obstacle(self, loop: NaturalLoop, code: list[Instruction]) -> str:
        if len(loop.exiting) > 1:
            return "has several exiting blocks"
        if not loop.is_simplified or self._evolution.last(loop) is None:
            return "has no computable trip count"
        is_ordered = any(i.op.flags for i in code if i.access)
        return "has a volatile or atomic access" if is_ordered else ""

    def _recurring(self, name: str) -> frozenset[str]:
        value = self._evolution.of(name)
        headers = value.atoms & self._evolution.loops.keys()
        depth = max((self._evolution.loops[header].depth for header in headers), default=0)
        rest = self._evolution.varying(value) - headers
        is_plain = all(self._evolution.loops[header].depth < depth for header in rest)
        return frozenset(self._names.get(header, header) for header in headers if is_plain)

    def _bounding(self, loop: NaturalLoop) -> set[str] | None:
        """The loops that its start and its limit change with. None if they have an odd form."""
        evolution, routine = self._evolution, self._routine
        counters = evolution.counters(loop)
        starts = [routine.phis[name].incoming[loop.entering[0]] for name in counters]
        if not starts or any(value[0] == "%" and value not in routine.homes for value in starts):
            return None
        found = {header for value in starts for header in evolution.around(value)}

        def is_own(value: str) -> bool:
            step = routine.defining.get(value)
            if step and step.opcode in BINARY | CASTS:
                return all(map(is_own, step.uses))
            return value in counters or value[0] != "%"

        test = routine.defining.get(next(iter(routine.blocks[loop.latches[0]].terminator.uses), ""))
        sides = test.uses if test and test.opcode in ("icmp", "fcmp") else []
        limits = [side for side in sides if not is_own(side)]
        if limits and limits == sides:
            return None
        return found.union(*(evolution.varying(evolution.of(limit)) for limit in limits))

    def _between(self, outer: NaturalLoop, inner: NaturalLoop) -> str:
        blocks, graph = self._routine.blocks, self._routine.graph
        [latch], [preheader], [block] = outer.latches, inner.entering, inner.exits
        nearby = dict.fromkeys([outer.header, preheader, block, latch])
        entered = set(graph.successors(outer.header)) - {preheader, inner.header, latch}
        if entered or blocks[outer.header].terminator.opcode != "br":
            return f"the block {min(entered, default=outer.header)}"
        for instruction in self._routine.instructions(nearby):
            if self._reads(instruction) or self._has_effect(instruction):
                return f"the {instruction.opcode} on line {instruction.line}"
        for _ in outer.blocks:
            following = graph.successors(block)
            if block == latch or following == [latch]:
                return ""
            block = following[0]
            if following[1:] or blocks[block].phis or blocks[block].instructions[1:]:
                break
        return f"the block {block}"

    def _leak(self, outer: NaturalLoop, inner: NaturalLoop) -> str:
        routine, users = self._routine, self._registers.users
        [latch], closing = outer.latches, routine.blocks[inner.exits[0]].phis
        leaving = [value for value, home in routine.homes.items() if home in inner]
        for value in [*leaving, *(phi.result for phi in closing)]:
            for block, user in users[value]:
                if block in outer and block not in inner and not isinstance(user, str):
                    return value
        if len(routine.graph.predecessors(latch)) > 1:
            for value in routine.blocks[latch].definitions:
                if any(block not in outer for block, _ in users[value]):
                    return value
        return ""

    def _memory(self, call: Instruction) -> set[str]:
        allowed = memory_effects(self._module.attributes(call))
        return allowed - {"read"} if call.calls("llvm.memset.") else allowed

    def _is_arithmetic(self, call: Instruction) -> bool:
        """An intrinsic has its attributes even if the file leaves them out."""
        return call.calls("llvm.") and self._effects.is_pure(call)

    def _reads(self, instruction: Instruction) -> bool:
        if instruction.opcode == "call":
            return not self._is_arithmetic(instruction) and "read" in self._memory(instruction)
        return instruction.opcode not in (*PURE, "br", "switch", "store", "alloca", "debug")

    def _has_effect(self, instruction: Instruction) -> bool:
        if instruction.opcode != "call" or self._is_arithmetic(instruction):
            return instruction.opcode == "store"
        ends = {"willreturn", "nounwind"} <= self._module.attributes(instruction).keys()
        return "write" in self._memory(instruction) or not ends


def _named(call: Instruction) -> str:
    return call.callee or "a pointer"
