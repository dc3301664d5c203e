"""The calls whose meaning a proof knows: intrinsics, allocation, and the math library."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from polyloop.languages.llvm.text import ops, syntax
from polyloop.languages.llvm.text.code import Instruction
from polyloop.proof.code import Value
from polyloop.proof.read import calls, metadata
from polyloop.proof.read.builder import Builder


class Library(Builder):
    def _known(
        self, instruction: Instruction, op: ops.Call, arguments: list[Value]
    ) -> Value | None:
        callee, kind = instruction.callee or "", instruction.type
        name = calls.intrinsic(callee)
        flags = frozenset(metadata.stated(op.leading)) - {"noundef"}
        aligns = [int(a.attributes.get("align", "align 1").split()[1]) for a in op.operands]
        match name or callee:
            case "lifetime.start" | "lifetime.end":
                return self._add(
                    "renew" if name.endswith("start") else "release", kind, arguments[-1:]
                )
            case "assume":
                return self._add("require", kind, arguments)
            case _ if name.endswith(".with.overflow") and not syntax.lanes(arguments[0].type)[0]:
                return self._checked(name, kind, arguments)
            case "expect":
                return arguments[0]
            case "malloc" | "calloc" | "aligned_alloc" if kind == "ptr":
                return self._alone("allocate", kind, arguments, callee, frozenset())
            case "free" if len(arguments) == 1:
                return self._alone("release", kind, arguments, callee, frozenset())
            case "memset" | "memcpy" if name and arguments[3].detail == 0:
                tags = [
                    replace(self._tags(instruction, align), types=(), member="")
                    for align in aligns[:2]
                ]
                return self._alone(
                    "fill" if name == "memset" else "copy", kind, arguments[:3], tags, frozenset()
                )
            case "masked.load" | "masked.gather" if len(arguments) == 3:
                loaded = self._add("load", kind, arguments[:2], self._tags(instruction, aligns[0]))
                return self._add("select", kind, [arguments[1], loaded, arguments[2]])
            case "masked.store" | "masked.scatter" if len(arguments) == 3:
                return self._add("store", kind, arguments, self._tags(instruction, aligns[1]))
        attributes = self.module.attributes(instruction)
        is_pure = attributes.get("memory") == "memory(none)" or "readnone" in attributes
        is_pure |= name in calls.LANEWISE or name.startswith("vector.reduce.")
        if self.source.sees_rounding and any(
            syntax.lanes(own.type)[1] in ("float", "double") for own in arguments
        ):
            return None
        if found := calls.mathematical(callee):
            # Code that looks at `errno` sees the calls in their order.
            errors = frozenset() if is_pure else found[1]
            if not (errors and self._reads_errno):
                return self._add("pure", kind, arguments, found[0], flags | errors)
        elif is_pure and name and kind != "void":
            return self._add("pure", kind, arguments, name, flags)
        return None

    def _checked(self, name: str, kind: str, sides: list[Value]) -> Value:
        """An operation with whether it overflows, which it does in no type of twice the width."""
        opcode, narrow = name[1:4], sides[0].type
        wide, widening = f"i{2 * syntax.bits_of(narrow)}", "sext" if name[0] == "s" else "zext"
        result = self._add(opcode, narrow, sides)
        exact = self._add(opcode, wide, [self._add(widening, wide, [side]) for side in sides])
        overflows = self._add("icmp", "i1", [exact, self._add(widening, wide, [result])], "ne")
        pair = self._add("insertvalue", kind, [Value("undefined", kind), result], (0,))
        return self._add("insertvalue", kind, [pair, overflows], (1,))

    @property
    def _reads_errno(self) -> bool:
        return not self.module.symbols.isdisjoint({"__errno_location", "__error", "errno"})

    def _restore(self, saved: str) -> None:
        """The end of the arrays that were made since the stack was saved."""
        call = self._stack[-1]
        if load := call.routine.defining[saved].access if saved in call.routine.defining else None:
            stores = (own.access for own in call.routine.instructions() if own.opcode == "store")
            saved = next(
                (own.value or "" for own in stores if own and own.address == load.address), ""
            )
        self._release(call.locals[call.saves.get(saved, 0) :], only_arrays=True)

    def _release(self, made: Sequence[tuple[str, Value]], only_arrays: bool = False) -> None:
        call = self._stack[-1]
        for block, value in made:
            is_array = len(value.operands) > 1 or block != call.routine.graph.entry
            if call.routine.graph.dominates(block, call.block) and (is_array or not only_arrays):
                self._add("release", "void", [value])

    def _assembly(self, instruction: Instruction, op: ops.Call) -> Value:
        """Empty assembly that ties its one result to its one operand changes nothing."""
        if re.search(r'asm "", "=\w,0(,~\{(dirflag|fpsr|flags)\})*"', instruction.text):
            return self._value(op.operands[0])
        text = metadata.without(r"(?s:#\d+|\bto label .*)", instruction.text)
        return self._unread("event", instruction.type, text)
