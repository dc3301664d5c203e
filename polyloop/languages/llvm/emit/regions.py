"""The blocks that new code replaces: those of a loop, or of loops that follow each other."""

from __future__ import annotations

from dataclasses import dataclass, replace

from polyloop.languages.llvm.text.binding import IRProgram, LoopSite
from polyloop.languages.llvm.text.code import Instruction
from polyloop.tree.expr import Var, symbols
from polyloop.tree.stmt import Label, Loop, Scop


@dataclass(frozen=True)
class Region:
    """Its code ends at the `site`'s exit for `after`, unless it jumps to another."""

    site: LoopSite
    instructions: tuple[Instruction, ...]
    after: Label


def region_of(program: IRProgram, stmt: Loop | Scop) -> Region | None:
    """None for loops that can be left midway, or whose values later code cannot be handed."""
    if isinstance(stmt, Loop):
        site = program.sites[stmt]()
        own = site.routine.instructions(site.routine.graph.loop(site.header).blocks)
        return Region(site, tuple(own), stmt.after)
    loops = [loop for loop in stmt.body if isinstance(loop, Loop)]
    sites = [program.sites[loop]() for loop in loops]
    if any(list(site.exits) != [loop.after] for site, loop in zip(sites, loops, strict=True)):
        return None
    first, last = sites[0], sites[-1]
    routine, edge, blocks = first.routine, last.exits[loops[-1].after], [first.header]
    for block in blocks:
        targets = dict.fromkeys(routine.blocks[block].terminator.targets)
        blocks += [name for name in targets if name != edge.block and name not in blocks]
    inside, variables = set(blocks), {value: Var(s) for s, value in last.entering.items()}
    used = [value for value, block in routine.uses() if block not in inside]
    # A later nest computes a folded value again, from variables that may be set before this loop.
    leaves = {symbol for expr in edge.values.values() for symbol in symbols(expr)}
    used += (value for symbol, value in last.entering.items() if symbol in leaves)
    needed = [v for v in used if routine.homes.get(v) in inside and v not in edge.values]
    if not variables.keys() >= set(needed):
        return None
    edge = replace(edge, values={**edge.values, **{value: variables[value] for value in needed}})
    after = Label("the end")
    return Region(replace(first, exits={after: edge}), tuple(routine.instructions(blocks)), after)
