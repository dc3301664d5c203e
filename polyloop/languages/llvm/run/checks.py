"""What UBSan does for C: make a function report when it is undefined by LLVM's rules.

Each scalar gets a shadow, an `i1` that is true where the scalar is poison. A broken flag such as
`nsw` sets it, operations pass it on, and a branch, an access, a call or a return reports it. A
broken promise, such as `!range`, `nonnull` or `llvm.assume`, is reported at once.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.attributes import Attributes, argument
from polyloop.languages.llvm.text.binding import IRProgram
from polyloop.languages.llvm.text.code import BasicBlock, Code, Instruction, Namer, Phi, Routine
from polyloop.languages.llvm.text.ops import BINARY, CASTS, Address, Allocation, Operand
from polyloop.languages.llvm.text.syntax import bits_of

DECLARATION = "declare void @polyloop_undefined(i32, ptr)"
REALS = ("half", "bfloat", "float", "double", "x86_fp80", "fp128")
_COMPUTED = BINARY | CASTS | {"icmp", "fcmp", "fneg", "select", "getelementptr"}
# The compiler must not rely on what is being checked, nor round each version in its own way.
_FLAGS = re.compile(
    r"(?<![-\w.$%@\"])(?:nsw|nuw|exact|disjoint|nneg|samesign|nnan|ninf|nsz|arcp|contract|afn"
    r"|reassoc|fast|nonnull|range\([^)]*\)|nofpclass\([^)]*\))\s"
)
_MLIR_RULE = "an index is out of bounds, or another rule of MLIR is broken"
_PROMISES = ("!range", "!nonnull", "!align", "!dereferenceable")


def _is_scalar(kind: str) -> bool:
    return bool(bits_of(kind)) or kind == "ptr" or kind in REALS


class Checker:
    """`messages` numbers the texts of the reports, throughout the module."""

    def __init__(self, program: IRProgram, routine: Routine, messages: dict[str, int]):
        self.program, self.module = program, program.module
        self.routine, self.messages = routine, messages
        self.code = Code(Namer(routine), stem="%verify")
        self.line = routine.span.start + 1
        self.shadows = {
            phi.result: self.code.namer.fresh("%verify.poison")
            for block in routine.graph.order
            for phi in routine.blocks[block].phis
            if _is_scalar(phi.type)
        }

    def checked(self) -> Routine:
        routine, blocks = self.routine, dict(self.routine.blocks)
        for parameter in routine.parameters:
            self._promised(Operand(parameter.type, parameter.name), parameter.attributes)
        for name in routine.graph.order:
            for instruction in blocks[name].instructions:
                self._instruction(instruction)
            blocks[name] = replace(blocks[name], instructions=self.code.taken())
        for name in routine.graph.order:
            blocks[name] = self._with_shadow_phis(blocks[name])
        end = routine.signature.listed.stop
        # The attribute goes where the grammar wants it: after these two, and before all else.
        rest = re.sub(
            r"^\)(\s*\w*unnamed_addr)?(\s*addrspace\(\d+\))?",
            r"\g<0> sanitize_address ",
            routine.header[end:],
        )
        return replace(routine, header=_FLAGS.sub("", routine.header[:end]) + rest, blocks=blocks)

    def _with_shadow_phis(self, block: BasicBlock) -> BasicBlock:
        shadows = [
            Phi(shadow, "i1", {b: self._shadow(v) or "false" for b, v in phi.incoming.items()})
            for phi in block.phis
            if (shadow := self.shadows.get(phi.result))
        ]
        return replace(block, phis=(*(replace(phi, flags=()) for phi in block.phis), *shadows))

    def _shadow(self, value: str) -> str | None:
        return "true" if value == "poison" else self.shadows.get(value)

    def _any(self, *conditions: str | None) -> str | None:
        result = None
        for condition in dict.fromkeys(filter(None, conditions)):
            result = self.code.add(f"or i1 {result}, {condition}") if result else condition
        return result

    def _report(self, condition: str | None, what: str) -> None:
        if condition:
            where = f"{self.program.path}:{self.program.origin(self.line).line}"
            message = f"{where}: runtime error: {what}"
            number = self.messages.setdefault(message, len(self.messages))
            flag = self.code.add(f"zext i1 {condition} to i32")
            passed = f"i32 {flag}, ptr @polyloop_message_{number}"
            self.code.add(f"call void @polyloop_undefined({passed})")

    def _instruction(self, instruction: Instruction) -> None:
        self.line = instruction.line or self.line
        self._before(instruction)
        kept = tuple(a for a in instruction.attachments if not a.startswith(_PROMISES))
        text = instruction.text
        text = text if instruction.opcode == "debug" else _FLAGS.sub("", text)
        self.code.instructions.append(replace(instruction, text=text, attachments=kept))
        result = Operand(instruction.type, instruction.result or "")
        # Nothing may follow a terminator or a `musttail` call.
        if not _is_scalar(result.type) or instruction.targets or instruction.is_musttail:
            return
        if instruction.opcode == "load":
            self._promised(result, self._as_attributes(instruction))
        elif instruction.call:
            self._promised(result, instruction.call.leading)
        is_computed = instruction.opcode in _COMPUTED or instruction.calls("llvm.")
        if is_computed and (shadow := self._poison(instruction, result)):
            self.shadows[result.value] = shadow

    def _before(self, instruction: Instruction) -> None:
        """Check the operands that must be defined."""
        opcode, code = instruction.opcode, self.code
        used = [value for value in instruction.uses if value in self.shadows]
        if opcode == "unreachable":
            self._report("true", "`unreachable` is reached")
        elif opcode in ("sdiv", "srem", "udiv", "urem") and (bits := bits_of(instruction.type)):
            left, right = instruction.op.operands
            self._report(self._shadow(right.value), "division by poison")
            self._report(code.add(f"icmp eq {right}, 0"), "division by zero")
            if opcode[0] == "s":
                least = code.add(f"icmp eq {left}, {-(1 << bits - 1)}")
                minus_one = code.add(f"icmp eq {right}, -1")
                self._report(code.add(f"and i1 {least}, {minus_one}"), "a quotient overflows")
        elif memory := instruction.access:
            self._report(self._shadow(memory.address), "an access through a poison address")
            # Poison in a stack slot is harmless until it is used, which is not tracked.
            if memory.value and not (self._object(memory.address) or "@").startswith("%"):
                self._report(self.shadows.get(memory.value), "poison is stored")
            if memory.operands[0].type == "ptr":
                self._inside(memory.address, memory.type)
                if (memory.align or 1) > 1:
                    self._aligned(memory.address, memory.align or 1, "an access is misaligned")
        elif opcode in ("br", "switch", "ret", "call", "invoke"):
            if not (instruction.calls("llvm.") and instruction.result):
                poison = self._any(*map(self._shadow, used))
                self._report(poison, f"`{opcode}` on poison, from a broken flag such as `nsw`")
            if instruction.call and instruction.calls("llvm.assume"):
                broken = code.add(f"xor {instruction.op.operands[0]}, true")
                is_mlir = self.module.debug.unit.get("producer") == "MLIR"
                self._report(broken, _MLIR_RULE if is_mlir else "`llvm.assume` does not hold")
                for name, given in instruction.call.bundles:
                    amount = "".join(operand.value for operand in given[1:])
                    if (
                        0 < len(given) <= 2
                        and given[0].value[0] in "%@"
                        and (amount or "0").isdigit()
                    ):
                        self._promised(given[0], {name: f"{name}({amount})"})
            elif instruction.callee and not instruction.calls("llvm.dbg", "llvm.experimental"):
                for passed in (a for a in instruction.op.operands if a.value[0] == "%"):
                    self._promised(passed, passed.attributes)
            elif opcode == "ret" and not any(earlier.is_musttail for earlier in code.instructions):
                for result in instruction.op.operands:
                    self._promised(result, self.routine.signature.leading)

    def _as_attributes(self, load: Instruction) -> Attributes:
        """`!range !0` in the form `range(i32 0, i32 5)`, which has the same meaning."""
        items = {
            kind[1:]: self.module.items(node) for kind in _PROMISES if (node := load.node(kind))
        }
        return {name: f"{name}({', '.join(own)})" for name, own in items.items()}

    def _promised(self, operand: Operand, attributes: Attributes) -> None:
        def numbers(name: str) -> list[str]:
            return [part.split()[-1] for part in syntax.fields(argument(attributes, name))]

        code = self.code
        if (bounds := numbers("range")) and bits_of(operand.type):
            inside = []
            for low, high in zip(bounds[::2], bounds[1::2], strict=True):
                offset = code.add(f"sub {operand}, {low}")
                length = code.add(f"sub {operand.type} {high}, {low}")
                inside.append(code.add(f"icmp ult {operand.type} {offset}, {length}"))
            outside = code.add(f"xor i1 {self._any(*inside)}, true")
            self._report(outside, f"a value is outside its range ({', '.join(bounds)})")
        if (classes := argument(attributes, "nofpclass")) and operand.type in REALS:
            unusual = self._any(*self._unusual(operand, classes))
            self._report(unusual, f"nofpclass({classes}) does not hold")
        if operand.type != "ptr":
            return
        if "nonnull" in attributes:
            self._report(code.add(f"icmp eq {operand}, null"), "a `nonnull` pointer is null")
        for alignment in numbers("align"):
            self._aligned(operand.value, int(alignment), f"a pointer breaks `align {alignment}`")
        for size in filter(None, map(int, numbers("dereferenceable"))):
            # The fault makes the buffer grow to what was promised.
            last = code.add(f"getelementptr i8, {operand}, i64 {size - 1}")
            code.add(f"load volatile i8, ptr {last}")

    def _aligned(self, pointer: str, alignment: int, what: str) -> None:
        if pointer[0] == "%":
            address = self.code.add(f"ptrtoint ptr {pointer} to i64")
            low = self.code.add(f"and i64 {address}, {alignment - 1}")
            self._report(self.code.add(f"icmp ne i64 {low}, 0"), what)

    def _object(self, pointer: str) -> str | None:
        """The one global or stack slot from which the pointer derives, if there is one."""
        routine = self.routine

        def base(value: str) -> list[str]:
            return made.values[:1] if isinstance(made := routine.op(value), Address) else []

        roots = [v for v in routine.sources([pointer], base) if not (v in routine.phis or base(v))]
        root = roots[0] if len(roots) == 1 else ""
        is_slot = isinstance(routine.op(root), Allocation)
        is_fixed = is_slot and routine.homes[root] == routine.graph.entry
        return root if is_fixed or root in self.module.globals else None

    def _inside(self, pointer: str, accessed: str) -> None:
        """ASan sees only what lands just outside a variable. This sees any distance."""
        if (root := self._object(pointer)) in (None, pointer):
            return
        assert root is not None
        if isinstance(slot := self.routine.op(root), Allocation):
            kind, count = slot.type, slot.count
        else:
            kind, count = self.module.globals[root].type, None
        is_unsized = re.search(r"\[\s*0\s*x|vscale", kind + accessed)
        if is_unsized or self.module.types.get(kind) == "opaque":
            return
        code = self.code
        end = code.add(f"getelementptr {kind}, ptr {root}, {count or 'i64 1'}")
        outside = (f"icmp ult ptr {pointer}, {root}", f"icmp uge ptr {pointer}, {end}")
        self._report(self._any(*map(code.add, outside)), f"an access is outside {root}")

    def _unusual(self, operand: Operand, classes: str) -> Iterator[str]:
        if "nan" in classes:
            yield self.code.add(f"fcmp uno {operand}, {operand.value}")
        if "inf" in classes:
            zero = self.code.add(f"fsub {operand}, {operand.value}")
            unordered = self.code.add(f"fcmp uno {operand.type} {zero}, {zero}")
            ordered = self.code.add(f"fcmp ord {operand}, {operand.value}")
            yield self.code.add(f"and i1 {unordered}, {ordered}")

    def _poison(self, instruction: Instruction, result: Operand) -> str | None:
        code = self.code
        flags, operands = instruction.op.flags, instruction.op.operands
        operands = () if any(operand.type == "metadata" for operand in operands) else operands
        shadows = [self._shadow(operand.value) for operand in operands]
        if instruction.opcode == "select":
            if any(shadows[1:]):
                sides = ", ".join(f"i1 {shadow or 'false'}" for shadow in shadows[1:])
                shadows[1:] = [code.add(f"select {operands[0]}, {sides}")]
            operands = ()
        classes = "nan" * bool(flags & {"nnan", "fast"}) + "inf" * bool(flags & {"ninf", "fast"})
        for real in (operand for operand in (*operands, result) if operand.type in REALS):
            shadows += self._unusual(real, classes)
        if operands and instruction.opcode != "getelementptr" and _is_scalar(operands[0].type):
            shadows += self._broken(instruction, result)
        return self._any(*shadows)

    def _broken(self, instruction: Instruction, result: Operand) -> Iterator[str]:
        """The conditions under which an operation on integers gives poison."""
        value, opcode = self.code.add, instruction.opcode
        flags, operands = instruction.op.flags, instruction.op.operands
        left, right, bits = operands[0], operands[-1], bits_of(operands[0].type)
        if opcode in ("shl", "lshr", "ashr"):
            yield value(f"icmp uge {right}, {bits}")
        for flag, extend, shift in (("nsw", "sext", "ashr"), ("nuw", "zext", "lshr")):
            if flag not in flags:
                continue
            if opcode == "trunc":
                yield value(f"icmp ne {left}, {value(f'{extend} {result} to {left.type}')}")
            elif opcode == "shl":
                yield value(f"icmp ne {left}, {value(f'{shift} {result}, {right.value}')}")
            else:
                wide = f"i{2 * bits}"
                a, b, c = (value(f"{extend} {part} to {wide}") for part in (left, right, result))
                yield value(f"icmp ne {wide} {c}, {value(f'{opcode} {wide} {a}, {b}')}")
        if "exact" in flags:
            back = value(f"{'mul' if 'div' in opcode else 'shl'} {result}, {right.value}")
            yield value(f"icmp ne {left}, {back}")
        if "disjoint" in flags:
            yield value(f"icmp ne {left.type} {value(f'and {left}, {right.value}')}, 0")
        if "nneg" in flags:
            yield value(f"icmp slt {left}, 0")
        if "samesign" in flags and bits:
            yield value(f"icmp slt {left.type} {value(f'xor {left}, {right.value}')}, 0")
        if opcode in ("fptosi", "fptoui"):
            # In range, converting back differs by less than 1, which truncates to 0.
            error = value(f"fsub {left}, {value(f'{opcode[4:]}tofp {result} to {left.type}')}")
            one = value(f"uitofp i8 1 to {left.type}")
            square = value(f"fmul {left.type} {error}, {error}")
            yield value(f"fcmp uge {left.type} {square}, {one}")
        if instruction.calls("llvm.abs.", "llvm.ctlz.", "llvm.cttz.") and right.value == "true":
            excluded = -(1 << bits - 1) if instruction.calls("llvm.abs.") else 0
            yield value(f"icmp eq {left}, {excluded}")
