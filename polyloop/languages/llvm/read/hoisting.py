"""Loading a container's pointer and sizes once, before a loop that cannot change them.

That it cannot is the rule of C++ or Fortran, which the alias tags record. The loop then works on
plain arrays, and its guard need not test them against the containers.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.graph.ssa import without_dead_code, without_values
from polyloop.languages.llvm.read.addresses import Addresses
from polyloop.languages.llvm.read.effects import is_marker
from polyloop.languages.llvm.read.naming import Names
from polyloop.languages.llvm.read.references import Loads
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text import attributes
from polyloop.languages.llvm.text.binding import FIXED_PREFIX
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import size_of
from polyloop.languages.llvm.text.ops import Access, Allocation, Compute, integer_value
from polyloop.languages.llvm.text.tags import is_typed, tag_name

_DESCRIPTOR = "descriptor member"


def with_containers_loaded(source: Source, routine: Routine) -> Routine:
    for header in [loop.header for loop in routine.graph.loops if loop.is_simplified]:
        routine = _Hoisting(source, routine).out_of(routine.graph.loop(header))
    return without_dead_code(routine)


class _Hoisting:
    def __init__(self, source: Source, routine: Routine) -> None:
        self._source, self._routine, self._effects = source, routine, source.effects
        self._addresses = Addresses(routine, source.layout)

    @cached_property
    def _names(self) -> Names:
        return Names(self._source, self._routine)

    def out_of(self, loop: NaturalLoop) -> Routine:
        routine, [preheader] = self._routine, loop.entering
        code = list(routine.instructions(b for b in routine.graph.order if b in loop))
        written = {self._kind(i) for i in code if not self._is_passive(i)}
        is_sure = self._source.is_fortran or is_typed(self._source.module, routine, code)
        if None in written or not is_sure or routine.blocks[preheader].terminator.opcode != "br":
            return routine
        # The loads that come just before the loop, for its bounds, are the same ones.
        before = routine.blocks[preheader].instructions
        start = max((at + 1 for at, i in enumerate(before) if not self._is_passive(i)), default=0)
        loads, same = Loads(routine, routine.blocks[loop.header].line, FIXED_PREFIX), {}
        for load in (i for i in (*before[start:], *code) if i.result and self._is_passive(i)):
            memory = None if self._kind(load) in (*written, None, "data") else load.access
            if memory and (value := self._loaded(memory, loads)):
                same[load.result or ""] = value
        if not same:
            return routine
        early = (*before[:start], *loads.code.instructions, *before[start:-1])
        late = list(self._lengths(code, same))
        moved = replace(routine.blocks[preheader], instructions=(*early, *late, before[-1]))
        routine = routine.rewritten(lambda i: [] if i in late else [i], loop.blocks)
        return without_values(loads.with_spare(routine.changed({preheader: moved})), same)

    def _is_passive(self, instruction: Instruction) -> bool:
        if instruction.access:
            return instruction.is_plain_load
        is_known = self._effects.is_pure(instruction) or self._effects.only_reads(instruction)
        return is_known or is_marker(instruction) or instruction.opcode in ("br", "switch")

    def _kind(self, instruction: Instruction) -> str | None:
        """Accesses of two kinds never meet. None may meet any, and `data` is not worth moving."""
        if (memory := instruction.plain) is None:
            return None
        name = tag_name(self._source.module, instruction)
        if self._source.is_fortran:
            return name if name in (None, _DESCRIPTOR) else "data" if "data" in name else None
        if memory.type == "i8" or (memory.value is None and name in (None, "omnipotent char")):
            return None
        return memory.type if memory.type in ("ptr", "i32", "i64") else "data"

    def _loaded(self, memory: Access, loads: Loads) -> str | None:
        address = self._addresses.of(memory.address)
        base, offset = address.base, address.fixed_offset
        size = size_of(self._source.layout.type(memory.type))
        if offset is None or not 0 <= offset <= self._bytes_at(base) - size:
            return None
        if (name := self._names.place(memory.address)[0]) is None:
            return None
        is_argument = base[0] == "%" and base not in self._routine.homes
        may_be_absent = self._source.is_fortran and is_argument
        return loads.load(base, offset, memory.type, name, may_be_absent).result

    def _bytes_at(self, base: str) -> int:
        """How many can be read there, whether or not the source gets to it."""
        source, routine = self._source, self._routine
        if (known := source.module.globals.get(base)) and known.distinct:
            return size_of(source.layout.type(known.type))
        if isinstance(slot := routine.op(base), Allocation):
            return 0 if slot.count else size_of(source.layout.type(slot.type))
        for parameter in (p for p in routine.parameters if p.name == base):
            promised = attributes.argument(parameter.attributes, "dereferenceable")
            return self._names.bytes_of(base) if source.is_fortran else int(promised or 0)
        return 0

    def _lengths(self, code: list[Instruction], loaded: dict[str, str]) -> Iterator[Instruction]:
        """The differences of the loaded pointers, which can at worst be poison."""
        fixed = set(loaded)
        for instruction in code:
            match instruction.op:
                case Compute("sdiv", [_, size], flags=flags):
                    is_length = "exact" in flags and (integer_value(size) or 0) > 0
                case Compute("sub", flags=flags):
                    is_length = instruction.type == "i64" and not flags
                case _:
                    is_length = instruction.opcode == "ptrtoint"
            if is_length and instruction.uses and fixed.issuperset(instruction.uses):
                fixed.add(instruction.result or "")
                yield instruction
