"""Giving a DO loop back the count of trips that flang made, and the reader took away.

    i = a; while (i < a + n * s) { ...; i += s }   ->   t = n; while (t > 0) { ...; i += s; t-- }

Both mean the same, but LLVM unrolls and vectorizes them differently. A loop that is not rewritten
must keep its speed.
"""

from __future__ import annotations

from dataclasses import replace

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.text.code import Code, Namer, Phi, Routine
from polyloop.languages.llvm.text.ops import Compare, Compute, Op, integer_value


def with_trip_counts(routine: Routine) -> Routine:
    for header in [loop.header for loop in routine.graph.loops if loop.is_simplified]:
        routine = _counted(routine, routine.graph.loop(header)) or routine
    return routine


def _counted(routine: Routine, loop: NaturalLoop) -> Routine | None:
    block, [before], [latch] = routine.blocks[loop.header], loop.entering, loop.latches
    test = routine.defining.get(next(iter(block.terminator.uses), ""))
    if not (test and test in block.instructions and (count := _trips(routine, loop, test.op))):
        return None
    namer = Namer(routine)
    trips, tested, stepped = namer.fresh(), Code(namer, test), Code(namer, test)
    tested.add(f"icmp sgt i64 {trips}, 0", test.result)
    phi = Phi(trips, "i64", {before: count, latch: stepped.add(f"sub i64 {trips}, 1")})
    routine = routine.rewritten(lambda i: tested.instructions if i is test else [i], [loop.header])
    last = routine.blocks[latch]
    routine = routine.changed({latch: last.ending(*stepped.instructions, last.terminator)})
    block = routine.blocks[loop.header]
    return routine.changed({loop.header: replace(block, phis=(*block.phis, phi))})


def _trips(routine: Routine, loop: NaturalLoop, test: Op) -> str | None:
    """The `n` of such a test."""

    def narrow(value: str) -> str:
        op = routine.op(value)
        return op.values[0] if isinstance(op, Compute) and op.opcode == "sext" else value

    def other(value: str | None, opcode: str, known: str) -> str | None:
        """The first operand of arithmetic that cannot overflow, whose second is `known`.

        It must be in the loop, since new code hands on only those values that later code used.
        """
        match routine.op(value) if value and routine.homes.get(value, "") in loop else None:
            case Compute(name, [first, second], flags=flags) if name == opcode and "nsw" in flags:
                return first if known in (second, narrow(second)) else None
        return None

    if not (isinstance(test, Compare) and test.operands[0].type == "i64"):
        return None
    counter = routine.phis.get(narrow(test.values[0]))
    if counter is None or routine.homes[counter.result] != loop.header:
        return None
    stepped = counter.incoming[loop.latches[0]]
    step = "".join(routine.op(stepped).values[-1:])
    if not (stride := integer_value(step)) or other(stepped, "add", step) != counter.result:
        return None
    count = other(test.values[1], "add", counter.incoming[loop.entering[0]])
    count = count if stride == 1 else other(count, "mul", step)
    is_fixed = count is not None and routine.homes.get(count, "") not in loop
    return count if is_fixed and test.predicate == ("slt" if stride > 0 else "sgt") else None
