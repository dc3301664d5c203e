"""Loops whose test a front end wrote on something other than the source's counter."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.graph.ssa import without_dead_code, without_values
from polyloop.languages.llvm.read.naming import ELEMENT
from polyloop.languages.llvm.read.source import UNNAMED
from polyloop.languages.llvm.text.binding import named
from polyloop.languages.llvm.text.code import BasicBlock, Code, Instruction, Namer, Phi, Routine
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.ops import (
    Access,
    Address,
    Branch,
    Compare,
    Compute,
    Op,
    integer_value,
)

_SHARED = re.compile(r"%omp_\w+\.iv")


def with_do_variables(routine: Routine) -> Routine:
    """flang counts a DO loop's trips down beside its variable. Test the variable instead.

        i = a; t = n; while (t > 0) { ...; i += s; t-- }    ->    while (i < a + n * s)

    Fortran lets nothing else assign to the variable, nor its last step overflow.
    """
    for header in [loop.header for loop in routine.graph.loops if loop.is_simplified]:
        routine = _tested_on_variable(routine, routine.graph.loop(header)) or routine
    return without_dead_code(routine)


def with_unused_variables(routine: Routine, naming: Callable[[list[str]], str | None]) -> Routine:
    """Keep the variable of a DO loop that nothing else uses, before it is deleted as dead.

    Where the loop cannot be tested on it, the count of trips takes its name.
    """
    alive = without_dead_code(routine).phis
    for header in [loop.header for loop in routine.graph.loops if len(loop.latches) == 1]:
        block, loop = routine.blocks[header], routine.graph.loop(header)
        steps = {phi.result: routine.op(phi.incoming[loop.latches[0]]) for phi in block.phis}
        tested = (phi for phi in _tested(routine, block) if phi in steps)
        trips = [phi for phi in tested if _counts_down(steps[phi], phi)]
        added = (phi for phi, op in steps.items() if isinstance(op, Compute) and op.opcode == "add")
        dead = [phi for phi in added if phi not in alive]
        name = naming(dead[-1:]) if trips and dead else None
        # A count with a name of its own is the user's, as in a DO WHILE.
        if name is None or name == ELEMENT or naming(trips) not in (name, ELEMENT, UNNAMED):
            continue
        is_beside = loop.is_simplified and list(steps)[-2] == dead[-1]
        if is_beside and (changed := _tested_on_variable(routine, loop)):
            routine = _renamed(changed, dead[-1], name)
        else:
            routine = _renamed(routine, trips[0], name)
    return routine


def with_shared_variables(routine: Routine, naming: Callable[[list[str]], str | None]) -> Routine:
    """A thread's share of an OpenMP loop is counted from 0. Give that the variable's name."""
    for loop in routine.graph.loops:
        for phi in (p for p in routine.blocks[loop.header].phis if _SHARED.match(p.result)):
            derived = [phi.result]
            for made in routine.instructions(b for b in routine.graph.order if b in loop):
                is_arithmetic = made.opcode in ("add", "sub", "mul", "trunc", "sext", "zext")
                if made.result and is_arithmetic and not set(made.uses).isdisjoint(derived):
                    derived.append(made.result)
            names = (naming([value]) for value in derived[1:])
            routine = _renamed(routine, phi.result, next(filter(None, names), UNNAMED))
    return routine


def _tested(routine: Routine, header: BasicBlock) -> list[str]:
    test = routine.op(next(iter(header.terminator.uses), ""))
    return test.values if isinstance(test, Compare) and test.predicate == "sgt" else []


def _counts_down(step: Op, phi: str) -> bool:
    return isinstance(step, Compute) and (step.opcode, *step.flags, *step.values) == (
        "sub",
        phi,
        "1",
    )


def _renamed(routine: Routine, phi: str, name: str) -> Routine:
    new, home = Namer(routine).fresh(named(name)), routine.homes[phi]
    blocks = {label: block.renamed({phi: new}) for label, block in routine.blocks.items()}
    phis = (replace(p, result=new) if p.result == phi else p for p in blocks[home].phis)
    return routine.with_blocks({**blocks, home: replace(blocks[home], phis=tuple(phis))})


def _tested_on_variable(routine: Routine, loop: NaturalLoop) -> Routine | None:
    block, [before], [latch] = routine.blocks[loop.header], loop.entering, loop.latches
    test = routine.defining.get(next(iter(block.terminator.uses), ""))
    if len(block.phis) < 2 or test is None or routine.homes[test.result or ""] != loop.header:
        return None
    *_, counter, trips = block.phis
    down, step = (routine.op(phi.incoming[latch]) for phi in (trips, counter))
    is_tested = _tested(routine, block) == [trips.result, "0"] and trips.type == "i64"
    is_added = isinstance(step, Compute) and step.opcode == "add"
    if not (is_tested and is_added and _counts_down(down, trips.result)):
        return None
    stepped, amount = step.values
    reloads = _reloads(routine, loop, counter, stepped)
    if stepped not in (counter.result, *reloads):
        return None
    if not (stride := integer_value(amount)) or counter.type not in ("i32", "i64"):
        return None
    code = Code(Namer(routine), test)

    def widened(value: str) -> str:
        is_wide = counter.type == "i64" or integer_value(value) is not None
        return value if is_wide else code.add(f"sext {counter.type} {value} to i64")

    distance = trips.incoming[before]
    if stride != 1:
        distance = code.add(f"mul nsw i64 {distance}, {stride}")
    end = code.add(f"add nsw i64 {distance}, {widened(counter.incoming[before])}")
    relation = "slt" if stride > 0 else "sgt"
    code.add(f"icmp {relation} i64 {widened(counter.result)}, {end}", test.result)
    routine = routine.rewritten(lambda i: code.instructions if i is test else [i], [loop.header])
    return without_values(routine, dict.fromkeys(reloads, counter.result))


def _reloads(routine: Routine, loop: NaturalLoop, counter: Phi, value: str) -> list[str]:
    """If `value` is loaded from a variable in which the loop puts its counter, all such loads."""
    if not isinstance(cell := routine.op(value), Access):
        return []
    own = [
        (instruction.result, memory)
        for instruction in routine.instructions(loop.blocks)
        if (memory := instruction.access) and memory.address == cell.address
    ]
    is_plain = all(memory.plain and memory.type == counter.type for _, memory in own)
    stored = {memory.value for result, memory in own if not result}
    return [name for name, _ in own if name] if is_plain and stored == {counter.result} else []


def with_indices(routine: Routine, layout: Layout, naming: Callable[[list[str]], str]) -> Routine:
    """Give an index to each C++ loop that steps an iterator up to another.

        for (p = a; p != b; ++p)    ->    for (k = 0; k < b - a; ++k) p = a + k

    In a loop with other exits the test stays `!=`, since `b` may never be reached.
    """
    for header in [loop.header for loop in routine.graph.loops if loop.is_simplified]:
        for phi in routine.blocks[header].phis:
            if phi.type == "ptr":
                loop, name = routine.graph.loop(header), naming([phi.result])
                routine = _indexed(routine, loop, routine.phis[phi.result], layout, name) or routine
    return without_dead_code(routine)


def _indexed(
    routine: Routine, loop: NaturalLoop, phi: Phi, layout: Layout, name: str
) -> Routine | None:
    block, [before], [latch] = routine.blocks[loop.header], loop.entering, loop.latches
    step = routine.defining.get(phi.incoming[latch])
    if step is None or not isinstance(op := step.op, Address) or "inbounds" not in op.flags:
        return None
    size, found = size_of(layout.type(op.element)), _exit_test(routine, loop)
    if not size or op.values != [phi.result, "1"] or not found:
        return None
    test, relation = found
    start, ends = phi.incoming[before], [side for side in test.op.values if side != phi.result]
    if len(ends) != 1:
        return None
    [end], code = ends, Code(Namer(routine), test)
    is_fixed = routine.homes.get(end, "") not in loop
    if is_fixed:
        end, start = (_reloaded(value, routine.blocks[before], code) for value in (end, start))
    last, first = (code.add(f"ptrtoint ptr {value} to i64") for value in (end, start))
    count = code.add(f"sdiv exact i64 {code.add(f'sub i64 {last}, {first}')}, {size}")
    index, following = code.namer.fresh(named(name)), code.namer.fresh()
    if is_fixed and len(loop.exit_edges) == 1:
        relation = {"eq": "sge", "ne": "slt"}[relation]
    tested = replace(test, text=f"icmp {relation} i64 {index}, {count}")
    stepping = Instruction(following, "add", f"add nsw i64 {index}, 1", "i64", line=step.line)
    early, late = (code.instructions, [tested]) if is_fixed else ([], [*code.instructions, tested])
    blocks = dict(routine.rewritten(lambda i: late if i is test else [i], [loop.header]).blocks)
    blocks[latch] = blocks[latch].ending(stepping, blocks[latch].terminator)
    blocks[before] = blocks[before].ending(*early, blocks[before].terminator)
    counter = Phi(index, "i64", {before: "0", latch: following})
    text = f"getelementptr {op.element}, ptr {phi.incoming[before]}, i64 {index}"
    pointer = replace(test, result=phi.result, opcode="getelementptr", text=text, type="ptr")
    phis = counter, *(other for other in block.phis if other is not phi)
    blocks[loop.header] = BasicBlock(phis, (pointer, *blocks[loop.header].instructions), block.line)
    return routine.with_blocks(blocks)


def _exit_test(routine: Routine, loop: NaturalLoop) -> tuple[Instruction, str] | None:
    """The test in the header by which equal pointers end the loop, with its predicate."""
    last = routine.blocks[loop.header].terminator
    if last.opcode != "br" or not isinstance(last.op, Branch) or not loop.is_exiting(loop.header):
        return None
    tested, leaves = last.op.tested.value, last.targets[0] not in loop
    while True:
        match routine.op(tested):
            case Compute("xor", [inverse, "true"]):
                tested, leaves = inverse, not leaves
            case Compare("icmp", "eq" | "ne" as predicate, operands=[side, _]) if (
                side.type == "ptr" and routine.homes[tested] == loop.header
            ):
                return (
                    (routine.defining[tested], predicate) if leaves == (predicate == "eq") else None
                )
            case _:
                return None


def _reloaded(value: str, block: BasicBlock, code: Code) -> str:
    """A load of its own at the end of the block, if that gives the same, so that it folds."""
    for instruction in reversed(block.instructions):
        if instruction.result == value and instruction.is_plain_load:
            code.instructions.append(replace(instruction, result=(value := code.namer.fresh())))
            break
        if instruction.opcode not in ("debug", "br", "getelementptr", "load"):
            break
    return value
