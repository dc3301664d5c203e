"""Each instruction of IR as a step that the interpreter can take."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from fractions import Fraction
from functools import lru_cache
from typing import Any

from polyloop.interpret import arithmetic, lanes
from polyloop.interpret.arithmetic import REALS, Undefined, Unsure, rounded, signed
from polyloop.interpret.memory import Address, Contents, Memory, Sight
from polyloop.languages.llvm.text import ops
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import Operand, integer_value
from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.languages.llvm.text.tags import tag_name
from polyloop.tree.types import ArrayOf, Record, Type

Step = Callable[[], Any]
Instance = tuple[int, tuple[int, ...]]
"""An access by its line, and the numbers of the iterations around it."""

_HARMLESS = ("!dbg", "!tbaa", "!tbaa.struct", "!prof", "!llvm.loop")
_WRITES_NOTHING = re.compile(r"read(none|only)|memory\((?!.*write).*")
_READS_NOTHING = re.compile(r"writeonly|memory\((?!.*read).*")
_LONGEST_COPY = 1 << 22
_layout = lru_cache(maxsize=4)(Layout)


class Machine:
    """What the functions of one run share. `call` runs a function of the module."""

    def __init__(
        self,
        module: Module,
        contents: Contents,
        watched: Collection[Instance],
        lenient: bool,
        call: Callable[[Routine, list[Any]], tuple[Any, ...]],
    ) -> None:
        self.module, self.layout, self.watched, self.call = module, _layout(module), watched, call
        if self.layout.obstacle:
            raise Unsure("does not know the rules of this target")
        self.width = 32 if self.layout.is_narrow else 64
        self.memory = Memory(contents, module.data_layout, self.width)
        self.ignored = arithmetic.PROMISES if lenient else frozenset[str]()
        self.sights: list[Sight] = []
        self.seen: dict[Instance, Address] = {}
        self.tags: dict[Address, str] = {}
        self.constants: set[str] = set()
        self.steps = 0

    def size(self, kind: str) -> int:
        return size_of(self.layout.type(kind))

    def constant(self, kind: str, text: str) -> Any:
        if lanes.is_vector(kind):
            count, element = lanes.shape(kind)
            if text == "zeroinitializer":
                return [self.constant(element, "0")] * count
            parts = Operand(kind, text).parts
            return parts and [self.constant(element, part.value) for part in parts]
        if (number := integer_value(text)) is not None and bits_of(kind):
            return number % (1 << bits_of(kind))
        if (known := self.module.globals.get(text)) and known.distinct:
            if (size := self.size(known.type)) or known.sized:
                self.memory.sizes[text] = size
            if known.constant and text not in self.constants:
                self.constants.add(text)
                if known.initializer:
                    self.memory.blank[text] = 0 if known.initializer == "zeroinitializer" else None
                    self._initialize((text, 0), Operand(known.type, known.initializer))
            return text, 0
        if kind in REALS and (real := ops.real_value(text)) is not None:
            return rounded(real, kind)
        return ("null", 0) if text == "null" else None

    def _initialize(self, at: Address, given: Operand) -> None:
        """Arrays of numbers are read, and other constants are left open."""
        if given.value[0] == "[":
            for place, part in enumerate(given.parts or ()):
                self._initialize((at[0], at[1] + place * self.size(part.type)), part)
        elif given.type in REALS or bits_of(given.type):
            value, size = self.constant(given.type, given.value), self.size(given.type)
            self.memory.write(at, self.memory.encoded(value, given.type, size), is_seen=False)


class Instructions:
    """Those of one function. `counts` has each loop's iteration number by its header."""

    def __init__(self, machine: Machine, routine: Routine) -> None:
        self._machine, self._routine, self._memory = machine, routine, machine.memory
        self.values: dict[str, Any] = {}
        self.counts: dict[str, int] = {}

    def key(self, operand: Operand) -> str:
        """Where its value is kept."""
        if (text := operand.value)[0] == "%":
            return text
        if isinstance(address := ops.constant(text), ops.Address):
            value = self._address(address)()
        else:
            value = self._machine.constant(operand.type, text)
        self.values[str(operand)] = value
        return str(operand)

    def step(self, instruction: Instruction, block: str) -> Step:
        """That of a terminator gives the next block, or a tuple with the result."""
        values, opcode = self.values, instruction.opcode
        for attachment in (a for a in instruction.attachments if a.split()[0] not in _HARMLESS):
            if not self._machine.ignored:
                raise Unsure(f"cannot test the promise of `{attachment.split()[0]}`")
        match op := instruction.op:
            case ops.Access():
                return self._access(instruction, op, block)
            case ops.Address() if not lanes.is_vector(instruction.type):
                return self._address(op)
            case ops.Jump(target):
                return lambda: target
            case ops.Branch():
                return self._branch(op, instruction.line)
            case ops.Return():
                keys = list(map(self.key, op.operands))
                return lambda: _visible([values[key] for key in keys], [self._routine.result])
            case ops.Allocation(kind, count):
                key, size = self.key(count or Operand("i64", "1")), self._machine.size(kind)
                name = f"{instruction.result} of {self._routine.name}"
                return lambda: self._memory.allocate(name, size * _known(values[key]), None)
            case ops.Call() if opcode == "call" and instruction.callee:
                return self._call(instruction, instruction.callee)
            case ops.Compute() | ops.Compare():
                return self._computed(opcode, op, instruction.type)
        raise Unsure(f"cannot carry out `{opcode}` (line {instruction.line})")

    def _computed(self, opcode: str, op: ops.Op, kind: str) -> Step:
        values, keys = self.values, list(map(self.key, op.operands))
        words = op.flags | {op.predicate} if isinstance(op, ops.Compare) else op.flags
        kinds, words = [operand.type for operand in op.operands], words - self._machine.ignored
        compute = lanes.function(opcode, words, kinds, kind)
        if kinds[0] == "ptr" and opcode in ("icmp", "ptrtoint", "ptrtoaddr"):
            compute = self._on_addresses(compute, words, kind)
        return lambda: compute(*[values[key] for key in keys])

    def _on_addresses(
        self, symbolic: Callable[..., Any], words: frozenset[str], kind: str
    ) -> Callable[..., Any]:
        """A cast or comparison of pointers, by where their objects lie if nothing else tells."""
        compare = lanes.function("icmp", words, ["i64"], kind) if kind == "i1" and words else None

        def compute(*pointers: Address | None) -> Any:
            if (found := symbolic(*pointers)) is not None:
                return found
            numbers = list(map(self._memory.number, pointers))
            if compare:
                return compare(*numbers)
            return numbers[0] and numbers[0] % (1 << bits_of(kind))

        return compute

    def _call(self, instruction: Instruction, callee: str) -> Step:
        operands, kind, values = instruction.op.operands, instruction.type, self.values
        is_own = callee.startswith("llvm.")
        name = callee.split(".")[1] if is_own else callee.removesuffix("f" * (kind == "float"))
        is_library = self._machine.module.is_from_library(callee)
        if is_library and name in (arithmetic.INTRINSICS if is_own else arithmetic.MATH):
            return self._computed(name, instruction.op, kind)
        act = self._library(instruction, name) if is_library else None
        called = act or self._function(instruction, callee)
        keys = list(map(self.key, operands))
        return lambda: called(*(values[key] for key in keys))

    def _library(self, instruction: Instruction, name: str) -> Callable[..., Any] | None:
        memory, op = self._memory, instruction.op
        match name:
            case "vector" if instruction.calls("llvm.vector.reduce."):
                own = str(instruction.callee).split(".")[3]
                return lanes.reduction(own, op.flags, op.operands[-1].type)
            case "memset" | "memcpy" | "memmove" if not instruction.calls("llvm.memset.pattern"):
                return lambda to, what, size, *_: self._fill(name, to, what, _known(size))
            case "malloc":
                return lambda size: memory.allocate("malloc()", _known(size), None)
            case "calloc":
                return lambda n, size: memory.allocate("calloc()", _known(n) * _known(size), 0)
            case "assume" if instruction.calls("llvm.") and not instruction.bundle:
                return lambda holds: _known(holds or None)
            case "stacksave" | "stackrestore" | "free":
                return lambda *_: None
        return None

    def _function(self, instruction: Instruction, callee: str) -> Callable[..., Any]:
        """An unknown one does what it may do: look at memory, and return some value."""
        machine, memory, kind = self._machine, self._memory, instruction.type
        attributes = machine.module.attributes(instruction)
        if routine := machine.module.defined.get(callee):
            if any("byval" in parameter.attributes for parameter in routine.parameters):
                raise Unsure(f"cannot pass a structure to `{callee}`")
            if lanes.is_vector(kind):
                return lambda *given: list(machine.call(routine, list(given)))
            return lambda *given: next(iter(machine.call(routine, list(given))), None)
        if callee.startswith("llvm.") or "noreturn" in attributes:
            raise Unsure(f"cannot carry out `{callee}`")
        kinds, moment = [own.type for own in instruction.op.operands], f"the call of {callee}"
        is_math = kind != "void" and "ptr" not in kinds and not REALS.keys().isdisjoint(kinds)
        is_pure = is_math or any(map(_WRITES_NOTHING.fullmatch, attributes.values()))
        is_blind = any(map(_READS_NOTHING.fullmatch, attributes.values()))

        def unknown(*given: Any) -> Any:
            seen = _visible(given, kinds)
            if is_pure:
                return (
                    None if None in seen else memory.contents.some(f"{callee}{seen}", kind, False)
                )
            machine.sights.append(
                Sight(moment, seen, {}) if is_blind else memory.sight(moment, seen)
            )
            return memory.contents.some(f"{callee}#{len(machine.sights)}", kind, True)

        return unknown

    def _fill(self, name: str, to: Address, what: Any, size: int) -> Address:
        if size > _LONGEST_COPY:
            raise Unsure(f"has a `{name}` of {size:,} bytes")
        if size:
            self._check(to, size, True, f"in `{name}`")
            if name == "memset":
                data = [None if what is None else what % 256] * size
            else:
                self._check(what, size, False, f"in `{name}`")
                if name == "memcpy" and to[0] == what[0] and 0 < abs(to[1] - what[1]) < size:
                    raise Unsure("gives `memcpy` bytes that overlap")
                data = self._memory.read(what, size)
            self._memory.write(to, data)
            self._machine.steps += size // 16
        return to

    def _branch(self, branch: ops.Branch, line: int) -> Step:
        key, values, default = self.key(branch.tested), self.values, branch.default
        targets = {self._machine.constant(branch.tested.type, v): to for v, to in branch.table}

        def step() -> str:
            if values[key] is None:
                raise Unsure(f"branches on poison (line {line})")
            return targets.get(values[key], default)

        return step

    def _address(self, address: ops.Address) -> Step:
        (start, *indices), flags = address.operands, address.flags - self._machine.ignored
        values, width, holds = self.values, self._machine.width, self._memory.holds
        kind: Type = ArrayOf(self._machine.layout.type(address.element), None)
        moves = []
        for index in indices:
            if isinstance(kind, Record):
                part = kind.fields[int(index.value)]
                kind = part.type
                moves.append((self.key(Operand("i64", "1")), 64, part.offset))
            elif isinstance(kind, ArrayOf) and bits_of(index.type) and start.type == "ptr":
                kind = kind.element
                moves.append((self.key(index), bits_of(index.type), size_of(kind)))
            else:
                return lambda: None
        base, is_bound = self.key(start), not flags.isdisjoint({"inbounds", "nusw", "nuw"})

        def step() -> Address | None:
            if values[base] is None:
                return None
            name, offset = values[base]
            for key, bits, stride in moves:
                if values[key] is None or (is_bound and not holds(name, offset, 0)):
                    return None
                move = signed(values[key], bits) * stride
                if move < 0 and "nuw" in flags:
                    return None
                offset += move
                offset = offset if is_bound else signed(offset % (1 << width), width)
            return None if is_bound and not holds(name, offset, 0) else (name, offset)

        return step

    def _check(self, at: Address | None, size: int, writes: bool, where: str) -> None:
        if not (at and size and self._memory.holds(at[0], at[1], size)):
            if at and size and at[0] in self._memory.sizes:
                raise Undefined(f"touches byte {at[1]} of {at[0]}, which is not there")
            raise Unsure(f"touches memory that is not there ({where})")
        if writes and at[0] in self._machine.constants:
            raise Unsure(f"may break a promise about memory ({where})")

    def _access(self, instruction: Instruction, given: ops.Access, block: str) -> Step:
        machine, memory, values, line = self._machine, self._memory, self.values, instruction.line
        pointer, kind, where = self.key(Operand("ptr", given.address)), given.type, f"line {line}"
        stored = given.value and self.key(Operand(kind, given.value))
        count, kind = lanes.shape(kind) if lanes.is_vector(kind) else (0, kind)
        stride, tags = machine.size(kind), machine.tags
        size = stride * (count or 1)
        if count and bits_of(kind) not in (0, 8 * stride):
            raise Unsure(f"does not know how a vector of {kind} lies in memory")
        # That of `char` may stand for any.
        is_any = tag_name(machine.module, instruction) == "omnipotent char"
        tag = None if is_any else instruction.attachment("!tbaa")
        loop = self._routine.graph.innermost.get(block)
        headers = [outer.header for outer in loop.outwards()][::-1] if loop else []
        is_size = not (loop and self._routine.homes.get(given.address, "") in loop.blocks)
        is_watched = any(at == line for at, _ in machine.watched)
        forbidden = {"readnone", "readonly" if stored else "writeonly"}
        barred = {p.name for p in self._routine.parameters if forbidden & {*p.attributes}}

        def step() -> Any:
            at = values[pointer]
            self._check(at, size, bool(stored), where)
            if at[1] % (given.align or 1):
                raise Unsure(f"touches memory that is not aligned ({where})")
            is_clash = tag and tags.get(at) != tag
            is_clash = is_clash and {tag} != {
                tags.setdefault((at[0], at[1] + byte), tag or "") for byte in range(size)
            }
            if is_clash or at[0] in barred:
                raise Unsure(f"may break a promise about memory ({where})")
            if is_watched:
                instance = line, tuple(self.counts[header] for header in headers)
                machine.seen |= {instance: at} if instance in machine.watched else {}
            if not count:
                return access(at, stored and values[stored])
            places = [(at[0], at[1] + stride * lane) for lane in range(count)]
            return list(map(access, places, lanes.spread(stored and values[stored], count)))

        def access(at: Address, value: Any) -> Any:
            if not stored:
                return memory.decoded(memory.read(at, stride, kind, is_size), kind)
            memory.cells[at] = kind, stride
            return memory.write(at, memory.encoded(value, kind, stride))

        return step


def _known(value: int | None) -> int:
    if value is None:
        raise Unsure("needs a value that is poison, or breaks an assumption")
    return value


def _visible(values: Collection[Any], kinds: list[str]) -> tuple[Any, ...]:
    pairs = [
        (lane, own)
        for value, kind in zip(values, kinds, strict=False)
        for count, own in [lanes.shape(kind) if lanes.is_vector(kind) else (1, kind)]
        for lane in lanes.spread(value, count)
    ]
    return tuple(rounded(v, kind) if isinstance(v, Fraction) else v for v, kind in pairs)
