"""Whether a module, parsed again, holds the code that was meant and nothing else that is new."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from polyloop.languages.llvm.readback.marks import Mark, Marks, Planned
from polyloop.languages.llvm.readback.paths import CUT_OFF, ORIGINAL, Paths
from polyloop.languages.llvm.readback.printed import Machine
from polyloop.languages.llvm.readback.vectors import VectorValues
from polyloop.languages.llvm.readback.world import Event, Trace, World
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.module import DECLARATIONS, Module
from polyloop.languages.llvm.text.ops import PURE, Allocation, Branch, Operand
from polyloop.tree.stmt import Label

RUNS = 24
"""The most paths through one nest. They end sooner once all statements have run."""

_IDLE_RUNS = 2
_STEPS = 200


def change_outside(
    old: Module, new: Module, changed: Collection[str], metadata: Collection[str]
) -> str | None:
    """What differs besides the `changed` functions, and the library's declarations at the end.

    New `metadata` may stand there too.
    """

    def rest(module: Module) -> str:
        skipped = {
            at for name in module.defined.keys() & changed for at in module.defined[name].span
        }
        return "\n".join(line for at, line in enumerate(module.lines) if at not in skipped)

    if missing := set(changed) - new.defined.keys():
        return f"the function {min(missing)} is gone"
    before, after = rest(old), rest(new)
    added = after.removeprefix(before).replace("\r", "")
    for name, declaration in DECLARATIONS.items():
        added = added if name in old.symbols else added.replace(declaration, "", 1)
    if not after.startswith(before) or not {"", *metadata}.issuperset(added.split("\n")):
        return "the rest of the module is not as it was"
    return None


@dataclass(frozen=True)
class Reading:
    """`problem` is the first difference. Of the tree's `statements`, so many `ran`."""

    problem: str | None
    statements: int
    ran: int


def read_back(
    planned: Planned, marks: Marks, meant: Routine, printed: Routine, layout: Layout
) -> Reading:
    """Run the tree, and the `printed` function from where the tree's code starts in it.

    `meant` is the function before it was printed. Only its names are used, which `marks` are in.
    """
    paths, idle, problem = Paths(planned.block), 0, None
    total = len(paths.waiting)
    old, new = list(_names(meant)), list(_names(printed))
    if len(old) != len(new):
        return Reading("it has other values or blocks", total, 0)
    names = dict(zip(old, new, strict=True))
    for seed in range(RUNS):
        goals = paths.goals
        problem = _Run(planned, marks, printed, names, layout, World(seed)).problem(paths)
        idle = idle + 1 if paths.goals == goals else 0
        if problem or idle == _IDLE_RUNS or (seed and not paths.goals):
            break
    return Reading(problem, total, total - len(paths.waiting))


def _names(routine: Routine) -> Iterator[str]:
    yield from (parameter.name for parameter in routine.parameters)
    for name, block in routine.blocks.items():
        yield from (name, *block.definitions)


