"""Loops that OpenMP's `collapse` has made into one, as a nest again.

    for p from a to b: S(p / n, p % n)   ->   for each box from a to b: for i: for j: S(i, j)

A thread's share may start and end inside a row. So a loop around the nest cuts it into boxes.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import cache

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.graph.ssa import without_dead_code, without_values
from polyloop.languages.llvm.text.binding import named
from polyloop.languages.llvm.text.code import (
    BasicBlock,
    Code,
    Namer,
    Phi,
    Routine,
    branch,
    inserted,
    jump,
)
from polyloop.languages.llvm.text.ops import Compare, Compute

BOX = "%omp_box"
"""How the names of the new blocks and counters start."""

_HEADERS = ("%omp.inner.for.cond", "%omp_collapsed.header")
_DIVISIONS = ("sdiv", "udiv")
_ARITHMETIC = ("add", "sub", "mul", "sext", "zext", "trunc", "urem", *_DIVISIONS)


def with_boxes(routine: Routine) -> Routine:
    """For code just as a front end wrote it. The user's own divisions are then never taken for its,
    since each variable is `start + count * step`, even with a step of 1.
    """
    for header in [loop.header for loop in routine.graph.loops if loop.header.startswith(_HEADERS)]:
        loop = routine.graph.loop(header)
        if loop.is_simplified and len(loop.exit_edges) == 1:
            routine = _Boxing(routine, loop).result() or routine
    return routine


class _Boxing:
    def __init__(self, routine: Routine, loop: NaturalLoop) -> None:
        self._routine, self._loop = routine, loop
        self._key = cache(self._formula)
        self._code = Code(Namer(routine), replace(jump(""), line=routine.blocks[loop.header].line))
        self._values: dict[Hashable, list[str]] = {}
        for made in routine.instructions(b for b in routine.graph.order if b in loop):
            if made.result and made.opcode in _ARITHMETIC:
                self._values.setdefault(self._key(made.result), []).append(made.result)

    def _formula(self, value: str) -> Hashable:
        """Equal for values that the loop computes in the same way. Front ends repeat themselves."""
        made = self._routine.defining.get(value)
        if not made or made.opcode not in _ARITHMETIC or self._is_outside(value):
            return value
        return made.opcode, made.type, *map(self._key, made.op.values)

    def _is_outside(self, value: str) -> bool:
        return self._routine.homes.get(value, "") not in self._loop

    def _is_fixed(self, value: str) -> bool:
        op = self._routine.op(value)
        is_formula = isinstance(op, Compute) and op.opcode in _ARITHMETIC
        return self._is_outside(value) or (is_formula and all(map(self._is_fixed, op.values)))

    def _early(self, value: str) -> str:
        """The same value, computed where a box starts."""
        if self._is_outside(value) or value in self._routine.phis:
            return value
        made = self._routine.defining[value]
        return self._code.add(made.renamed({use: self._early(use) for use in made.uses}).text)

    def _quotient(self, dividend: Hashable) -> tuple[Hashable, str] | None:
        """The first of that value by a fixed one, with the divisor."""
        for key, (value, *_) in self._values.items():
            if isinstance(key, tuple) and key[0] in _DIVISIONS and key[2] == dividend:
                divisor = self._routine.op(value).values[1]
                return (key, divisor) if self._is_fixed(divisor) else None
        return None

    def _digits(self, position: str, kind: str) -> tuple[list[Hashable], list[str]]:
        """The counts of the loops, outermost first, and how far each moves the position."""
        rest, digits, strides = self._key(position), list[Hashable](), ["1"]
        if self._loop.header.startswith(_HEADERS[1]):
            while (found := self._quotient(rest)) and (
                (digit := ("urem", kind, rest, self._key(found[1]))) in self._values
            ):
                rest, digits = found[0], [digit, *digits]
                strides.insert(
                    0, self._code.add(f"mul {kind} {strides[0]}, {self._early(found[1])}")
                )
            return [rest, *digits], strides
        while found := self._quotient(rest):
            left = "sub", kind, rest, ("mul", kind, found[0], self._key(found[1]))
            if left not in self._values:
                break
            rest, digits = left, [*digits, found[0]]
            strides.insert(-1, self._early(found[1]))
        return [*digits, rest], strides

    def result(self) -> Routine | None:
        routine, loop, add = self._routine, self._loop, self._code.add
        [(tester, _)], [latch] = loop.exit_edges, loop.latches
        header, last = routine.blocks[loop.header], routine.blocks[tester].terminator
        test = routine.op(next(iter(last.uses), ""))
        is_first = tester == loop.header or header.terminator.targets == [tester]
        if not (is_first and isinstance(test, Compare) and last.targets[0] in loop):
            return None
        (counter, limit), body = test.values, last.targets[0]
        phi = next((phi for phi in header.phis if phi.result == counter), None)
        if (
            not phi
            or test.predicate not in ("slt", "sle", "ult", "ule")
            or routine.blocks[body].phis
        ):
            return None
        kind, step = phi.type, phi.incoming[latch]
        if self._key(step) != ("add", kind, counter, "1"):
            return None
        starts = (
            v for k, (v, *_) in self._values.items() if isinstance(k, tuple) and k[0] == "add"
        )
        shifted = (v for v in starts if v != step and routine.op(v).values[0] == counter)
        position = next((v for v in shifted if self._is_outside(routine.op(v).values[1])), counter)
        position = position if loop.header.startswith(_HEADERS[1]) else counter
        digits, strides = self._digits(position, kind)
        if not digits[1:]:
            return None
        left = add(f"sub {kind} {limit}, {counter}")
        left = add(f"add {kind} {left}, 1") if test.predicate.endswith("e") else left
        sides = self._box(self._early(position), left, strides, kind)
        lines = sorted(routine.defining[self._values[digit][0]].line for digit in digits)
        new, values = self._nest(phi, sides, lines, tester, body, test.predicate[0])
        same = {
            v: own for digit, own in zip(digits, values, strict=True) for v in self._values[digit]
        }
        new = without_dead_code(without_values(new, same))
        heads = {name for name in new.blocks if name not in routine.blocks} | {loop.header, tester}
        before = {counter, *(v for b in (loop.header, tester) for v in _results(routine.blocks[b]))}
        is_used = any(
            v in before and block in loop and block not in heads for v, block in new.uses()
        )
        return None if is_used else new

    def _box(
        self, position: str, left: str, strides: list[str], kind: str
    ) -> list[tuple[str, str]]:
        """Along each loop, the first count and the length of the largest box at the position."""
        add, sides = self._code.add, []

        def least(first: str, second: str) -> str:
            is_less = add(f"icmp ult {kind} {first}, {second}")
            return add(f"select i1 {is_less}, {kind} {first}, {kind} {second}")

        def parameter(value: str, name: str) -> str:
            """The reader repeats any other formula in each subscript."""
            return add(f"freeze {kind} {value}", self._code.namer.fresh(named(name)))

        for outer, stride in zip(["", *strides], strides, strict=False):
            first, most = (add(f"udiv {kind} {value}, {stride}") for value in (position, left))
            if outer:
                trips = add(f"udiv {kind} {outer}, {stride}")
                first = add(f"urem {kind} {first}, {trips}")
                most = least(most, add(f"sub {kind} {trips}, {first}"))
            is_inside = add(f"icmp ne {kind} {add(f'urem {kind} {position}, {stride}')}, 0")
            is_thin = add(f"or i1 {is_inside}, {add(f'icmp eq {kind} {most}, 0')}")
            length = add(f"select i1 {is_thin}, {kind} 1, {kind} {most}")
            sides.append((parameter(first, "first"), parameter(length, "count")))
        return sides

    def _nest(
        self,
        counter: Phi,
        sides: list[tuple[str, str]],
        lines: list[int],
        tester: str,
        body: str,
        sign: str,
    ) -> tuple[Routine, list[str]]:
        """The routine with a loop for each side around the body, and the count that each gives."""
        routine, loop, code, kind = self._routine, self._loop, self._code, counter.type
        fresh, [latch], header = code.namer.fresh, loop.latches, routine.blocks[loop.header]
        start, end = fresh(f"{BOX}.start"), fresh(f"{BOX}.end")
        heads, tops, steps = (
            [fresh(f"{BOX}.{part}") for _ in sides] for part in ("head", "top", "step")
        )
        carried = [phi for phi in header.phis if phi is not counter]
        copies = [{phi.result: fresh(phi.result) for phi in carried} for _ in sides]
        volume = "1"
        for _, length in sides:
            volume = code.add(f"mul {kind} {volume}, {length}")
        new = {start: BasicBlock((), (*code.taken(), jump(heads[0])), header.line)}
        values, flag = [], "nsw" if sign == "s" else "nuw"
        for at, ((first, length), line) in enumerate(zip(sides, lines, strict=True)):
            is_last, before = at == len(sides) - 1, tops[at - 1] if at else start
            turn, own = fresh(f"{BOX}.iv"), Code(code.namer, replace(jump(""), line=line))
            following = own.add(f"add {flag} {kind} {turn}, 1")
            new[steps[at]] = BasicBlock((), (*own.taken(), jump(heads[at])), line)
            phis = [Phi(turn, kind, {before: "0", steps[at]: following})]
            for phi in carried:
                entering = copies[at - 1][phi.result] if at else phi.result
                again = phi.incoming[latch] if is_last else copies[at + 1][phi.result]
                again = copies[at].get(again, again)
                phis.append(
                    Phi(copies[at][phi.result], phi.type, {before: entering, steps[at]: again})
                )
            goes_on = own.add(f"icmp {sign}lt {kind} {turn}, {length}")
            leave = branch(goes_on, tops[at], steps[at - 1] if at else end)
            new[heads[at]] = BasicBlock(tuple(phis), (*own.taken(), leave), line)
            values.append(own.add(f"add {flag} {kind} {first}, {turn}"))
            new[tops[at]] = BasicBlock(
                (), (*own.taken(), jump(body if is_last else heads[at + 1])), line
            )
        moved = code.add(f"add {kind} {counter.result}, {volume}")
        new[end] = BasicBlock((), (*code.taken(), routine.blocks[latch].terminator), header.line)
        inside = (name for name in loop.blocks if name not in (loop.header, tester))
        blocks = {**routine.blocks, **{b: routine.blocks[b].renamed(copies[-1]) for b in inside}}
        blocks[latch] = blocks[latch].ending(jump(steps[-1]))
        blocks[tester] = blocks[tester].ending(blocks[tester].terminator.renamed({body: start}))
        [entry], ends = loop.entering, {**copies[0], counter.result: moved}
        around = (
            replace(p, incoming={entry: p.incoming[entry], end: ends[p.result]})
            for p in header.phis
        )
        blocks[loop.header] = replace(blocks[loop.header], phis=tuple(around))
        return routine.with_blocks(inserted(blocks, body, new)), values


def _results(block: BasicBlock) -> list[str]:
    return [made.result for made in block.instructions if made.result]
