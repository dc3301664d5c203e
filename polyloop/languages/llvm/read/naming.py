"""The source's names for values, from debug information or from the values' own names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.handles import SIZE, Handle
from polyloop.languages.llvm.read.addresses import Addresses
from polyloop.languages.llvm.read.declared import part_at
from polyloop.languages.llvm.read.source import UNNAMED, Source
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import source_name
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.debug import Binding
from polyloop.languages.llvm.text.layout import size_of
from polyloop.languages.llvm.text.ops import Access
from polyloop.languages.llvm.text.tags import tag_name
from polyloop.tree.types import Float, Int, Pointer, Type

_DECORATED = re.compile(r"([A-Za-z_]\w*)(?:\.(?:\d+|addr|lcssa\d*|ph\d*|i\d*|sroa|value))*")

ELEMENT = "element"
"""The counter of a loop that the source implies but does not write, as in Fortran's `a = b`."""


class Names:
    def __init__(self, source: Source, routine: Routine) -> None:
        self._source, self._routine = source, routine
        self._addresses = Addresses(routine, source.layout)
        self._bindings: dict[str, Binding] = {}
        self._at_home: dict[str, Binding] = {}
        self._pointees: dict[str, Type] = {}
        found = [(b, block) for block in routine.graph.order for b in self._bindings_in(block)]
        for binding, block in sorted(found, key=lambda pair: pair[0].is_inlined):
            value = binding.value
            if value not in self._pointees and (target := source.pointee(binding)):
                self._pointees[value] = target
            if self._is_the_users(binding):
                is_first = self._bindings.setdefault(value, binding) is binding
                if routine.homes.get(value) == block and (is_first or not binding.is_inlined):
                    self._at_home.setdefault(value, binding)

    def _bindings_in(self, block: str) -> Iterator[Binding]:
        records = (i.op for i in self._routine.blocks[block].instructions if i.opcode == "debug")
        return filter(None, map(self._source.debug.binding, records))

    def _is_the_users(self, binding: Binding) -> bool:
        name = binding.variable["name"]
        if not self._source.is_compiled:
            return binding.offset is None
        return not (name.startswith((".", "__")) or (binding.is_inlined and name == "this"))

    def pointee(self, base: str) -> Type | None:
        """The type that the source declares for what is at this address."""
        return self._source.global_type(base) if base[0] == "@" else self._pointees.get(base)

    def _declaration(self, argument: str) -> Mapping[str, str]:
        """The node of the type that is at this address."""
        binding = self._bindings.get(argument)
        is_own = binding and binding.is_address and not binding.is_inlined
        return self._source.debug.node(binding.variable.get("type") if binding and is_own else None)

    def is_scalar(self, argument: str) -> bool:
        is_number = isinstance(self.pointee(argument), Int | Float)
        return is_number and self._declaration(argument).get("") == "BasicType"

    def assumed_shape(self, argument: str) -> Handle | None:
        """The descriptor at this address, if it is neither a pointer's nor an allocatable's."""
        node, kind = self._declaration(argument), self.pointee(argument)
        is_fixed = "dataLocation" in node and node.keys().isdisjoint(
            {"allocated", "associated", "rank"}
        )
        return kind if is_fixed and isinstance(kind, Handle) else None

    def bytes_of(self, argument: str) -> int:
        """The size of a descriptor or a struct that is declared to be at this address."""
        node, kind = self._declaration(argument), self.pointee(argument)
        is_whole = "dataLocation" in node or node.get("tag") == "DW_TAG_structure_type"
        return size_of(kind) if kind and is_whole and "rank" not in node else 0

    def of(self, values: Sequence[str]) -> str:
        """A name for the variable that holds these values, of which the first matters most.

        A counter without a name is called after its loop's header.
        """
        if name := self.known(values):
            return name
        first, routine = values[0], self._routine
        for value in values:
            if (own := _DECORATED.fullmatch(syntax.bare(value))) and (
                value == first or value in routine.phis
            ):
                return own[1]
        if loop := self._counted(first):
            return syntax.bare(loop.header)
        if syntax.is_numbered(first):
            return ("v" if first in routine.homes else "arg") + syntax.bare(first)
        return re.sub(r"\W|^(?=\d)", "_", syntax.bare(first))

    def known(self, values: Sequence[str]) -> str | None:
        """The name that the source has for them, or that it implies."""
        return self.given(values) or (
            self._implied(values[0]) if self._source.is_compiled else None
        )

    def given(self, values: Sequence[str]) -> str | None:
        first = values[0]
        if name := source_name(first):
            return name
        # The variable that a counter is stepped in is surer than one that it is copied to.
        others = (self._bindings.get(value) for value in [*self._steps(first), *values])
        binding = self._at_home.get(first) or next(filter(None, others), None)
        if binding is None:
            return next(filter(None, map(source_name, values)), None)
        kind = None if binding.offset is None else self._source.types.of(binding.variable)
        path = part_at(kind, binding.offset or 0)[0] if kind else []
        return ".".join([binding.variable["name"], *path])

    def _carrier(self, value: str) -> NaturalLoop | None:
        home = self._routine.homes.get(value, "")
        loop = self._routine.graph.innermost.get(home)
        return loop if loop and loop.header == home and value in self._routine.phis else None

    def _steps(self, value: str) -> list[str]:
        loop, phis = self._carrier(value), self._routine.phis
        inputs = (phis[value].incoming[latch] for latch in (loop.latches if loop else ()))
        return [step for step in inputs if step not in phis]

    def _counted(self, value: str) -> NaturalLoop | None:
        """The loop in which the value steps by a constant."""
        routine = self._routine
        for made in filter(None, map(routine.defining.get, self._steps(value))):
            is_step = made.opcode in ("add", "sub", "getelementptr")
            if is_step and [used for used in made.uses if used in routine.types] == [value]:
                return self._carrier(value)
        return None

    def _implied(self, value: str) -> str | None:
        """A name from where the value is loaded or stored, or from the loop that it counts."""
        made, loop = self._routine.defining.get(value), self._counted(value)
        if made and (memory := made.access):
            name = self.place(memory.address)[0]
            if self._addresses.of(memory.address).fixed_offset is not None:
                return name
            if made.type == "ptr":
                return self.given([memory.address]) or name
            return name and f"{name}_{ELEMENT}"
        if made and made.callee and not made.calls("llvm."):
            called = re.sub(r"\W+", "_", self._source.shown(made.callee)).strip("_")
            return self._allocatable(value) or called
        if made and made.opcode == "sdiv" and "exact" in made.op.flags:
            while made and made.uses and made.opcode in ("sdiv", "sub", "ptrtoint"):
                made = self._routine.defining.get(value := made.uses[-1])
            return "_".join(filter(None, [self.known([value]), SIZE]))
        if loop is None:
            return None
        if not self._source.is_fortran:
            return self._element_of(loop) or ELEMENT
        *_, counter, trips = "", *(phi.result for phi in self._routine.blocks[loop.header].phis)
        is_trips = value == trips and self._routine.defining[self._steps(value)[0]].opcode == "sub"
        stepped = (s for p in self._routine.blocks[loop.header].phis for s in self._steps(p.result))
        steps = filter(None, map(self._routine.defining.get, stepped))
        if is_trips and not any(step.opcode == "add" for step in steps):
            return UNNAMED  # Its variable is in memory. A loop over elements has an index.
        value = counter if is_trips else value
        return self.given([value]) or self._copies.get(value, ELEMENT)

    def _allocatable(self, pointer: str) -> str | None:
        """flang's alias tags name an allocatable array, whose descriptor may be gone."""
        for made in self._routine.instructions() if self._source.is_fortran else ():
            if made.access and self._addresses.of(made.access.address).base == pointer:
                kind, _, symbol = (tag_name(self._source.module, made) or "").partition("/")
                if kind == "allocated data" and symbol:
                    return self._source.shown(symbol)
        return None

    @cached_property
    def _copies(self) -> dict[str, str]:
        """The variable in which each phi is stored, or which has its value in fewer bits."""
        found: dict[str, str] = {}
        for made in self._routine.instructions():
            memory = made.access
            if memory and memory.value in self._routine.phis and memory.value:
                is_whole = not self._addresses.of(memory.address).terms
                name = self.place(memory.address)[0] if is_whole else None
                found |= {memory.value: name} if name and memory.value not in found else {}
            elif made.opcode == "trunc" and made.uses and (name := self.given([made.result or ""])):
                found.setdefault(made.uses[0], name)
        return found

    def _element_of(self, loop: NaturalLoop) -> str | None:
        """The iterator of a loop over a range, or else the variable that it declares."""
        pointers = {p.result for p in self._routine.blocks[loop.header].phis if p.type == "ptr"}
        found = [b for b in self._bindings_in(loop.header) if b.value in pointers]
        body = [block for block in self._routine.graph.successors(loop.header) if block in loop]
        found += [binding for block in body if pointers for binding in self._bindings_in(block)]
        own = (b.variable["name"] for b in found if self._is_the_users(b) and not b.is_inlined)
        return next(own, None)

    def place(self, pointer: str) -> tuple[str | None, Type | None]:
        """What is at an address, by the variable and the fields that lead to it."""
        address = self._addresses.of(pointer)
        base = address.base
        name = self._source.variables.get(syntax.bare(base)) if base[0] == "@" else None
        name, kind = name or self.given([base]), self.pointee(base)
        if not name and isinstance(memory := self._routine.op(base), Access):
            name, loaded = self.place(memory.address)
            kind = loaded.target if isinstance(loaded, Pointer) else None
        offset = address.offset if address.fixed_offset is None else address.fixed_offset
        path, kind = part_at(kind, offset) if kind else ([], None)
        is_owner = name == "this" or self._source.is_common_block(base)
        return name and ".".join(path if is_owner and path else [name, *path]), kind
