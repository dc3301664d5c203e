"""Putting back in memory what LLVM's optimiser kept in registers.

LICM and GVN turn `C[i][j] += x` into a phi between one load and one store, carry `A[j - 1]` from
iteration to iteration, and hoist `A[i][k]` out of the inner loop. Each leaves a scalar that ties
the nest to its present order and hides the array's dependences. Wherever a cell provably holds
the scalar's value, the scalar is loaded from it again. LLVM redoes its work on the new nest.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.graph.ssa import without_dead_code
from polyloop.languages.llvm.read.contents import Contents
from polyloop.languages.llvm.read.recompute import Recomputation
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.code import BasicBlock, Instruction, Namer, Phi, Routine
from polyloop.languages.llvm.text.ops import Access
from polyloop.languages.llvm.text.promises import common_alignment, common_tag
from polyloop.tree.polynomial import atom

_FARTHEST_REUSE = 3
_CHEAP = frozenset({"fadd", "fsub", "fmul", "fneg", "fpext", "fptrunc", "sitofp", "uitofp"})
_ADDRESSING = frozenset({"icmp", "getelementptr", "sext", "zext", "switch"})


def demote_scalars(source: Source, routine: Routine) -> Routine:
    if routine.graph.irreducible or not all(loop.is_simplified for loop in routine.graph.loops):
        return routine
    demoter = _Demoter(source, routine)
    for loop in routine.graph.loops:
        for name in [phi.result for phi in routine.blocks[loop.header].phis]:
            phi = demoter.routine.phis.get(name)
            if phi and phi.type != "ptr" and demoter.contents.polynomials.step(phi) is None:
                demoter = demoter.reloading(phi, loop) or demoter.storing(phi, loop) or demoter
    for value in _leaving_inner_loops(demoter.routine):
        demoter = demoter.fetching(value) or demoter
    for made in reversed(list(demoter.routine.instructions(routine.graph.order))):
        demoter = (demoter.sinking(made.result) if made.result else None) or demoter
    return without_dead_code(demoter.routine)


def _leaving_inner_loops(routine: Routine) -> list[str]:
    """The values that are used outside their loop, and the phis in which such values may meet."""
    loops, homes = routine.graph.innermost, routine.homes
    found = (
        value
        for value, block in routine.uses()
        if (loop := loops.get(homes.get(value, ""))) and block in loops
        if block not in loop or (value in routine.phis and homes[value] != loop.header)
    )
    return list(dict.fromkeys(found))


class _Demoter:
    """Each step gives the demoter of the changed routine, or None. None changes an edge."""

    def __init__(self, source: Source, routine: Routine) -> None:
        self._source, self.routine = source, routine
        self.contents = Contents(source, routine)

    def _with(self, blocks: Mapping[str, BasicBlock]) -> _Demoter:
        return _Demoter(self._source, self.routine.changed(blocks))

    def _web(self, phi: Phi) -> set[str]:
        """The values that flow into a phi, through any number of others."""
        return self.routine.sources([phi.result], lambda _: ())

    def reloading(self, phi: Phi, loop: NaturalLoop) -> _Demoter | None:
        """Load the phi from a cell that this iteration, or a recent one, accesses."""
        routine, header = self.routine, self.routine.blocks[loop.header]
        others = tuple(other for other in header.phis if other is not phi)
        steps = {other.result: self.contents.polynomials.step(other) or 0 for other in others}
        web = self._web(phi)
        for model, memory in _accesses(routine.instructions(), web):
            cell = self.contents.cell(memory)
            homes = (routine.homes.get(name, "") for name in cell.address.atoms - steps.keys())
            if cell.type != phi.type or any(home in loop for home in homes):
                continue
            for back in range(_FARTHEST_REUSE + 1):
                shifts = {name: -back * step for name, step in steps.items() if back * step}
                moved = {name: atom(name) + shift for name, shift in shifts.items()}
                earlier = replace(cell, address=cell.address.at(moved))
                if not self.contents.holds(earlier, phi.result, loop.header, 0):
                    continue
                copier = Recomputation(routine, loop.header, shifts)
                if address := copier.of(memory.address):
                    load = self._like(model, web, phi.result, f"load {phi.type}", address)
                    code = (*copier.code.instructions, load, *header.instructions)
                    return self._with({loop.header: BasicBlock(others, code, header.line)})
        return None

    def storing(self, phi: Phi, loop: NaturalLoop) -> _Demoter | None:
        """Move the store that follows the loop into it, if nothing there can see the difference."""
        routine, web, [preheader] = self.routine, self._web(phi), loop.entering
        for name, index, memory in self._stores_behind(loop):
            store, cell = routine.blocks[name].instructions[index], self.contents.cell(memory)
            copier = Recomputation(routine, loop.header, {}, before_phis=True)
            address = copier.of(memory.address)
            seen = any(self.contents.may_touch(i, cell) for i in routine.instructions(loop.blocks))
            if cell.type != phi.type or address is None or seen:
                continue
            before = routine.blocks[preheader]
            stored = partial(self._stored, store, web, address)
            inner = routine.rewritten(stored, loop.blocks)
            blocks = {
                **inner.blocks,
                preheader: before.ending(*copier.code.instructions, before.terminator),
            }
            result = self._with(blocks).reloading(phi, loop)
            if result and memory.value and result.contents.holds(cell, memory.value, name, index):
                kept = tuple(i for i in routine.blocks[name].instructions if i is not store)
                return result._with({name: replace(routine.blocks[name], instructions=kept)})
        return None

    def _stored(
        self, model: Instruction, web: set[str], address: str, made: Instruction
    ) -> Iterator[Instruction]:
        yield made
        if made.result in web:
            yield self._like(model, web, None, f"store {made.type} {made.result}", address)

    def _stores_behind(self, loop: NaturalLoop) -> Iterator[tuple[str, int, Access]]:
        """The stores that surely follow the loop, each the first thing to touch its cell."""
        passed: list[Instruction] = []
        onwards, graph = loop.exits, self.routine.graph
        level = graph.innermost.get(loop.entering[0])
        while len(onwards) == 1 and graph.innermost.get(onwards[0]) is level:
            [name] = onwards
            for index, instruction in enumerate(self.routine.blocks[name].instructions):
                if (memory := instruction.plain) and memory.value:
                    cell = self.contents.cell(memory)
                    if not any(self.contents.may_touch(other, cell) for other in passed):
                        yield name, index, memory
                passed.append(instruction)
            onwards = graph.successors(name)
            if any(graph.position[block] <= graph.position[name] for block in onwards):
                return

    def sinking(self, value: str) -> _Demoter | None:
        """In each deeper loop that uses a value as data, load it or cheaply compute it again."""
        made, graph = self.routine.defining[value], self.routine.graph
        home = graph.innermost.get(self.routine.homes[value])
        if home is None or made.type == "ptr":
            return None
        deeper = [name for name in home.blocks if graph.innermost[name].depth > home.depth]
        own = self.routine.blocks[self.routine.homes[value]].instructions if deeper else ()
        for model, memory in _accesses(own, {value}):
            load = self._like(model, {value}, value, f"load {memory.type}", memory.address)
            if result := self._repeating(value, load, memory, deeper):
                return result
        return self._repeating(value, made, None, deeper) if made.opcode in _CHEAP else None

    def fetching(self, value: str) -> _Demoter | None:
        """Behind a loop, load what the loop left in a cell, instead of using its last value."""
        routine, graph = self.routine, self.routine.graph
        phi = routine.phis.get(value)
        web = self._web(phi) if phi else {value}
        for model, memory in _accesses(routine.instructions(), web):
            loop = graph.innermost.get(routine.homes.get(memory.value or "", ""))
            addressed = routine.homes.get(memory.address, graph.entry)
            if loop and loop.parent and addressed not in loop:
                outside = (b for b in loop.parent.blocks if b not in loop and b != addressed)
                behind = (block for block in outside if graph.dominates(addressed, block))
                load = self._like(model, web, value, f"load {memory.type}", memory.address)
                if result := self._repeating(value, load, memory, behind):
                    return result
        return None

    def _repeating(
        self, value: str, made: Instruction, memory: Access | None, names: Iterable[str]
    ) -> _Demoter | None:
        """Compute `value` afresh in these blocks, where `memory`, if it is read, still holds it."""
        blocks, namer = {}, None
        for name in names:
            code = self.routine.blocks[name].instructions
            users = [at for at, i in enumerate(code) if i.opcode != "debug" and value in i.uses]
            if not users or any(code[at].opcode in _ADDRESSING for at in users):
                continue
            if not memory or self.contents.holds(self.contents.cell(memory), value, name, users[0]):
                namer = namer or Namer(self.routine)
                again = namer.fresh(value)
                later = (instruction.renamed({value: again}) for instruction in code[users[0] :])
                code = (*code[: users[0]], replace(made, result=again), *later)
                blocks[name] = replace(self.routine.blocks[name], instructions=code)
        return self._with(blocks) if blocks else None

    def _like(
        self, model: Instruction, web: set[str], result: str | None, start: str, address: str
    ) -> Instruction:
        """A load or store at the position of `model`. Any access of a value in `web` may be the
        one that last touched its cell, so it claims only what they all do.
        """
        found = (i for i, _ in _accesses(self.routine.instructions(), web))
        others, memory = [model, *found], model.access
        assert memory
        text = f"{start}, ptr {address}{common_alignment(others, memory.align or 1)}"
        kept = (*model.only("!dbg"), *common_tag(self._source.module, others))
        kind = memory.type if result else "void"
        return Instruction(result, start.split()[0], text, kind, kept, model.line)


def _accesses(
    code: Iterable[Instruction], values: set[str]
) -> Iterator[tuple[Instruction, Access]]:
    """The plain loads and stores of these values."""
    for instruction in code:
        if (memory := instruction.plain) and (instruction.result or memory.value) in values:
            yield instruction, memory
