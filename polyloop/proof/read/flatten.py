"""Turning a function of LLVM IR, with the functions that it calls, into one `Function`.

Phis and results become variables in memory, so that blocks can be split freely. `promote` makes
values of them again.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from polyloop import limits
from polyloop.languages.llvm.text import ops, syntax
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.header import header
from polyloop.languages.llvm.text.layout import size_of
from polyloop.proof.code import Block, Function, Promise, Scope, Tags, Value, constant
from polyloop.proof.failure import NoProof
from polyloop.proof.read import calls, metadata
from polyloop.proof.read.source import Source
from polyloop.tree.types import ArrayOf, Record, Type

_UNDEFINED = ("undef", "poison")
_TRUE_WITHOUT_EVENTS = re.compile(
    r"no(unwind|free|sync|recurse|callback|undef)|willreturn|\w+cc|\w+ext"
)
_OF_A_VALUE = re.compile(r"nonnull|dereferenceable|align|range|nofpclass")


@dataclass
class _Call:
    """A routine that is being copied. `values` and `labels` are by its own names.

    `locals` has each allocation so far with its block, and `saves` their number at each
    `stacksave`.
    """

    routine: Routine
    scope: Scope
    values: dict[str, Value]
    after: tuple[str, Value | None] | None
    labels: dict[str, str] = field(default_factory=dict)
    slots: dict[str, Value] = field(default_factory=dict)
    block: str = ""
    locals: list[tuple[str, Value]] = field(default_factory=list)
    saves: dict[str, int] = field(default_factory=dict)


class Flattener:
    """`inlines` tells which of the module's functions to copy, and not call.

    `claims` are the promises that are made of a whole function, such as that it writes nothing.
    `latches` has the promises of each loop, by a block that goes back to its header.
    """

    def __init__(self, source: Source, symbol: str, inlines: Callable[[Routine], bool]) -> None:
        self.source, self.module, self._inlines = source, source.module, inlines
        self.claims: set[str] = set()
        self.latches: list[tuple[str, Promise]] = []
        self.globals: dict[str, Value] = {}
        self._stack: list[_Call] = []
        routine = self.module.defined[symbol]
        bits = 32 if source.layout.is_narrow else 64
        self._index = f"i{bits}"
        named = zip(routine.parameters, source.parameter_names(routine), strict=True)
        arguments = [
            Value("argument", p.type, detail=at, name=name) for at, (p, name) in enumerate(named)
        ]
        self._line = next(filter(None, map(source.line, routine.instructions())), "")
        self.function = Function(
            symbol,
            arguments,
            {},
            bits,
            not self.module.data_layout.startswith("E"),
            source.is_c,
            self._line,
        )
        self._label = self._block()
        self._copy(routine, arguments, None)

    def _block(self) -> str:
        label = str(len(self.function.blocks))
        self.function.blocks[label] = Block()
        if len(self.function.blocks) > limits.PROOF_BLOCKS:
            raise NoProof("size", f"it has over {limits.PROOF_BLOCKS} blocks with its callees")
        return label

    def _add(
        self,
        opcode: str,
        kind: str = "void",
        operands: Sequence[Value] = (),
        detail: object = None,
        flags: frozenset[str] = frozenset(),
    ) -> Value:
        scope = self._stack[-1].scope
        value = Value(opcode, kind, [*operands], detail, flags, self._label, self._line, "", scope)
        self.function.blocks[self._label].values.append(value)
        return value

    def _end(self, *targets: str, test: Value | None = None) -> None:
        block = self.function.blocks[self._label]
        is_fork = len(set(targets)) > 1
        block.targets, block.test = list(dict.fromkeys(targets)), test if is_fork else None

    def _split(self) -> None:
        self._end(following := self._block())
        self._label = following

    def _alone(
        self,
        opcode: str,
        kind: str,
        operands: Sequence[Value],
        detail: object,
        flags: frozenset[str],
    ) -> Value:
        """In a block of its own, which can become an event or a loop."""
        self._split()
        value = self._add(opcode, kind, operands, detail, flags)
        self._split()
        return value

    def _slot(self, kind: str, name: str = "") -> Value:
        size = constant(self._index, self.function.bytes(kind))
        slot = self._add("allocate", "ptr", [size], "temporary")
        slot.name = name
        return slot

    def _copy(
        self, routine: Routine, arguments: Sequence[Value], after: tuple[str, Value | None] | None
    ) -> None:
        if routine.obstacle:
            raise NoProof("unsupported", f"{routine.name} {routine.obstacle}", self._line)
        scope = Scope(self._stack[-1].scope if self._stack else None)
        self._stack.append(call := _Call(routine, scope, {}, after))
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
        for flag in sorted(flags):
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

    def _value(self, operand: ops.Operand) -> Value:
        text, kind = operand.value, operand.type
        if text[0] == "%":
            return self._stack[-1].values[text]
        if text[0] == "@":
            name = syntax.bare(text)
            return self.globals.setdefault(name, Value("global", "ptr", detail=name, name=name))
        if text in _UNDEFINED:
            return Value("undefined", kind, detail=text)
        lanes, element = syntax.lanes(kind)
        if lanes and (parts := operand.parts):
            return Value("vector", kind, [self._value(part) for part in parts])
        if self.function.bits(element) and (bits := literal(text, element)) is not None:
            return constant(kind, bits)
        if isinstance(address := ops.constant(text), ops.Address):
            return self._address(address, kind)
        return self._unread("pure", kind, str(operand))

    def _unread(self, opcode: str, kind: str, text: str) -> Value:
        """Known only by its text, and by the values that it names."""
        values, operands = self._stack[-1].values, []

        def hole(name: re.Match[str]) -> str:
            if name[0][0] != "@" and name[0] not in values:
                return name[0]
            operands.append(self._value(ops.Operand("ptr", name[0])))
            return "_"

        words = re.sub(rf'[%@]{syntax.NAME}|"[^"]*"', hole, text)
        detail = metadata.spelt_out(self.module, words)
        return (self._alone if opcode == "event" else self._add)(
            opcode, kind, operands, detail, frozenset()
        )

    def _address(self, op: ops.Address, kind: str) -> Value:
        pointer, *indices = map(self._value, op.operands)
        inside, scales = self.source.layout.type(op.element), []
        if (
            self.source.is_c
            and isinstance(inside, Record)
            and [i.detail for i in indices[:1]] == [0]
            and indices[1:]
        ):
            self._add("span", "void", [pointer], (size_of(inside), _alignment(inside)))
        for at, index in enumerate(indices):
            if at and isinstance(inside, Record):
                member = inside.fields[(index.operands or [index])[0].detail]
                indices[at], inside = constant(self._index, member.offset), member.type
                scales.append(1)
                continue
            if at and not isinstance(inside, ArrayOf):
                raise NoProof("unsupported", f"an address inside a {op.element}", self._line)
            inside = inside.element if at and isinstance(inside, ArrayOf) else inside
            scales.append(size_of(inside))
        return self._add("offset", kind, [pointer, *indices], tuple(scales), op.flags)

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

    def _tags(self, instruction: Instruction, align: int) -> Tags:
        return metadata.tags_of(self.module, instruction, align, str(id(self._stack[-1].scope)))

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


def _alignment(kind: Type) -> int:
    """What the members of a struct show of it."""
    match kind:
        case Record(size=size, fields=fields):
            most = max((_alignment(member.type) for member in fields), default=1)
            is_packed = size % most or any(
                member.offset % _alignment(member.type) for member in fields
            )
            return 1 if is_packed else most
        case ArrayOf(element):
            return _alignment(element)
    return min(size_of(kind) & -size_of(kind), 8) or 1


def literal(text: str, element: str) -> int | None:
    if text in ("zeroinitializer", "null"):
        return 0
    if element[0] == "i":
        return ops.integer_value(text)
    real = ops.real_value(text) if element in ("float", "double") else None
    if real is None or (element == "float" and real != real):
        return None
    return int.from_bytes(struct.pack(">f" if element == "float" else ">d", real))
