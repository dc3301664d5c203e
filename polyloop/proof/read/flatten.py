"""Turning a function of LLVM IR, with the functions that it calls, into one `Function`.

Phis and results become variables in memory, so that blocks can be split freely. `promote` makes
values of them again.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from polyloop.languages.llvm.text import ops, syntax
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.header import header
from polyloop.languages.llvm.text.layout import size_of
from polyloop.proof.code import Promise, Scope, Tags, Value, constant
from polyloop.proof.failure import NoProof
from polyloop.proof.read import calls, metadata
from polyloop.proof.read.builder import Call
from polyloop.proof.read.library import Library
from polyloop.proof.read.source import Source

_TRUE_WITHOUT_EVENTS = re.compile(
    r"no(unwind|free|sync|recurse|callback|undef)|willreturn|\w+cc|\w+ext"
)
_ROUNDED = (
    "fadd",
    "fsub",
    "fmul",
    "fdiv",
    "frem",
    "fcmp",
    "fpext",
    "fptrunc",
    "fptosi",
    "fptoui",
    "sitofp",
    "uitofp",
)
_OF_A_VALUE = re.compile(r"nonnull|dereferenceable|align|range|nofpclass")


class Flattener(Library):
    """`inlines` tells which of the module's functions to copy, and not call.

    `claims` are the promises that are made of a whole function, such as that it writes nothing.
    `latches` has the promises of each loop, by a block that goes back to its header.
    """

    def __init__(self, source: Source, symbol: str, inlines: Callable[[Routine], bool]) -> None:
        routine = source.module.defined[symbol]
        super().__init__(source, routine)
        self._inlines = inlines
        self.claims: set[str] = set()
        self.latches: list[tuple[str, Promise]] = []
        self._copy(routine, self.function.arguments, None)

    def _copy(
        self, routine: Routine, arguments: Sequence[Value], after: tuple[str, Value | None] | None
    ) -> None:
        if routine.obstacle:
            raise NoProof("unsupported", f"{routine.name} {routine.obstacle}", self._line)
        scope = Scope(self._stack[-1].scope if self._stack else None)
        self._stack.append(call := Call(routine, scope, {}, after))
        self._enter(routine, arguments)
        call.slots = {
            name: self._slot(phi.type, syntax.bare(name)) for name, phi in routine.phis.items()
        }
        call.labels = {name: self._block() for name in routine.graph.order}
        self._end(call.labels[routine.graph.entry])
        for name in routine.graph.order:
            self._label, call.block, block = call.labels[name], name, routine.blocks[name]
            for phi in block.phis:
                call.values[phi.result] = self._add(
                    "load", phi.type, [call.slots[phi.result]], Tags()
                )
                self._flagged(call.values[phi.result], frozenset(phi.flags))
            for instruction in block.instructions:
                self._line = self.source.line(instruction) or self._line
                if instruction is block.terminator:
                    self._terminator(name, instruction)
                else:
                    self._define(instruction)
        self._check_pragmas(routine)
        self._stack.pop()

    def _enter(self, routine: Routine, arguments: Sequence[Value]) -> None:
        call = self._stack[-1]
        own = {**self.module.function_attributes(routine.name), **routine.signature.leading}
        claims = set(metadata.stated(own))
        for at, (parameter, value) in enumerate(zip(routine.parameters, arguments, strict=True)):
            for text in metadata.stated(parameter.attributes) - {"noalias"}:
                if call.after and _OF_A_VALUE.match(text):
                    self._add("promise", "void", [value], text)
                else:
                    claims.add(f"{text} of parameter {at + 1}")
            if "noalias" in parameter.attributes:
                value = self._add("restrict", "ptr", [value], call.scope, frozenset({"throughout"}))
                value.name = (
                    value.operands[0].name if not call.after else syntax.bare(parameter.name)
                )
            call.values[parameter.name] = value
        if call.after:
            claims = {f"{c} in {routine.name}" for c in claims if not _TRUE_WITHOUT_EVENTS.match(c)}
        self.claims |= {metadata.spelt_out(self.module, claim) for claim in claims}

    def _flagged(self, value: Value, flags: frozenset[str]) -> None:
        """Fast-math flags on what only passes a value on."""
        for flag in sorted(flags - {"contract"}):
            self._add("promise", "void", [value], flag)

    def _check_pragmas(self, routine: Routine) -> None:
        """Each pragma in a function must be about a loop."""
        loops = {self.source.loop_place(i) for i in routine.instructions() if i.node("!llvm.loop")}
        for pragma in self.source.pragmas_of(routine):
            if (pragma.file, pragma.line) not in loops:
                raise NoProof(
                    "promise",
                    f"`#pragma {pragma.promise.text}` is not understood",
                    f"{pragma.file}:{pragma.line}",
                )

    def _define(self, instruction: Instruction) -> None:
        if "vscale" in instruction.text or "addrspace" in instruction.text:
            raise NoProof("unsupported", "scalable vectors or address spaces", self._line)
        value = self._instruction(instruction)
        if value and instruction.result:
            value.name = value.name or syntax.bare(instruction.result)
            self._stack[-1].values[instruction.result] = value
        for text in metadata.promises_of(self.module, instruction):
            self._add("promise", "void", [value] if value and instruction.result else [], text)

    def _instruction(self, instruction: Instruction) -> Value | None:
        op, kind = instruction.op, instruction.type
        match op:
            case ops.DebugRecord():
                self._declared(op)
                return None
            case ops.Call():
                return self._call(instruction, op)
            case ops.Compute(opcode) | ops.Compare(opcode) if (
                self.source.sees_rounding and opcode in _ROUNDED
            ):
                return self._unread("event", kind, instruction.text)
            case ops.Address():
                return self._address(op, kind)
            case ops.Compute("select") if op.flags:
                value = self._add("select", kind, [*map(self._value, op.operands)])
                self._flagged(value, op.flags)
                return value
            case ops.Compute("sext", ["0"]):
                return constant(kind, 0)
            case ops.Compute(opcode):
                return self._add(opcode, kind, [*map(self._value, op.operands)], None, op.flags)
            case ops.Compare(opcode, predicate):
                return self._add(
                    opcode, kind, [*map(self._value, op.operands)], predicate, op.flags
                )
            case ops.Part():
                operands = [*map(self._value, op.operands)]
                return self._add(instruction.opcode, kind, operands, op.path)
            case ops.Access(plain=True) if syntax.lanes(op.type)[1] != "i1" or op.type == "i1":
                operands = [self._value(ops.Operand(op.type, op.value))] if op.value else []
                operands.append(self._value(op.operands[0]))
                tags = self._tags(instruction, op.align or self.function.bytes(op.type))
                made = self._add(instruction.opcode, kind, operands, tags)
                is_looped = any(call.block in call.routine.graph.innermost for call in self._stack)
                if op.value and not is_looped and operands[1].opcode != "allocate":
                    self._split()  # A stretch may end here.
                return made
            case ops.Allocation():
                sizes = [constant(self._index, size_of(self.source.layout.type(op.type)))]
                sizes += [self._value(op.count)] if op.count else []
                align = re.findall(r"align \d+", instruction.text)
                made = self._add("allocate", "ptr", sizes, "temporary", frozenset(align))
                self._stack[-1].locals.append((self._stack[-1].block, made))
                return made
        return self._unread("event", kind, instruction.text)

    def _declared(self, record: ops.DebugRecord) -> None:
        """Tell a variable of the source from one of the compiler, and see if it is `restrict`."""
        call, binding = self._stack[-1], self.module.debug.binding(record)
        if not (self.source.is_c and binding and binding.is_address):
            return
        slot, variable = call.values.get(binding.value), binding.variable
        if slot and slot.opcode == "allocate":
            slot.detail, slot.name = "variable", variable["name"]
            if "arg" not in variable and metadata.is_restrict(self.module, variable.get("type")):
                is_outermost = self.module.debug.node(variable.get("scope"))[""] == "Subprogram"
                slot.flags |= {"restrict", "throughout"} if is_outermost else {"restrict"}

    def _call(self, instruction: Instruction, op: ops.Call) -> Value | None:
        callee, kind = instruction.callee or "", instruction.type
        if instruction.calls("llvm.stackrestore"):
            self._restore(op.operands[0].value)
        if instruction.calls("llvm.stacksave"):
            self._stack[-1].saves[instruction.result or ""] = len(self._stack[-1].locals)
        if instruction.calls(*calls.IDLE):
            return Value("undefined", kind)
        if op.bundles or instruction.is_assembly:
            return self._assembly(instruction, op)
        # What a failed assertion prints has its line, which a rewrite moves.
        arguments = [] if callee == "__assert_fail" else [*map(self._value, op.operands)]
        promised = self._promised(instruction, op)
        if (routine := self.module.defined.get(callee)) and self._can_inline(routine, instruction):
            for text in promised - metadata.stated(self.module.function_attributes(callee)):
                if not _TRUE_WITHOUT_EVENTS.search(text):
                    self._add("promise", "void", arguments, text)
            slot, after = self._slot(kind) if kind != "void" else None, self._block()
            self._copy(routine, arguments, (after, slot))
            self._label = after
            return slot and self._add("load", kind, [slot], Tags())
        is_known = callee.startswith("llvm.") or self.module.is_from_library(callee)
        if is_known and (value := self._known(instruction, op, arguments)):
            return value
        own = {text for text in promised if metadata.CONVENTIONS.match(text.split(": ")[-1])}
        promised |= (
            {"fresh"}
            if callee in calls.ALLOCATING and self.module.is_from_library(callee)
            else set()
        )
        target = self._value(ops.Operand("ptr", op.target))
        types = ", ".join(operand.type for operand in op.operands)
        what = f"call of {callee or 'a pointer'}, {kind}({types}) {' '.join(sorted(own))}"
        return self._alone("event", kind, [target, *arguments], what.strip(), promised)

    def _promised(self, instruction: Instruction, op: ops.Call) -> frozenset[str]:
        """By the call, and by the declaration of what it calls."""
        found = set(metadata.stated({**self.module.attributes(instruction), **op.leading}))
        listed = [operand.attributes for operand in op.operands]
        if (
            name := instruction.callee or ""
        ) in self.module.signatures.keys() - self.module.defined.keys():
            declared = header(self.module.signatures[name])
            found |= metadata.stated(declared.leading)
            for at, parameter in enumerate(declared.parameters[: len(listed)]):
                listed[at] = {**listed[at], **parameter.attributes}
        for at, attributes in enumerate(listed):
            found |= metadata.stated(attributes, f"argument {at + 1}: ")
        return frozenset(metadata.spelt_out(self.module, text) for text in found)

    def _can_inline(self, routine: Routine, instruction: Instruction) -> bool:
        types = [operand.type for operand in instruction.op.operands]
        return (
            instruction.opcode == "call"
            and all(call.routine is not routine for call in self._stack)
            and [p.type for p in routine.parameters] == types
            and routine.result == instruction.type
            and not (routine.signature.is_variadic or self.module.is_interposable(routine))
            and "byval" not in self.module.parameter_attributes(routine.name)
            and self._inlines(routine)
        )

    def _terminator(self, name: str, instruction: Instruction) -> None:
        call, op = self._stack[-1], instruction.op
        if instruction.opcode == "invoke":
            self._define(instruction)
        for target in dict.fromkeys(instruction.targets):
            for phi in call.routine.blocks[target].phis:
                value = self._value(ops.Operand(phi.type, phi.incoming[name]))
                self._add("store", "void", [value, call.slots[phi.result]], Tags())
        targets = [call.labels[target] for target in instruction.targets]
        self._note_promises(
            instruction, [t for t in instruction.targets if call.routine.graph.dominates(t, name)]
        )
        match op:
            case ops.Branch() if instruction.attachment("!nosanitize") and self.source.is_c:
                self._add("require", "void", [self._value(op.tested)], "subscript")
                self._end(targets[0])
            case ops.Branch() if instruction.opcode == "br":
                self._end(*targets, test=self._value(op.tested))
            case ops.Branch():
                tested = self._value(op.tested)
                for case, target in op.table:
                    sides = [tested, self._value(ops.Operand(tested.type, case))]
                    test, following = self._add("icmp", "i1", sides, "eq"), self._block()
                    self._end(call.labels[target], following, test=test)
                    self._label = following
                self._end(call.labels[op.default])
            case ops.Return():
                self._return([*map(self._value, op.operands)])
            case ops.Jump():
                self._end(*targets)
            case _ if instruction.opcode == "invoke":
                self._end(*targets[::-1], test=self._add("unwound", "i1"))
            case _ if instruction.opcode == "unreachable":
                self._add("require", "void", [constant("i1", 0)])
            case _:
                self._unread("event", "void", instruction.text)
                self._add("require", "void", [constant("i1", 0)])

    def _return(self, results: list[Value]) -> None:
        if not (after := self._stack[-1].after):
            self._split()
            self._add("event", "void", results, "return")
            return
        if after[1]:
            self._add("store", "void", [*results, after[1]], Tags())
        self._release(self._stack[-1].locals)
        self._end(after[0])

    def _note_promises(self, latch: Instruction, headers: list[str]) -> None:
        if not (node := latch.node("!llvm.loop")):
            return
        place, labels = self.source.loop_place(latch), self._stack[-1].labels
        promises = [p.promise for p in self.source.pragmas if (p.file, p.line) == place]
        if any(
            self.module.title(item) == "llvm.loop.parallel_accesses"
            for item in self.module.items(node)
        ):
            promises.append(Promise("parallel accesses"))
        self.latches += [(labels[header], promise) for header in headers for promise in promises]
