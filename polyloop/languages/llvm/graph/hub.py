"""The hub: a set of edges is led through one block, and guard blocks send control on.

    a -> x, b -> y, c -> z    becomes    a, b, c -> guard -> x
                                                      `-> guard.1 -> y
                                                               `---> z

A phi in the first guard numbers the target. With one target, the hub is a preheader, a single
latch or a dedicated exit.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from polyloop.cfg.loops import Edge
from polyloop.languages.llvm.graph.hints import with_hints_of
from polyloop.languages.llvm.graph.ssa import restore_ssa, without_trivial_phis
from polyloop.languages.llvm.text.code import (
    BasicBlock,
    Code,
    Instruction,
    Namer,
    Phi,
    Routine,
    branch,
    inserted,
    jump,
)
from polyloop.languages.llvm.text.ops import Branch


def can_route(routine: Routine, edges: Sequence[Edge]) -> bool:
    """An unwind edge must end at its landing pad."""
    return not any(routine.blocks[target].is_landing_pad for _, target in edges)


def route(routine: Routine, edges: Sequence[Edge], like: str, suffix: str) -> Routine:
    """Lead `edges` through a hub whose blocks are named after `like`."""
    namer, blocks = Namer(routine), dict(routine.blocks)
    sources = list(dict.fromkeys(source for source, _ in edges))
    targets = list(dict.fromkeys(target for _, target in edges))
    guards = [namer.fresh(like, suffix) for _ in targets[1:] or targets]
    selector, choices, phis = namer.fresh("%target"), {}, []
    for source in sources:
        numbers = {target: targets.index(target) for tail, target in edges if tail == source}
        terminator = blocks[source].terminator
        code = Code(namer, stem="%target")
        choices[source] = _choice(terminator, numbers, code)
        terminator = terminator.renamed(dict.fromkeys(numbers, guards[0]))
        if terminator.opcode != "invoke" and set(terminator.targets) == {guards[0]}:
            # Branch weights do not outlive the branch.
            terminator = replace(jump(guards[0]), attachments=terminator.only("!dbg"))
        blocks[source] = blocks[source].ending(*code.instructions, terminator)
    for target, guard in zip(targets, [*guards, guards[-1]], strict=False):
        moved, kept = {source for source, head in edges if head == target}, []
        for phi in blocks[target].phis:
            incoming = {s: phi.incoming[s] if s in moved else "poison" for s in sources}
            phis.append(Phi(namer.fresh(phi.result), phi.type, incoming))
            others = {s: value for s, value in phi.incoming.items() if s not in moved}
            kept.append(replace(phi, incoming={**others, guard: phis[-1].result}))
        blocks[target] = replace(blocks[target], phis=tuple(kept))

    line = blocks[targets[0]].line
    hub = {guards[0]: BasicBlock(tuple(phis), (jump(targets[0]),), line)}
    if len(targets) > 1:
        for number, guard in enumerate(guards):
            test = namer.fresh("%taken")
            compare = Instruction(test, "icmp", f"icmp eq i32 {selector}, {number}", "i1")
            onwards = branch(test, targets[number], [*guards, targets[-1]][number + 1])
            own = () if number else (Phi(selector, "i32", choices), *phis)
            hub[guard] = BasicBlock(own, (compare, onwards), line)
    routed = routine.with_blocks(inserted(blocks, targets[0], hub))
    if len(targets) > 1:
        routed = _carry_values(routine, routed, guards[0], sources)
    return with_hints_of(routine, without_trivial_phis(routed, {p.result for p in phis}), {})


def _choice(terminator: Instruction, numbers: dict[str, int], code: Code) -> str:
    """Compute the number of the target that `terminator` takes."""
    if len(numbers) == 1:
        return str(*numbers.values())
    op = terminator.op
    assert isinstance(op, Branch)
    chosen = str(numbers.get(op.default, 0))
    for value, target in op.table:
        if target in numbers:
            test = op.tested.value
            if terminator.opcode == "switch":
                test = code.add(f"icmp eq {op.tested}, {value}", code.namer.fresh("%case"))
            chosen = code.add(f"select i1 {test}, i32 {numbers[target]}, i32 {chosen}")
    return chosen


def _carry_values(before: Routine, after: Routine, hub: str, sources: list[str]) -> Routine:
    """Give a phi in the hub to each value that no longer dominates its uses."""
    homes = before.homes
    stranded = dict.fromkeys(
        value
        for value, block in after.uses()
        if value in homes and not after.graph.dominates(homes[value], block)
    )
    phis = tuple(
        Phi(
            value,
            before.types[value],
            {s: value if before.graph.dominates(homes[value], s) else "poison" for s in sources},
        )
        for value in stranded
    )
    block = after.blocks[hub]
    return restore_ssa(after.changed({hub: replace(block, phis=block.phis + phis)}))
