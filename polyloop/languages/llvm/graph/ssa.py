"""Restoring SSA form.

Every edit in this package may define a name several times, or by a `copy`, as if it were a
variable. `restore_ssa` then places the phis (Cytron et al., pruned by liveness).
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import networkx as nx

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.text.code import BasicBlock, Namer, Phi, Routine
from polyloop.languages.llvm.text.ops import PURE
from polyloop.tree.closure import closure


def is_lcssa(routine: Routine, loop: NaturalLoop) -> bool:
    """Whether the values that the loop defines leave it only through phis in its exit blocks."""
    return not any(
        routine.homes.get(value, "") in loop
        and block not in loop
        and block in routine.graph.position
        for value, block in routine.uses()
    )


def live_in(routine: Routine, names: Collection[str]) -> dict[str, set[str]]:
    """For each name, the blocks whose start, before any phi, its value must reach."""
    exposed: dict[str, list[str]] = defaultdict(list)
    homes = _homes(routine)
    for name, block in routine.blocks.items():
        seen = {phi.result for phi in block.phis}
        for phi in block.phis:
            for source, value in phi.incoming.items():
                if source not in homes[value]:
                    exposed[value].append(source)
        for instruction in block.instructions:
            for value in instruction.uses if instruction.opcode != "debug" else ():
                if value not in seen:
                    exposed[value].append(name)
            seen.add(instruction.result or "")
    return {value: routine.graph.reaching(exposed[value], homes[value]) for value in names}


def _homes(routine: Routine) -> dict[str, list[str]]:
    """The blocks that define each name."""
    homes = defaultdict(list)
    for name, block in routine.blocks.items():
        for value in block.definitions:
            homes[value].append(name)
    return homes


def restore_ssa(routine: Routine) -> Routine:
    """Give every definition a name of its own, and every use the one that reaches it."""
    routine = without_unreachable(routine)
    graph, namer = routine.graph, Namer(routine)
    variables = _variables(routine)
    meetings = _meetings(routine, variables)
    live = live_in(routine, variables)
    unclaimed = set(variables)
    phis: dict[str, list[Phi]] = {}
    blocks: dict[str, BasicBlock] = {}
    leaving: dict[str, dict[str, str]] = {}
    placed = set()

    def define(name: str, current: dict[str, str]) -> str:
        if name in variables:
            current[name] = name if name in unclaimed else namer.fresh(name)
            unclaimed.discard(name)
        return current.get(name, name)

    for name in graph.order:
        block = routine.blocks[name]
        current = dict(leaving.get(graph.idom.get(name, ""), dict.fromkeys(variables, "undef")))
        phis[name] = []
        for variable in meetings[name]:
            current[variable] = "undef"
            if name in live[variable]:
                incoming = dict.fromkeys(graph.predecessors(name), variable)
                phis[name].append(Phi(define(variable, current), variables[variable], incoming))
                placed.add(current[variable])
        phis[name] += [replace(phi, result=define(phi.result, current)) for phi in block.phis]
        instructions = []
        for instruction in block.instructions:
            instruction = instruction.renamed(current)
            if instruction.opcode == "copy" and instruction.result:
                current[instruction.result] = instruction.text
            elif instruction.result in variables:
                result = define(instruction.result, current)
                instructions.append(replace(instruction, result=result))
            else:
                instructions.append(instruction)
        blocks[name] = replace(block, instructions=tuple(instructions))
        leaving[name] = current

    def completed(phi: Phi) -> Phi:
        return replace(phi, incoming={b: leaving[b].get(v, v) for b, v in phi.incoming.items()})

    done = {b: replace(blocks[b], phis=tuple(map(completed, phis[b]))) for b in routine.blocks}
    return without_trivial_phis(routine.with_blocks(done), placed)


def _variables(routine: Routine) -> dict[str, str]:
    counts = Counter(phi.result for block in routine.blocks.values() for phi in block.phis)
    for instruction in routine.instructions():
        if instruction.result:
            counts[instruction.result] += 2 if instruction.opcode == "copy" else 1
    return {name: routine.types[name] for name, number in counts.items() if number > 1}


def _meetings(routine: Routine, variables: Collection[str]) -> dict[str, list[str]]:
    """The variables whose definitions meet at each block: the iterated dominance frontier."""
    frontiers = nx.dominance_frontiers(routine.graph.digraph, routine.graph.entry)
    homes, meetings = _homes(routine), defaultdict(list)
    for variable in variables:
        first = (name for home in homes[variable] for name in frontiers[home])
        for name in closure(first, frontiers.__getitem__):
            meetings[name].append(variable)
    return meetings


def without_trivial_phis(routine: Routine, among: Collection[str]) -> Routine:
    """Replace each of these phis that has only one value besides itself by that value."""
    same: dict[str, str] = {}

    def resolved(value: str) -> str:
        while value in same:
            value = same[value]
        return value

    changed = True
    while changed:
        changed = False
        for name, phi in routine.phis.items():
            if name in among and name not in same:
                values = {resolved(value) for value in phi.incoming.values()} - {name}
                if len(values) == 1:
                    same[name], changed = values.pop(), True
    return without_values(routine, {name: resolved(name) for name in same})


def without_values(routine: Routine, replacements: Mapping[str, str]) -> Routine:
    """Delete the definitions of these values, and use their replacements."""
    if not replacements:
        return routine
    return routine.with_blocks(
        {
            name: BasicBlock(
                tuple(phi for phi in block.phis if phi.result not in replacements),
                tuple(i for i in block.instructions if i.result not in replacements),
                block.line,
            ).renamed(replacements)
            for name, block in routine.blocks.items()
        }
    )


def without_dead_code(routine: Routine) -> Routine:
    """Delete the phis, arithmetic and plain loads on which no effect depends."""
    operands = {name: list(phi.incoming.values()) for name, phi in routine.phis.items()}
    pending = []
    for instruction in routine.instructions():
        if instruction.result and (instruction.opcode in PURE or instruction.plain):
            operands[instruction.result] = instruction.uses
        elif instruction.opcode != "debug":
            pending += instruction.uses
    while pending:
        pending += operands.pop(pending.pop(), [])
    return without_values(routine, dict.fromkeys(operands, "undef"))


def without_unreachable(routine: Routine) -> Routine:
    """Delete the blocks that never run, and the inputs of phis from edges that are gone."""
    graph, blocks = routine.graph, {}
    for name, block in routine.blocks.items():
        if name in graph.position:
            sources = graph.predecessors(name)
            phis = (replace(p, incoming={b: p.incoming[b] for b in sources}) for p in block.phis)
            blocks[name] = replace(block, phis=tuple(phis))
    pruned = routine.with_blocks(blocks)
    return without_values(pruned, dict.fromkeys(routine.homes.keys() - pruned.homes, "undef"))
