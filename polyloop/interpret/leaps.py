"""Passing over many iterations of a loop at once, where they all must take the same path.

Say that each value which decides a branch or an address is linear in the iteration number, modulo
a power of two. If two iterations far apart show that no such value has wrapped and no comparison
has changed sides, then the same holds of every iteration between them. Those are as defined as the
two, and only what they store is not known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

from polyloop.interpret.arithmetic import INTRINSICS, signed
from polyloop.languages.llvm.read.effects import is_marker
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.ops import PURE, integer_value
from polyloop.languages.llvm.text.syntax import bits_of

Values = Mapping[str, Any]
Turn = list[tuple[str, Values]]
"""One iteration: each block with the values after it, and then the header with its next values."""

MARK = "mark"
"""Among a block's values, anything else that must be equal in two turns for them to be alike."""

_DIVISIONS = ("sdiv", "udiv", "srem", "urem")
_EXTREMES = ("llvm.smin.", "llvm.smax.", "llvm.umin.", "llvm.umax.")
_PURE_CALLS = tuple(f"llvm.{name}." for name in INTRINSICS)
_SAME, _LINEAR, _OTHER = 0, 1, 2
_SUMS = frozenset({"add", "sub", "getelementptr", "trunc", "zext", "sext"})


def leap(
    routine: Routine,
    start: Values,
    turn: Callable[[Values], Turn | None],
    most: int,
    guess: int | None = None,
    loads_repeat: bool = False,
) -> tuple[int, Values]:
    """How many iterations can be left out, up to `most`, and the header's phis after them.

    `turn` runs one iteration from these values of the phis. It gives None unless that goes round.
    With `loads_repeat`, it promises that turns with the same path and marks load the same values.
    """
    first = turn(start)
    second = first and turn({name: first[-1][1][name] for name in start})
    if not (first and second and (path := _path(first)) == _path(second)):
        return 0, start
    following, third = first[-1][1], second[-1][1]
    phis = {n: _LINEAR for n in start if _on_line(start[n], following[n], third[n], 2)}
    phis |= {n: _SAME for n in start if repr(start[n]) == repr(following[n]) == repr(third[n])}
    edges = frozenset(pairwise(block for block, _ in path))
    degrees = _degrees(routine, path[0][0], edges, tuple(phis.items()), loads_repeat)
    if degrees is None:
        return 0, start
    near = [list(_measures(routine, own, degrees)) for own in (first, second)]

    def after(count: int) -> Values:
        moving = {n: _along(start[n], following[n], count) for n in start if degrees[n] == _LINEAR}
        return {n: start[n] if degrees[n] == _SAME else moving.get(n) for n in start}

    def is_steady(count: int) -> bool:
        phis, kinds = after(count), routine.types
        if any(isinstance(v, int) and v >> bits_of(kinds[name]) for name, v in phis.items()):
            return False
        if not (far := turn(phis)) or _path(far) != path:
            return False
        triples = zip(*near, _measures(routine, far, degrees), strict=True)
        return all(a is b is c is None or _on_line(a, b, c, count) for a, b, c in triples)

    count = _last(is_steady, most, [most] if guess is None else [guess, guess + 1])
    return (count, after(count)) if count else (0, start)


def is_pure(instruction: Instruction) -> bool:
    return instruction.opcode in PURE or instruction.calls(*_PURE_CALLS)


def _last(holds: Callable[[int], bool], most: int, guesses: list[int]) -> int:
    """The greatest count that holds: by the guesses, then by its number of digits, then exactly."""
    low, high = 0, most
    while low < high:
        count = (low + high + 1) // 2
        if guesses := [guess for guess in guesses if low < guess <= high]:
            count = guesses[0]
        elif high > 4 * low + 4:
            count = 1 << (low.bit_length() + high.bit_length() - 1) // 2
        low, high = (count, high) if holds(count) else (low, count - 1)
    return low


def _path(turn: Turn) -> list[tuple[str, Any]]:
    return [(block, values.get(MARK)) for block, values in turn]


def _along(first: Any, second: Any, count: int) -> Any:
    if isinstance(first, tuple) and isinstance(second, tuple) and first[0] == second[0]:
        return first[0], _along(first[1], second[1], count)
    is_whole = isinstance(first, int) and isinstance(second, int)
    return first + count * (second - first) if is_whole else None


def _on_line(first: Any, second: Any, far: Any, count: int) -> bool:
    return far is not None and far == _along(first, second, count)


