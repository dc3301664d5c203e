"""Inputs on which to run a function: small and unequal sizes, its own bounds, and overlaps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, count, islice, permutations, zip_longest
from random import Random

from polyloop.interpret.arithmetic import REALS
from polyloop.interpret.interpreter import Inputs
from polyloop.interpret.memory import SMALL, Contents
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import Branch, real_value
from polyloop.languages.llvm.text.syntax import bits_of

Trial = tuple[Inputs, Contents]

MOST = 150
_DRAWN = 30
_LARGEST_SIZE = 300
_EDGES = (0, 1, -1, 2)
_LARGE = (100, -100, 5000, -5000, 1 << 30)
_SHIFTS = (0, 8, -8, 16, 64)


def trials(module: Module, routine: Routine, proposed: Sequence[Inputs] = ()) -> Iterator[Trial]:
    """The kinds take turns, so that each is tried however few runs there is time for."""
    used = {value for value, _ in routine.uses()}
    numbers = [p.name for p in routine.parameters if bits_of(p.type) or p.type in REALS]
    numbers = [name for name in numbers if name in used]
    usual = {name: 3 + at for at, name in enumerate(numbers)}
    bounds, rng, seeds = _bounds(routine), Random(0), count()
    sizes = [bound for bound in bounds if abs(bound) <= _LARGEST_SIZE]
    far = [*bounds, *_LARGE, *_offsets(routine)]
    data = [SMALL, (), range(-3, 7), (*bounds, *SMALL), (0, 1), bounds or SMALL]

    def trial(inputs: Inputs, loaded: Sequence[int] = range(2, 8)) -> Trial:
        seed = next(seeds)
        return inputs, Contents(loaded, data[seed % len(data)], seed)

    def drawn() -> Trial:
        pool = rng.choice([range(2, 12), range(-1, 6), (*sizes, *_EDGES, 3, 5, 7)])
        return trial({name: rng.choice(pool) for name in numbers}, pool)

    def each(size: int) -> Iterator[Trial]:
        yield from (trial(usual | {name: size}) for name in numbers)
        yield trial(usual, (size, size, 3, 4))

    descending = dict(zip(numbers, reversed(usual.values()), strict=True))
    kinds = [
        (trial({**usual, **inputs}, SMALL) for inputs in proposed),
        chain(map(trial, (usual, descending)), (drawn() for _ in range(_DRAWN))),
        chain.from_iterable(map(each, dict.fromkeys((*_EDGES, *sizes, *far)))),
        (trial({**usual, **inputs}) for inputs in _overlaps(module, routine)),
    ]
    return islice(filter(None, chain.from_iterable(zip_longest(*kinds))), MOST)


def _bounds(routine: Routine) -> list[int]:
    """The constants that the function compares with, and their neighbours."""
    found: list[int] = []
    for instruction in routine.instructions():
        if instruction.opcode in ("icmp", "switch") or instruction.calls("llvm.s", "llvm.u"):
            found += _numbers(instruction)
        elif instruction.opcode == "fcmp":
            reals = (real_value(value) for value in instruction.op.values if value[:2] != "0x")
            found += (round(2 * real) for real in reals if real is not None)
    return list(dict.fromkeys(bound + step for step in (1, 0, -1) for bound in found))


def _numbers(instruction: Instruction) -> list[int]:
    op = instruction.op
    values = [value for value, _ in op.table] if isinstance(op, Branch) else op.values
    return [int(value) for value in values if value.removeprefix("-").isdecimal()]


def _offsets(routine: Routine) -> Iterator[int]:
    """Near the values that cancel a constant which the function adds."""
    for instruction in (i for i in routine.instructions() if i.opcode in ("add", "sub")):
        for number in _numbers(instruction):
            size = -number if instruction.opcode == "add" else number
            yield from (size, size + 1) if abs(size) > 2 else ()


def _overlaps(module: Module, routine: Routine) -> Iterator[Inputs]:
    """One argument at or near another, or in a global variable."""
    free = [p.name for p in routine.parameters if p.type == "ptr" and "noalias" not in p.attributes]
    words = set(routine.words())
    variables = [name for name in module.globals if name in words]
    for shift in _SHIFTS:
        pairs = [(one, other) for one, other in permutations(free, 2) if one > other]
        pairs += [(one, other) for one in free for other in variables if shift >= 0]
        yield from ({one: (other, shift)} for one, other in pairs)
