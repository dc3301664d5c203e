"""Choosing between values where C++ chooses between references, as `std::min` does.

    p = b < a ? &b : &a; ... *p ... *p    ->    v = b < a ? b : a; ... v ... v

LLVM's SROA does so only for a reference that is read at once. That of the inner call in
`std::max(0, std::min(i, n))` is read again later, and would keep `i` and `n` in memory.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from polyloop.languages.llvm.graph.ssa import without_dead_code, without_values
from polyloop.languages.llvm.text.code import Instruction, Namer, Phi, Routine
from polyloop.languages.llvm.text.ops import PURE
from polyloop.tree.closure import closure


def with_chosen_values(routine: Routine) -> Routine:
    """An outer choice goes first, which leaves nothing but loads of the inner ones."""
    order = reversed(routine.graph.order)
    names = [phi.result for b in order for phi in routine.blocks[b].phis if phi.type == "ptr"]
    users = _users(routine) if names else {}
    for name in names:
        phi, loads = routine.phis.get(name), users.get(name, [])
        is_read = loads and all(i.is_plain_load and i.type == loads[0].type for i in loads)
        values = _compared(routine, phi, loads[0].type) if phi and is_read else None
        if phi and values and name not in routine.merged and _stays(routine, name, users):
            home, value = routine.homes[name], Namer(routine).fresh()
            chosen = replace(phi, result=value, type=loads[0].type, incoming=values)
            block = replace(routine.blocks[home], phis=(*routine.blocks[home].phis, chosen))
            same = {load.result or "": value for load in loads}
            routine = without_dead_code(without_values(routine.changed({home: block}), same))
            users = _users(routine)
    return routine


def _users(routine: Routine) -> dict[str, list[Instruction]]:
    found = defaultdict(list)
    for instruction in routine.instructions():
        for value in () if _is_marker(instruction) else instruction.uses:
            found[value].append(instruction)
    return found


def _is_marker(instruction: Instruction) -> bool:
    return instruction.opcode == "debug" or instruction.calls("llvm.lifetime.")


def _compared(routine: Routine, phi: Phi, kind: str) -> dict[str, str] | None:
    """For each arm, what the block that makes the choice has just loaded from that arm's cell."""
    graph, values = routine.graph, {}
    test = graph.idom[routine.homes[phi.result]]
    for arm, cell in phi.incoming.items():
        if arm != test and list(graph.predecessors(arm)) != [test]:
            return None
        code = reversed(list(routine.instructions(dict.fromkeys([test, arm]))))
        own = (i for i in takewhile(_writes_nothing, code) if i.plain and i.plain.address == cell)
        if not (value := next((load.result for load in own if load.type == kind), None)):
            return None
        values[arm] = value
    return values


def _stays(routine: Routine, pointer: str, users: dict[str, list[Instruction]]) -> bool:
    """Whether the cell keeps its value from the choice until each load."""
    cells, home = routine.sources([pointer], lambda _: ()), routine.homes[pointer]
    between = (i for load in users[pointer] for i in _before(routine, home, load))
    return all(
        _writes_nothing(i) or (i.plain and _is_apart(routine, i.plain.address, cells, users))
        for i in between
    )


def _writes_nothing(instruction: Instruction) -> bool:
    is_plain = instruction.opcode in (*PURE, "br") or instruction.is_plain_load
    return is_plain or _is_marker(instruction)


def _is_apart(
    routine: Routine, address: str, cells: set[str], users: dict[str, list[Instruction]]
) -> bool:
    """Whether it is a stack slot to which none of the `cells` can point."""
    slot = routine.defining.get(address)
    if slot is None or slot.opcode != "alloca" or address in cells:
        return False
    holders = closure([address], lambda value: _phis_of(routine, value))
    return all(i.plain and i.plain.value != own for own in holders for i in users.get(own, []))


def _phis_of(routine: Routine, value: str) -> list[str]:
    return [name for name, phi in routine.phis.items() if value in phi.incoming.values()]


def _before(routine: Routine, home: str, load: Instruction) -> Iterator[Instruction]:
    """All that may run between the start of a block and a load that it dominates."""
    own = routine.homes[load.result or ""]
    code = routine.blocks[own].instructions
    yield from code[: code.index(load)]

    def earlier(block: str) -> list[str]:
        return [] if block == home else list(routine.graph.predecessors(block))

    yield from routine.instructions(closure(earlier(own), earlier))