class _Run:
    def __init__(
        self,
        planned: Planned,
        marks: Marks,
        routine: Routine,
        names: Mapping[str, str],
        layout: Layout,
        world: World,
    ) -> None:
        self._planned, self._marks, self._routine, self._names = planned, marks, routine, names
        self._layout, self._world = layout, world
        self._values = VectorValues(Trace(world), layout, planned.site.pins)
        self._machine = Machine(Trace(world), layout)
        self._unmeant: set[str] = set()
        self._is_astray = False

    def _operands(self, mark: Mark) -> list[Operand]:
        return [Operand(o.type, self._names.get(o.value, o.value)) for o in mark.operands]

    def problem(self, paths: Paths) -> str | None:
        values, machine, site = self._values, self._machine, self._planned.site
        entering = map(machine.operand, self._operands(self._marks.start))
        values.scalars.update({symbol: next(entering) for symbol in site.entering})
        values.addresses.update({symbol: next(entering) for symbol in site.addresses})
        if problem := self._slots():
            return problem
        label = paths.take(values) or self._planned.after
        is_whole = label is not CUT_OFF
        leaving = self._leaving(label) if is_whole else []
        meant, printed = values.trace, machine.trace
        self._world.is_settled = True
        reached = self._follow(None if is_whole else len(meant.events))
        if self._is_astray:
            return "it goes by a comparison that was not meant"
        for at, (first, second) in enumerate(zip(meant.events, printed.events, strict=False)):
            if first != second:
                return f"its effect number {at + 1} is {_told(second, first)}"
        if len(printed.events) < len(meant.events) or (is_whole and printed.events != meant.events):
            return "it stores or calls another number of times"
        if (printed.exact & meant.wrapping) - meant.exact:
            return "it promises that arithmetic does not overflow which may"
        if not is_whole:
            return None
        if extra := printed.reads - meant.reads:
            return f"it does a {min(str(event[0]) for event in extra)} that was not meant"
        return self._wrong_ending(label, leaving, reached)

    def _slots(self) -> str | None:
        for name, symbol in self._planned.slots.items():
            if made := self._routine.defining.get(self._names.get(name, "")):
                assert isinstance(made.op, Allocation)
                if size_of(self._layout.type(made.op.type)) < size_of(symbol.type):
                    return f"`{symbol.name}` gets too little memory"
                self._machine.values[self._names[name]] = self._world.value("ptr", "slot", symbol)
        return None

    def _leaving(self, label: Label) -> list[int]:
        """The values that later code is meant to get."""
        edge = self._planned.site.exits.get(label)
        wanted = (*edge.values.values(), *edge.phis.values()) if edge else ()
        return list(map(self._values.of, wanted))

    def _wrong_ending(self, label: Label, leaving: list[int], reached: Mark | None) -> str | None:
        mark = self._marks.ends.get(label)
        if reached is not mark:
            return "it leaves by another way"
        if mark is None:
            return None
        target, site = self._routine.blocks[self._names[mark.block]].terminator, self._planned.site
        wanted = self._names.get(site.header if label is ORIGINAL else site.exits[label].block)
        if wanted and target.targets != [wanted]:
            return "it goes on in another block"
        for operand, value in zip(self._operands(mark), leaving, strict=True):
            # What nothing uses has been deleted.
            if operand.value != "undef" and self._machine.operand(operand) != value:
                return "it leaves another value for later code"
        return None

    def _follow(self, events: int | None) -> Mark | None:
        """Run until an end of the new code, or until there have been so many `events`."""
        machine, marks = self._machine, self._marks
        ends = {(self._names[mark.block], mark.at): mark for mark in marks.ends.values()}
        name, start = self._names[marks.start.block], marks.start.at
        for _ in range(_STEPS * len(self._routine.blocks)):
            block = self._routine.blocks[name]
            for at, instruction in enumerate(block.instructions[start:], start):
                if (name, at) in ends:
                    return ends[name, at]
                if events is not None and len(machine.trace.events) >= events:
                    return None
                if instruction.opcode != "debug":
                    self._do(instruction)
            last = block.terminator
            if last.opcode != "br" or self._is_astray:
                return None
            following = last.targets[0]
            if isinstance(last.op, Branch) and not machine.operand(last.op.tested):
                following = last.targets[1]
            phis = self._routine.blocks[following].phis
            machine.values |= {
                phi.result: machine.operand(Operand(phi.type, phi.incoming[name])) for phi in phis
            }
            unmeant = {phi.result for phi in phis if phi.incoming[name] in self._unmeant}
            self._unmeant = self._unmeant - {phi.result for phi in phis} | unmeant
            name, start = following, 0
        return None

    def _do(self, instruction: Instruction) -> None:
        """A comparison that the tree did not make may be computed, but nothing may come of it."""
        machine, uses, surprises = self._machine, instruction.uses, self._world.surprises
        if instruction.opcode == "select":
            test, then, otherwise = instruction.op.operands
            uses = [test.value, (then if machine.operand(test) else otherwise).value]
        value = 0 if instruction.targets else machine.result(instruction)
        is_unmeant = surprises != self._world.surprises or not self._unmeant.isdisjoint(uses)
        self._is_astray |= is_unmeant and instruction.opcode not in PURE
        if name := instruction.result:
            machine.values[name] = value
            (self._unmeant.add if is_unmeant else self._unmeant.discard)(name)


def _told(printed: Event, meant: Event) -> str:
    if printed[:2] != meant[:2]:
        return f"a {printed[0]} of {printed[1]}, and not a {meant[0]} of {meant[1]}"
    if printed[0] == "call":
        return f"a call of {printed[1]} with other arguments"
    return "a store to another address" if printed[2] != meant[2] else "a store of another value"
