"""The loads and stores of nested loops, with subscripts in iteration numbers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.graph.promote import promotable_slots
from polyloop.languages.llvm.graph.simplify import simplify_loops
from polyloop.languages.llvm.graph.ssa import without_unreachable
from polyloop.languages.llvm.read.polynomials import Value
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.read.written.evolution import UNTOLD, Evolution
from polyloop.languages.llvm.read.written.forms import Forms
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Instruction
from polyloop.languages.llvm.text.layout import size_of
from polyloop.languages.llvm.text.ops import Access, Address
from polyloop.languages.llvm.text.tags import names_pointer, tag_name
from polyloop.tree.code import Bounds, Code, Form, Linear, Operation
from polyloop.tree.polynomial import atom, polynomial
from polyloop.tree.types import ArrayOf

_Shape = tuple[tuple[Linear | None, ...], tuple[Linear | None, ...]]


def listed(
    source: Source, function: str, names: Mapping[int, str], no_alias: bool, reassociate: bool
) -> Code | None:
    """A `Lister`. None if variables are still in stack slots, so that no pass would see loops."""
    routine = simplify_loops(without_unreachable(source.module.defined[function]))
    slots = promotable_slots(routine)
    if any(used in slots for i in routine.instructions(routine.graph.innermost) for used in i.uses):
        return None
    lines = {
        source.origin(routine.blocks[loop.header].line).line: loop for loop in routine.graph.loops
    }
    headers = {lines[line].header: name for line, name in names.items() if line in lines}
    if len(headers) < len(names):
        forms = dict.fromkeys(names.values(), Form("stands for a call"))
        return Code((), dict.fromkeys(forms, Bounds(None, None, 1)), forms)
    evolution = Evolution(routine, source.layout)
    chain = list(evolution.loops[list(headers)[-1]].outwards())[::-1]
    found = Forms(source, evolution, headers, reassociate).of(chain)
    forms = {headers.get(loop.header, loop.header): f for loop, f in zip(chain, found, strict=True)}
    listing = _Listing(source, evolution, headers, chain)
    bounds = {name: listing.bounds(evolution.loops[header]) for header, name in headers.items()}
    return Code(listing.operations(no_alias), bounds, forms)


class _Listing:
    def __init__(
        self,
        source: Source,
        evolution: Evolution,
        names: Mapping[str, str],
        chain: list[NaturalLoop],
    ) -> None:
        self._source, self._evolution, self._names, self._chain = source, evolution, names, chain
        self._routine, self._top = evolution.routine, evolution.loops[next(iter(names))]

    def bounds(self, loop: NaturalLoop) -> Bounds:
        last = self._evolution.last(loop)
        casts = (i for i in self._routine.instructions(loop.blocks) if i.opcode in ("sext", "zext"))
        narrow = [i for i in casts if loop.header in self._evolution.of(str(i.result)).atoms]
        bits = syntax.bits_of(narrow[0].op.operands[0].type) if narrow else 64
        is_told = last is not None and last != UNTOLD
        return Bounds(
            Linear(0), self._linear(last, loop.header) if last and is_told else None, 1, bits
        )

    def operations(self, no_alias: bool) -> tuple[Operation, ...]:
        innermost = self._routine.graph.innermost
        found = [
            (*self._operation(block, memory), instruction)
            for block in self._chain[0].blocks
            if innermost[block] in self._chain or self._chain[-1] in innermost[block].outwards()
            for instruction in self._routine.blocks[block].instructions
            if (memory := instruction.access)
        ]

        # An undefined pointer overlaps nothing, not even itself.
        found = [entry for entry in found if entry[1] not in ("undef", "poison")]

        def overlaps(base: str, instruction: Instruction) -> Iterator[str]:
            for other, theirs, second in () if no_alias else found:
                if not self._are_apart(base, theirs) and self._may_pun(instruction, second):
                    yield other.array

        return tuple(replace(own, overlaps=frozenset(overlaps(b, i))) for own, b, i in found)

    def _operation(self, block: str, memory: Access) -> tuple[Operation, str]:
        """With its base pointer."""
        graph, address = self._routine.graph, self._evolution.of(memory.address)
        pointers = (n for n in sorted(address.atoms) if self._routine.types.get(n, "ptr") == "ptr")
        base = next((n for n in pointers if n not in self._evolution.loops), memory.address)
        size = size_of(self._source.layout.type(memory.type)) or 1
        shape = self._declared(memory, base, size, block)
        subscripts, extents = shape or self._inferred(address - atom(base), size, block)
        if not self._evolution.is_invariant(atom(base), self._top):
            subscripts, extents = (None,), (None,)
        around = [loop for loop in self._chain if block in loop]
        made = Operation(
            syntax.bare(base) if base[0] in "%@" else base,
            memory.value is not None,
            subscripts,
            extents,
            size,
            tuple(self._names[loop.header] for loop in around if loop.header in self._names),
            statement=block,
            in_memory=True,
            overlaps=frozenset(),
            conditional=not graph.dominates(block, around[-1].latches[0]),
            in_place=False,
            reduces=False,
            block=block,
        )
        return made, base

    def _declared(self, memory: Access, base: str, size: int, block: str) -> _Shape | None:
        """The dimensions of the type, if one `getelementptr` leads from the base to the cell."""
        if memory.address[0] != "%" or not isinstance(
            op := self._routine.op(memory.address), Address
        ):
            return None
        (start, *indices), kind = op.operands, self._source.layout.type(op.element)
        extents: list[Linear | None] = [None]
        while isinstance(kind, ArrayOf) and size_of(kind.element):
            extents.append(Linear(size_of(kind) // size_of(kind.element)))
            kind = kind.element
        if start.value != base or len(extents) != len(indices) or size_of(kind) != size:
            return None
        skipped = indices[0].value == "0" and len(indices) > 1
        subscripts = (self._linear(self._evolution.of(i.value), block) for i in indices[skipped:])
        return tuple(subscripts), tuple(extents[skipped:])

    def _inferred(self, offset: Value, size: int, block: str) -> _Shape:
        """One dimension, and one more for each parameter by which the counters are multiplied."""
        if any(factor % size for _, factor in offset.all_terms):
            return (None,), (None,)
        terms = [(set(term), term, factor // size) for term, factor in offset.all_terms]
        loops = self._names.keys()
        strides = {frozenset(names - loops) for names, _, _ in terms if names & loops}
        ordered = sorted(strides | {frozenset()}, key=len, reverse=True)
        if any(len(outer - inner) != 1 or inner - outer for outer, inner in pairwise(ordered)):
            return (None,), (None,)
        parts = dict.fromkeys(ordered, Value())
        for names, term, factor in terms:
            stride, rest = next(s for s in ordered if s <= names), list(term)
            for name in stride:
                rest.remove(name)
            parts[stride] += polynomial([(tuple(rest), factor)])
        extents = (self._linear(atom(min(a - b)), block) for a, b in pairwise(ordered))
        return tuple(self._linear(part, block) for part in parts.values()), (None, *extents)

    def _linear(self, value: Value, block: str) -> Linear | None:
        """As seen from the block. A product of invariants is one parameter."""
        loops, parameters = {}, {}
        for term, factor in value.terms:
            if not term[1:] and term[0] in self._names and block in self._evolution.loops[term[0]]:
                loops[self._names[term[0]]] = factor
            elif all(self._evolution.is_invariant(atom(name), self._top) for name in term):
                parameters["*".join(term)] = factor
            else:
                return None
        return Linear(value.constant, loops, parameters)

    def _are_apart(self, one: str, other: str) -> bool:
        """Or the same, which is no overlap either."""
        kinds = {self._kind(one), self._kind(other)}
        return one == other or (
            "unknown" not in kinds and ("local" in kinds or kinds == {"global"})
        )

    def _kind(self, base: str) -> str:
        """A `local` object is one that no argument or global can point to."""
        if base[0] == "@":
            return "global"
        for parameter in self._routine.parameters:
            if parameter.name == base:
                return "local" if {"noalias", "byval"} & {*parameter.attributes} else "argument"
        made = self._routine.defining.get(base)
        is_fresh = made and (made.opcode == "alloca" or "noalias" in made.op.flags)
        return "local" if is_fresh else "unknown"

    def _may_pun(self, one: Instruction, other: Instruction) -> bool:
        """Whether their alias tags let them touch the same cell."""
        names = {tag_name(self._source.module, instruction) for instruction in (one, other)}
        pointers = all(name and names_pointer(name) for name in names)
        return len(names) == 1 or pointers or bool({None, "omnipotent char"} & names)
