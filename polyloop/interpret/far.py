"""Running a function whose loops are far too long to step through.

Memory is sparse, so most iterations touch no tracked cell and leave its state as it was. Where they
also take one path, `leaps.py` passes over them, in inner and outer loops alike. What is carried out
are the iterations at which something turns: a comparison, a wrapping value, or a tracked cell.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.instructions import Machine, Step
from polyloop.interpret.interpreter import Endless, Frame, Inputs, Outcome, TooLong, carried_out
from polyloop.interpret.leaps import MARK, Turn, Values, is_pure, leap
from polyloop.interpret.memory import Contents
from polyloop.interpret.sparse import Cell, SparseMemory
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import Operand

ENDLESS = 1 << 64
_WARM_UP = 2
_WIDENINGS = 4
_REMEMBERED = 32
_BLOCKS_IN_A_TURN = 5_000


def run_far(
    module: Module,
    routine: Routine,
    inputs: Inputs,
    contents: Contents,
    cells: Collection[Cell],
    steps: int,
    like: Routine | None = None,
    lenient: bool = False,
) -> tuple[Outcome | Unsure, set[Cell]]:
    """How it ends, with these `cells` tracked; and the cells at which something turned."""

    def prepare(machine: Machine) -> None:
        machine.memory = SparseMemory(contents, module.data_layout, machine.width, cells)

    def frame(machine: Machine, callee: Routine) -> Frame:
        return _FarFrame(machine, callee, steps, met)

    met: set[Cell] = set()
    try:
        return carried_out(
            module, routine, inputs, contents, (), lenient, frame, like, prepare
        ), met
    except Unsure as unsure:
        return unsure, met


class _FarFrame(Frame):
    """While it tries out turns of a loop, that loop's header is among the `_probed`."""

    _first_leap = _WARM_UP

    def __init__(self, machine: Machine, routine: Routine, most: int, met: set[Cell]) -> None:
        super().__init__(machine, routine, most, ENDLESS)
        assert isinstance(machine.memory, SparseMemory)
        self._memory, self._met = machine.memory, met
        self._probed: set[str] = set()
        self._guesses: dict[tuple[str, int], int] = {}
        self._waits: dict[str, int] = {}
        self._moments: dict[str, list[object]] = {}

    def _step(self, instruction: Instruction, block: str) -> Step:
        step, access = super()._step(instruction, block), instruction.access
        if not access:
            return step if is_pure(instruction) or instruction.targets else self._unprobed(step)
        key = self._instructions.key(Operand("ptr", access.address))
        size = self._machine.size(access.type)
        changing = self._loops_that_change(access.value) if access.value else set()

        def accessing() -> Any:
            value = step()
            if not self._probed:
                self._met.add((self._values[key], size))
            elif not changing.isdisjoint(self._probed):
                self._memory.write(self._values[key], [None] * size)
            return value

        return accessing

    def _unprobed(self, step: Step) -> Step:
        def guarded() -> Any:
            if self._probed:
                raise Unsure("cannot leap over a call")
            return step()

        return guarded

    def _loops_that_change(self, value: str) -> set[str]:
        """The headers of those whose phis it is computed from, without going through memory."""
        routine = self._routine

        def operands(own: str) -> list[str]:
            made = routine.defining.get(own)
            return list(made.uses) if made and not made.access else []

        return {routine.homes[v] for v in routine.sources([value], operands) if v in routine.phis}

    def _leap(self, header: str) -> Turn:
        """Gives the first of the turns that it left out."""
        memory, count, others = self._memory, self._counts[header], dict(self._values)
        start = {phi.result: self._values[phi.result] for phi in self._routine.blocks[header].phis}
        moment = repr(start), len(self._machine.sights), memory.state
        earlier = self._moments[header] if count > _WARM_UP else []
        if count >= ENDLESS or moment in earlier:
            raise Endless(f"never leaves the loop at {header}")
        self._moments[header] = [*earlier[-_REMEMBERED:], moment]
        exact, turns = memory.state, list[tuple[Turn, list[Cell]]]()

        def unchanging(phis: Values) -> Turn | None:
            state = memory.state
            turn, cells = self._probe(header, phis)
            is_same, memory.state = memory.state == state, state
            turns.extend([(turn, cells)] if turn and len(turns) < 2 else [])
            return turn if is_same else None

        taken, phis = 0, dict[str, Any](start)
        if self._settles(header, start):
            guess = self._guesses.get((header, count))
            taken, found = leap(self._routine, start, unchanging, ENDLESS - count, guess, True)
            self._guesses[header, count], phis = taken, dict(found)
        self._values |= others | phis
        self._waits[header] = 1 if taken or count == _WARM_UP else 2 * self._waits[header]
        self._counts[header] = count + taken
        self._due[header] = count + taken + self._waits[header]
        if not taken:
            memory.state = exact
            return []
        if not self._probed:
            # Had the loop gone on as before, it would have met these next.
            for ((name, first), size), ((_, second), _) in zip(
                turns[0][1], turns[1][1], strict=True
            ):
                self._met.add(((name, first + (taken + 1) * (second - first)), size))
        return [(name, {**own, MARK: (own[MARK], taken)}) for name, own in turns[0][0][:-1]]

    def _settles(self, header: str, start: Values) -> bool:
        """Forget what a turn changes, until it changes nothing."""
        for _ in range(_WIDENINGS):
            earlier = self._memory.state
            if not self._probe(header, start)[0]:
                return False
            if self._memory.state == earlier:
                return True
            self._memory.widen(earlier)
        return False

    def _probe(self, header: str, phis: Values) -> tuple[Turn | None, list[Cell]]:
        """One turn, with leaps in the loops inside, and the cells that it touches."""
        self._probed.add(header)
        self._values |= phis
        name, turn, cells, log = header, Turn(), list[Cell](), self._memory.log
        try:
            while len(turn) < _BLOCKS_IN_A_TURN:
                log.clear()
                target = self._block(name)
                if not isinstance(target, str) or target not in self._loops[header]:
                    break
                turn.append((name, {**self._values, MARK: tuple(place for _, place in log)}))
                cells += (cell for cell, _ in log)
                if target == header:
                    self._move(name, target)
                    return [*turn, (header, dict(self._values))], cells
                turn += self._enter(name, target)
                name = target
        except Unsure as unsure:
            if isinstance(unsure, TooLong) and not isinstance(unsure, Endless):
                raise
        finally:
            self._probed.remove(header)
        return None, []
