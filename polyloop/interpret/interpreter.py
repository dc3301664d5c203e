"""Running one function of IR by LLVM's rules.

It shares only the parser with the analysis, and works for any target. Whatever may be undefined,
or is not known here, raises `Unsure`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any

from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.instructions import Instance, Instructions, Machine, Step
from polyloop.interpret.leaps import Turn, Values, leap
from polyloop.interpret.memory import Address, Contents, Memory, Sight, value_of
from polyloop.languages.llvm.read.effects import is_marker
from polyloop.languages.llvm.text.attributes import argument
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import Operand
from polyloop.languages.llvm.text.syntax import bits_of

STEPS = 3_000_000

Inputs = Mapping[str, int | Address]
"""By argument. Other numbers are small, and other pointers have objects of their own."""

_ANYWHERE = {"noundef", "nonnull", "nocapture", "nofree", "captures(none)", "readonly", "writeonly"}
_FIRST_LEAP = 64
_BLOCKS_IN_A_TURN = 20_000


class TooLong(Unsure):
    """The run was stopped for its length alone."""


class Endless(TooLong):
    """One loop went round as often as the run was to leap."""


@dataclass
class Outcome:
    """What was to be seen from outside, and the addresses of the watched instances.

    Of the function itself, these `blocks` ran, and the loops with the headers `turned` went round.
    """

    memory: Memory
    sights: list[Sight]
    seen: dict[Instance, Address]
    steps: int
    blocks: set[str] = field(default_factory=set)
    turned: set[str] = field(default_factory=set)

    @property
    def result(self) -> Any:
        return next(iter(self.sights[-1].values), None)


def run(
    module: Module,
    routine: Routine,
    inputs: Inputs,
    watched: Collection[Instance] = (),
    steps: int = STEPS,
    *,
    contents: Contents | None = None,
    lenient: bool = False,
    leaps: int = 0,
    like: Routine | None = None,
) -> Outcome:
    """A `lenient` run computes what a processor would, where a flag makes a result poison.

    With `leaps`, each loop may be leapt over up to that iteration, which leaves memory open.
    With `like`, the arguments go by the names that they have in that other version.
    """

    def frame(machine: Machine, callee: Routine) -> Frame:
        return Frame(machine, callee, steps, leaps)

    contents = contents or Contents()
    return carried_out(module, routine, inputs, contents, watched, lenient, frame, like)


def carried_out(
    module: Module,
    routine: Routine,
    inputs: Inputs,
    contents: Contents,
    watched: Collection[Instance],
    lenient: bool,
    frame: Callable[[Machine, Routine], Frame],
    like: Routine | None = None,
    prepare: Callable[[Machine], None] = lambda _: None,
) -> Outcome:
    frames: dict[str, Frame] = {}

    def call(callee: Routine, given: list[Any]) -> tuple[Any, ...]:
        if callee.name not in frames:
            frames[callee.name] = frame(machine, callee)
        return frames[callee.name].run(given)

    machine = Machine(module, contents, watched, lenient, call)
    prepare(machine)
    try:
        result = call(routine, _arguments(machine, routine, inputs, like or routine))
    except Unsure as unsure:
        unsure.steps = machine.steps
        raise
    machine.sights.append(machine.memory.sight("the end", result))
    own = frames[routine.name]
    return Outcome(
        machine.memory, machine.sights, machine.seen, machine.steps, set(own.code), own.turned
    )


def _arguments(machine: Machine, routine: Routine, inputs: Inputs, like: Routine) -> list[Any]:
    shared = {v[0] for v in inputs.values() if not isinstance(v, int)}
    for name in shared:
        if machine.constant("ptr", name) is None and name[0] == "@":
            raise Unsure(f"does not know where {name} lies")
    found = []
    for at, (parameter, named) in enumerate(zip(routine.parameters, like.parameters, strict=True)):
        given = inputs.get(named.name, at + 4)
        is_moved = named.name in shared or isinstance(given, tuple)
        bound = (name for name, text in parameter.attributes.items() if text not in _ANYWHERE)
        for attribute in sorted(bound) if is_moved else ():
            raise Unsure(f"cannot choose where a pointer with `{attribute}` points")
        name, kind = named.name, parameter.type
        found.append(value_of(name, kind, given) if isinstance(given, int) else given)
    return found


class Frame:
    """One function, which may be called many times but not from itself."""

    _first_leap = _FIRST_LEAP

    def __init__(self, machine: Machine, routine: Routine, most: int, leaps: int) -> None:
        if "speculatable" in routine.signature.trailing:
            raise Unsure("does not know the rules of this function")
        self._machine, self._routine, self._most, self._leaps = machine, routine, most, leaps
        self._instructions = Instructions(machine, routine)
        self._values, self._counts = self._instructions.values, self._instructions.counts
        self._loops = {loop.header: loop for loop in routine.graph.loops}
        self._edges: dict[tuple[str, str], dict[str, str]] = {}
        self._due: dict[str, int] = {}
        self._is_running = False
        self.code: dict[str, list[tuple[str, Step]]] = {}
        self.turned: set[str] = set()

    def run(self, given: list[Any]) -> tuple[Any, ...]:
        """The result, if there is one."""
        if self._is_running or len(given) != len(self._routine.parameters):
            raise Unsure("cannot follow a recursive or variadic call")
        self._is_running = True
        for parameter, value in zip(self._routine.parameters, given, strict=True):
            self._values[parameter.name] = value
        self._check_ranges()
        name = self._routine.graph.entry
        while isinstance(target := self._block(name), str):
            self._enter(name, target)
            name = target
        self._is_running = False
        return target

    def _enter(self, source: str, target: str) -> Turn:
        """Gives what `_leap` gives, if it leaps."""
        self._move(source, target)
        if target in self._loops:
            if source in self._loops[target]:
                self._counts[target] += 1
                self.turned.add(target)
            else:
                self._counts[target], self._due[target] = 0, self._first_leap
            if self._leaps and self._counts[target] >= self._due[target]:
                return self._leap(target)
        return []

    def _step(self, instruction: Instruction, block: str) -> Step:
        return self._instructions.step(instruction, block)

    def _check_ranges(self) -> None:
        for parameter in (p for p in self._routine.parameters if "range" in p.attributes):
            bounds = argument(parameter.attributes, "range").replace(",", " ").split()
            value, modulus = self._values[parameter.name], 1 << bits_of(bounds[0])
            low, high = map(int, bounds[1:])
            if value is None or (value - low) % modulus >= (high - low) % modulus:
                raise Unsure(f"gives {parameter.name} a value outside its range")

    def _block(self, name: str) -> str | tuple[Any, ...]:
        """The next block, or the result."""
        machine, values = self._machine, self._values
        if (code := self.code.get(name)) is None:
            kept = filterfalse(is_marker, self._routine.blocks[name].instructions)
            code = [(i.result or "", self._step(i, name)) for i in kept]
            self.code[name] = code
        for result, step in code:
            values[result] = step()
        machine.steps += len(code)
        if machine.steps > self._most:
            raise TooLong(f"takes over {self._most:,} steps")
        found: str | tuple[Any, ...] = values[""]
        return found

    def _move(self, source: str, target: str) -> None:
        values = self._values
        if (keys := self._edges.get((source, target))) is None:
            keys = self._edges[source, target] = {
                phi.result: self._instructions.key(Operand(phi.type, phi.incoming[source]))
                for phi in self._routine.blocks[target].phis
            }
        if keys:
            values |= {phi: values[key] for phi, key in keys.items()}

    def _leap(self, header: str) -> Turn:
        """Never over an iteration that is watched."""
        machine, count = self._machine, self._counts[header]
        if count >= self._leaps:
            raise Endless(f"goes round the loop at {header} over {self._leaps:,} times")
        at = self._loops[header].depth - 1
        ahead = (own[at] for _, own in machine.watched if own[at:] and own[at] >= count)
        most = min([self._leaps, *ahead]) - count
        if most < _FIRST_LEAP:
            self._due[header] = count + most + 1
            return []
        start = {phi.result: self._values[phi.result] for phi in self._routine.blocks[header].phis}
        self._counts[header] = -1
        taken, phis = leap(self._routine, start, lambda phis: self._turn(header, phis), most)
        machine.memory.forget()
        self._values |= phis
        self._counts[header] = count + taken
        self._due[header] = count + taken + 1 if taken else 2 * count
        return []

    def _turn(self, header: str, phis: Values) -> Turn | None:
        self._values |= phis
        name, turn = header, list[tuple[str, Values]]()
        while len(turn) < _BLOCKS_IN_A_TURN:
            try:
                target = self._block(name)
            except TooLong:
                raise
            except Unsure:
                return None
            if not isinstance(target, str) or target not in self._loops[header]:
                return None
            turn.append((name, dict(self._values)))
            self._move(name, target)
            if (name := target) == header:
                return [*turn, (header, dict(self._values))]
        return None