def _measures(routine: Routine, turn: Turn, degrees: Mapping[str, int]) -> Iterator[Any]:
    """Each linear value as unsigned and as signed, and the side of each comparison of such."""
    for name, values in turn[:-1]:
        for result, kind in routine.blocks[name].definitions.items():
            made, value = routine.defining.get(result), values[result]
            if degrees[result] == _LINEAR:
                yield value
                yield signed(value, bits_of(kind)) if isinstance(value, int) else 0
            if made and degrees[result] == _LINEAR and made.opcode in ("sdiv", "srem"):
                dividend = values.get(made.op.values[0])
                yield None if dividend is None else dividend >> bits_of(kind) - 1
            if made and _chooses(made) and _highest(made, degrees) == _LINEAR:
                a, b = (values.get(o.value, values.get(str(o))) for o in made.op.operands)
                if value is not None and isinstance(a, int):
                    bits = bits_of(made.op.operands[0].type)
                    yield from (_side(a, b), _side(signed(a, bits), signed(b, bits)))
                else:
                    yield from (None, None) if value is None else (value, _side(a, b))


def _side(a: Any, b: Any) -> int:
    return int(a > b) - int(a < b)


def _chooses(instruction: Instruction) -> bool:
    """By the order of two scalars."""
    is_choice = instruction.opcode == "icmp" or instruction.calls(*_EXTREMES)
    return is_choice and bool(bits_of(instruction.type))


@lru_cache(maxsize=256)
def _degrees(
    routine: Routine,
    header: str,
    edges: frozenset[tuple[str, str]],
    phis: tuple[tuple[str, int], ...],
    loads_repeat: bool,
) -> dict[str, int] | None:
    """How each value on the path depends on the iteration. None if too much depends on it.

    `phis` has the degrees that the header's seem to have.
    """
    blocks = {block for block, _ in edges}
    code = [i for i in routine.instructions(blocks) if not is_marker(i)]
    degrees = {value: _SAME for block in blocks for value in routine.blocks[block].definitions}
    degrees |= {phi.result: _OTHER for phi in routine.blocks[header].phis} | dict(phis)
    known = None
    while degrees != known:
        known = dict(degrees)
        for source, block in edges:
            for phi in routine.blocks[block].phis:
                degrees[phi.result] = max(degrees[phi.result], known.get(phi.incoming[source], 0))
        degrees |= {i.result: _degree(i, known, loads_repeat) for i in code if i.result}
    for instruction in code:
        opcode, used = instruction.opcode, _highest(instruction, degrees)
        if memory := instruction.access:
            is_safe = degrees.get(memory.address, _SAME) < _OTHER
        elif opcode in ("br", "switch"):
            is_safe = used == _SAME
        elif opcode in _DIVISIONS:
            is_safe = degrees[instruction.result or ""] < _OTHER
        else:
            is_safe = is_pure(instruction)
        if not is_safe:
            return None
    return degrees


def _is_mask(instruction: Instruction) -> bool:
    """Whether it takes the remainder by a power of two, or takes that away."""
    mask = integer_value(instruction.op.values[1]) if instruction.opcode == "and" else None
    return mask is not None and (mask + 1 if mask >= 0 else -mask).bit_count() == 1


def _highest(instruction: Instruction, degrees: Mapping[str, int]) -> int:
    return max((degrees.get(value, _SAME) for value in instruction.uses), default=_SAME)


def _degree(instruction: Instruction, degrees: Mapping[str, int], loads_repeat: bool) -> int:
    opcode, used = instruction.opcode, _highest(instruction, degrees)
    if opcode == "load":
        return _SAME if loads_repeat else _OTHER
    if used != _LINEAR:
        return used
    if not (instruction.type == "ptr" or bits_of(instruction.type)):
        return _OTHER
    if opcode in _SUMS or _chooses(instruction):
        return _SAME if opcode == "icmp" else _LINEAR
    # A quotient that is on a line at both ends leaves a linear remainder, which stays in its range.
    if opcode in ("mul", "select", "shl", "lshr", "ashr", *_DIVISIONS) or _is_mask(instruction):
        own = [degrees.get(value, _SAME) for value in instruction.op.values]
        fixed = {"mul": min(own), "select": own[0]}.get(opcode, own[1])
        return _LINEAR if fixed == _SAME else _OTHER
    return _OTHER
