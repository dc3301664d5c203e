"""Giving Fortran's loops the version for contiguous arrays that flang would have given them.

    do i: y(i) = ...   ->   if (y.stride1 == 8) { the loop with that constant } else { the loop }

flang does this at -O3 to loops over assumed-shape arguments, before LLVM sees them, and few of
them get vectors without it. The IR that is read has each loop only once. So this is done to the
output, or else the loops that are left alone would be several times slower than in a plain build.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.handles import STRIDE
from polyloop.languages.llvm.emit.splice import written
from polyloop.languages.llvm.graph.ssa import restore_ssa, without_dead_code
from polyloop.languages.llvm.read.addresses import Addresses
from polyloop.languages.llvm.read.descriptors import loaded_from
from polyloop.languages.llvm.read.naming import Names
from polyloop.languages.llvm.read.normalize import normalize
from polyloop.languages.llvm.read.references import Loads, with_shapes_loaded
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.binding import BLOCK_PREFIX, SHAPE_PREFIX
from polyloop.languages.llvm.text.code import BasicBlock, Code, Namer, Routine, branch, inserted
from polyloop.languages.llvm.text.layout import size_of
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.tree.types import Record

_LABEL = f"{BLOCK_PREFIX}contiguous"


def with_contiguous_loops(ir: bytes) -> bytes:
    """IR that has these versions already stays as it is."""
    if b"dataLocation" not in ir or _LABEL.encode() in ir:
        return ir
    source = Source(parse_module(ir, "the output"), located=False)
    routines = (source.module.defined[name] for name in source.functions if source.is_fortran)
    changed = [new for routine in routines if (new := _versioned(source, routine))]
    return written(source.module, changed)[0] if changed else ir


def _versioned(source: Source, routine: Routine) -> Routine | None:
    if routine.obstacle or not routine.graph.loops:
        return None
    names, arguments = Names(source, routine), [parameter.name for parameter in routine.parameters]
    arrays = {p: (names.of([p]), kind) for p in arguments if (kind := names.assumed_shape(p))}
    sizes = {
        (argument, field.offset): size
        for argument, (_, kind) in arrays.items()
        if not isinstance(kind.target, Record)
        for field in kind.fields
        if field.name == f"{STRIDE}1" and (size := size_of(kind.target))
    }
    if not sizes:
        return None
    routine = with_shapes_loaded(normalize(routine), source.layout, arrays)
    addresses, graph = Addresses(routine, source.layout), routine.graph
    numbers = (value for value, made in routine.defining.items() if made.type == "i64")
    cells = ((value, loaded_from(routine, addresses, value)) for value in numbers)
    strides = {value: cell for value, cell in cells if cell and cell in sizes}
    entry, blocks = Loads(routine, routine.span.start + 1, SHAPE_PREFIX), dict(routine.blocks)
    for loop in graph.loops:
        factors = (
            v for i in routine.instructions(loop.blocks) if i.opcode == "mul" for v in i.uses
        )
        own = {value: strides[value] for value in factors if value in strides}
        if own and loop.is_simplified and all(graph.innermost[b] is loop for b in loop.blocks):
            code, test = Code(entry.code.namer), "true"
            for cell in dict.fromkeys(own.values()):
                # What stands in for the stride of an absent argument has no value.
                stride = code.add(f"freeze i64 {entry.load(*cell, 'i64', STRIDE).result}")
                test = code.add(
                    f"and i1 {test}, {code.add(f'icmp eq i64 {stride}, {sizes[cell]}')}"
                )
            constants = {value: str(sizes[cell]) for value, cell in own.items()}
            blocks, first = _with_copy(blocks, loop, constants, code.namer)
            [before] = loop.entering
            blocks[before] = blocks[before].ending(
                *code.instructions, branch(test, first, loop.header)
            )
    if not entry.code.instructions:
        return None
    return without_dead_code(
        restore_ssa(entry.with_spare(routine.with_blocks(blocks), entry.code.instructions))
    )


def _with_copy(
    blocks: Mapping[str, BasicBlock], loop: NaturalLoop, values: Mapping[str, str], namer: Namer
) -> tuple[dict[str, BasicBlock], str]:
    """With a copy of the loop that uses these values, and its header. It awaits `restore_ssa`."""
    labels = {name: namer.fresh(_LABEL) for name in blocks if name in loop}
    copies = {new: blocks[old].renamed({**labels, **values}) for old, new in labels.items()}
    result = inserted(blocks, loop.header, copies)
    for source, target in loop.exit_edges:
        phis = result[target].phis
        more = (
            replace(p, incoming={**p.incoming, labels[source]: p.incoming[source]}) for p in phis
        )
        result[target] = replace(result[target], phis=tuple(more))
    return result, labels[loop.header]
