"""Passing over many iterations of a loop at once, where they all must take the same path.

Say that each value which decides a branch or an address is linear in the iteration number, modulo
a power of two. If two iterations far apart show that no such value has wrapped and no comparison
has changed sides, then the same holds of every iteration between them. Those are as defined as the
two, and only what they store is not known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from polyloop.interpret.arithmetic import INTRINSICS, signed
from polyloop.languages.llvm.read.effects import is_marker
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.ops import PURE
from polyloop.languages.llvm.text.syntax import bits_of

Values = Mapping[str, Any]
Turn = list[tuple[str, Values]]
"""One iteration: each block with the values after it, and then the header with its next values."""

_SAME, _LINEAR, _OTHER = 0, 1, 2
_SUMS = frozenset({"add", "sub", "getelementptr", "trunc", "zext", "sext"})


def leap(
    routine: Routine, start: Values, turn: Callable[[Values], Turn | None], most: int
) -> tuple[int, Values]:
    """How many iterations can be left out, up to `most`, and the header's phis after them.

    `turn` runs one iteration from these values of the phis. It gives None unless that goes round.
    """
    first = turn(start)
    second = first and turn({name: first[-1][1][name] for name in start})
    if not (first and second and _path(first) == _path(second)):
        return 0, start
    following = first[-1][1]
    counters = [n for n in start if _on_line(start[n], following[n], second[-1][1][n], 2)]
    if (degrees := _degrees(routine, _path(first), counters)) is None:
        return 0, start

    def after(count: int) -> Values:
        linear = (name for name in start if degrees[name] < _OTHER)
        return dict.fromkeys(start) | {n: _along(start[n], following[n], count) for n in linear}

    def is_steady(count: int) -> bool:
        phis, kinds = after(count), routine.types
        if any(isinstance(v, int) and v >> bits_of(kinds[name]) for name, v in phis.items()):
            return False
        if not (far := turn(phis)) or _path(far) != _path(first):
            return False
        turns = [list(_measures(routine, own, degrees)) for own in (first, second, far)]
        return all(_on_line(a, b, c, count) for a, b, c in zip(*turns, strict=True))

    low, high, count = 0, most, most
    while low < high:
        low, high = (count, high) if is_steady(count) else (low, count - 1)
        count = (low + high + 1) // 2
    return (low, after(low)) if low else (0, start)


def _path(turn: Turn) -> list[str]:
    return [block for block, _ in turn]


def _along(first: Any, second: Any, count: int) -> Any:
    if isinstance(first, tuple) and isinstance(second, tuple) and first[0] == second[0]:
        return first[0], _along(first[1], second[1], count)
    is_whole = isinstance(first, int) and isinstance(second, int)
    return first + count * (second - first) if is_whole else None


def _on_line(first: Any, second: Any, far: Any, count: int) -> bool:
    return far is not None and far == _along(first, second, count)


def _measures(routine: Routine, turn: Turn, degrees: Mapping[str, int]) -> Iterator[Any]:
    """Each linear value as unsigned and as signed, and the side of each comparison."""
    for name, values in turn[:-1]:
        for result, kind in routine.blocks[name].definitions.items():
            made, value = routine.defining.get(result), values[result]
            if degrees[result] == _LINEAR:
                yield value
                yield signed(value, bits_of(kind)) if isinstance(value, int) else 0
            elif made and made.opcode == "icmp" and degrees[result] == _SAME:
                a, b = (values.get(o.value, values.get(str(o))) for o in made.op.operands)
                yield from (None, None) if value is None else (value, (a > b) - (a < b))


def _degrees(routine: Routine, path: list[str], counters: list[str]) -> dict[str, int] | None:
    """How each value on the path depends on the iteration. None if too much depends on it."""
    blocks, edges = dict.fromkeys(path), set(pairwise(path))
    code = [i for i in routine.instructions(blocks) if not is_marker(i)]
    degrees = {value: _SAME for block in blocks for value in routine.blocks[block].definitions}
    for phi in routine.blocks[path[0]].phis:
        degrees[phi.result] = _LINEAR if phi.result in counters else _OTHER
    known = None
    while degrees != known:
        known = dict(degrees)
        for source, block in edges:
            for phi in routine.blocks[block].phis:
                degrees[phi.result] = max(degrees[phi.result], known.get(phi.incoming[source], 0))
        degrees |= {i.result: _degree(i, known) for i in code if i.result}
    for instruction in code:
        opcode, used = instruction.opcode, _highest(instruction, degrees)
        if memory := instruction.access:
            is_safe = degrees.get(memory.address, _SAME) < _OTHER
        elif opcode in ("br", "switch") or "div" in opcode or "rem" in opcode:
            is_safe = used == _SAME or opcode[0] == "f"
        else:
            is_safe = opcode in PURE or instruction.calls(*(f"llvm.{n}." for n in INTRINSICS))
        if not is_safe:
            return None
    return degrees


def _highest(instruction: Instruction, degrees: Mapping[str, int]) -> int:
    return max((degrees.get(value, _SAME) for value in instruction.uses), default=_SAME)


def _degree(instruction: Instruction, degrees: Mapping[str, int]) -> int:
    opcode, used = instruction.opcode, _highest(instruction, degrees)
    if opcode == "load":
        return _OTHER
    if opcode in _SUMS or used != _LINEAR:
        return used
    if opcode == "icmp":
        return _SAME
    if opcode in ("mul", "shl", "select"):
        own = [degrees.get(value, _SAME) for value in instruction.op.values]
        fixed = {"mul": min(own), "shl": own[1], "select": own[0]}[opcode]
        return _LINEAR if fixed == _SAME else _OTHER
    return _OTHER
