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
from polyloop.languages.llvm.text.code import BasicBlock, Instruction, Namer, Phi, Routine
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.operands import access, integer_value, is_plain_load, operation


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
        stepped = {p.result: routine.defining.get(p.incoming[loop.latches[0]]) for p in block.phis}
        steps = {phi: step.text for phi, step in stepped.items() if step}
        tested = (phi for phi in _tested(routine, block) if phi in steps)
        trips = [phi for phi in tested if re.fullmatch(rf"sub \w+ {re.escape(phi)}, 1", steps[phi])]
        dead = [phi for phi, step in steps.items() if step.startswith("add ") and phi not in alive]
        name = naming(dead[-1:]) if trips and dead else None
        # A count with a name of its own is the user's, as in a DO WHILE.
        if name is None or name == ELEMENT or naming(trips) not in (name, ELEMENT, UNNAMED):
            continue
        is_beside = loop.is_simplified and list(stepped)[-2] == dead[-1]
        if is_beside and (changed := _tested_on_variable(routine, loop)):
            routine = _renamed(changed, dead[-1], name)
        else:
            routine = _renamed(routine, trips[0], name)
    return routine


def _tested(routine: Routine, header: BasicBlock) -> list[str]:
    test = routine.defining.get(next(iter(header.terminator.uses), ""))
    return list(test.uses) if test and test.text.startswith("icmp sgt ") else []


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
    down, step = (routine.defining.get(phi.incoming[latch]) for phi in (trips, counter))
    if test.text != f"icmp sgt i64 {trips.result}, 0" or not down or not step:
        return None
    if down.text != f"sub i64 {trips.result}, 1" or step.opcode != "add":
        return None
    stepped, amount = (operand.value for operand in operation(step.text)[1])
    reloads = _reloads(routine, loop, counter, stepped)
    if stepped not in (counter.result, *reloads):
        return None
    if not (stride := integer_value(amount)) or counter.type not in ("i32", "i64"):
        return None
    code = _Code(routine, test)
    distance = trips.incoming[before]
    if stride != 1:
        distance = code.add(f"mul nsw i64 {distance}, {stride}")
    start = code.widened(counter.incoming[before], counter.type)
    end = code.add(f"add nsw i64 {distance}, {start}")
    relation = "slt" if stride > 0 else "sgt"
    text = f"icmp {relation} i64 {code.widened(counter.result, counter.type)}, {end}"
    routine = _edited(routine, test, [*code.made, replace(test, text=text)])
    return without_values(routine, dict.fromkeys(reloads, counter.result))


def _reloads(routine: Routine, loop: NaturalLoop, counter: Phi, value: str) -> list[str]:
    """If `value` is loaded from a variable in which the loop puts its counter, all such loads."""
    load = routine.defining.get(value)
    if not load or not (cell := access(load)):
        return []
    own = [
        (instruction.result, memory)
        for instruction in routine.instructions(loop.blocks)
        if (memory := access(instruction)) and memory.address == cell.address
    ]
    is_plain = all(memory.plain and memory.type == counter.type for _, memory in own)
    stored = {memory.value for result, memory in own if not result}
    return (
        [result for result, _ in own if result] if is_plain and stored == {counter.result} else []
    )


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
    if step is None or not step.text.startswith("getelementptr inbounds"):
        return None
    element, *operands = operation(step.text)[1]
    size = size_of(layout.type(element.type))
    found = _exit_test(routine, loop)
    if not size or [o.value for o in operands] != [phi.result, "1"] or not found:
        return None
    test, leaves_if_equal = found
    words, sides = operation(test.text)
    start, ends = phi.incoming[before], [s.value for s in sides if s.value != phi.result]
    if len(ends) != 1 or not leaves_if_equal:
        return None
    [end], code = ends, _Code(routine, test)
    is_fixed = routine.homes.get(end, "") not in loop
    if is_fixed:
        end, start = (code.reloaded(value, before) for value in (end, start))
    last, first = (code.add(f"ptrtoint ptr {value} to i64") for value in (end, start))
    count = code.add(f"sdiv exact i64 {code.add(f'sub i64 {last}, {first}')}, {size}")
    index, following = code.namer.fresh(named(name)), code.namer.fresh()
    relation = "eq" if "eq" in words else "ne"
    if is_fixed and len(loop.exit_edges) == 1:
        relation = {"eq": "sge", "ne": "slt"}[relation]
    tested = replace(test, text=f"icmp {relation} i64 {index}, {count}")
    stepping = Instruction(following, "add", f"add nsw i64 {index}, 1", "i64", line=step.line)
    blocks = dict(_edited(routine, test, [*code.made * (not is_fixed), tested]).blocks)
    blocks[latch] = blocks[latch].ending(stepping, blocks[latch].terminator)
    blocks[before] = blocks[before].ending(*code.made * is_fixed, blocks[before].terminator)
    counter = Phi(index, "i64", {before: "0", latch: following})
    text = f"getelementptr {element.type}, ptr {phi.incoming[before]}, i64 {index}"
    pointer = replace(test, result=phi.result, opcode="getelementptr", text=text, type="ptr")
    phis = counter, *(other for other in block.phis if other is not phi)
    blocks[loop.header] = BasicBlock(phis, (pointer, *blocks[loop.header].instructions), block.line)
    return routine.with_blocks(blocks)


def _exit_test(routine: Routine, loop: NaturalLoop) -> tuple[Instruction, bool] | None:
    """The test for equal pointers that ends the header, and whether equal ones end the loop."""
    last = routine.blocks[loop.header].terminator
    if last.opcode != "br" or not loop.is_exiting(loop.header):
        return None
    test, leaves = routine.defining.get(next(iter(last.uses), "")), last.targets[0] not in loop
    while test and test.opcode == "xor" and test.text.endswith(", true"):
        test, leaves = routine.defining.get(next(iter(test.uses), "")), not leaves
    if test is None or routine.homes[test.result or ""] != loop.header:
        return None
    if not test.text.startswith(("icmp eq ptr ", "icmp ne ptr ")):
        return None
    return test, leaves == test.text.startswith("icmp eq")


class _Code:
    """New 64-bit arithmetic at the position of `like`."""

    def __init__(self, routine: Routine, like: Instruction) -> None:
        self._routine, self._like, self.namer = routine, like, Namer(routine)
        self.made: list[Instruction] = []

    def add(self, text: str) -> str:
        name = self.namer.fresh()
        self.made.append(
            replace(self._like, result=name, opcode=text.split()[0], text=text, type="i64")
        )
        return name

    def widened(self, value: str, kind: str) -> str:
        is_wide = kind == "i64" or integer_value(value) is not None
        return value if is_wide else self.add(f"sext {kind} {value} to i64")

    def reloaded(self, value: str, block: str) -> str:
        """A load of its own at the end of the block, if that gives the same, so that it folds."""
        for instruction in reversed(self._routine.blocks[block].instructions):
            if instruction.result == value and is_plain_load(instruction):
                self.made.append(replace(instruction, result=(value := self.namer.fresh())))
                break
            if instruction.opcode not in ("debug", "br", "getelementptr", "load"):
                break
        return value


def _edited(routine: Routine, old: Instruction, new: list[Instruction]) -> Routine:
    block = routine.blocks[home := routine.homes[old.result or ""]]
    code = (made for i in block.instructions for made in (new if i is old else [i]))
    return routine.with_blocks({**routine.blocks, home: replace(block, instructions=tuple(code))})
