"""Put generated code in place of loops. Functions without a replacement keep their bytes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from polyloop.errors import InputError, Internal, contained
from polyloop.languages.language import Misprinted
from polyloop.languages.llvm.emit.kernels import outlined, with_own_scope
from polyloop.languages.llvm.emit.regions import Region, region_of
from polyloop.languages.llvm.emit.statements import Fragment, fragment
from polyloop.languages.llvm.emit.target import fitted, with_legal_vectors
from polyloop.languages.llvm.emit.trips import with_trip_counts
from polyloop.languages.llvm.graph.merge import without_needless_blocks
from polyloop.languages.llvm.graph.ssa import restore_ssa, without_dead_code
from polyloop.languages.llvm.readback.compare import Reading, change_outside, read_back
from polyloop.languages.llvm.readback.marks import Marks, Planned, taken_out
from polyloop.languages.llvm.text.binding import BLOCK_PREFIX, IRProgram
from polyloop.languages.llvm.text.code import BasicBlock, Namer, Routine, inserted
from polyloop.languages.llvm.text.layout import Layout
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.languages.llvm.text.promises import without_attachments, without_memory_promises
from polyloop.tree.program import Program
from polyloop.tree.stmt import Block, Loop, Scop

_Piece = tuple[Loop | Scop, Region, Block]
"""The code for a region, and the nest of which it is all or a part."""


def splice(program: Program, replacements: Mapping[Loop | Scop, Block]) -> bytes:
    """The module as assembly, with each of these loops replaced."""
    assert isinstance(program, IRProgram)
    return spliced(program, replacements).text


class Spliced(NamedTuple):
    """The module's text, the routines that changed in it, and how each nest read back."""

    text: bytes
    routines: list[Routine]
    readings: list[Reading]


def spliced(
    program: IRProgram, replacements: Mapping[Loop | Scop, Block], in_place: bool = False
) -> Spliced:
    """Raises `Misprinted` for a nest whose code is not valid, or is not what was meant.

    With `in_place`, no kernel becomes a function of its own.
    """
    try:
        with contained():
            return _spliced(program, replacements, in_place)
    except Internal as fault:
        if not replacements or (isinstance(fault, Misprinted) and fault.region):
            raise
        # The fault is that of a nest which fails alone, or else one must give way.
        for loop in replacements if len(replacements) > 1 else ():
            spliced(program, {loop: replacements[loop]}, in_place)
        problem = fault.problem if isinstance(fault, Misprinted) else fault.message
        raise Misprinted(problem, next(iter(replacements))) from fault


def _spliced(
    program: IRProgram, replacements: Mapping[Loop | Scop, Block], in_place: bool
) -> Spliced:
    module, kernels = program.module, list[Routine]()
    pieces: dict[Routine, list[_Piece]] = defaultdict(list)
    for stmt in sorted(replacements, key=lambda stmt: stmt.origin.start):
        region = _region(program, stmt)
        block = fitted(region.site, replacements[stmt])
        block, kernel = (block, None) if in_place else outlined(region, block, len(kernels))
        pieces[region.site.routine].append((stmt, region, block))
        if kernel:
            kernels.append(kernel.region.site.routine)
            pieces[kernels[-1]].append((stmt, *kernel))
    routines, nests, metadata = [], [], list[str]()
    for routine, own in pieces.items():
        result, planned = _with_pieces(module, routine, own)
        if routine in kernels:
            result, nodes = with_own_scope(module, result, len(metadata))
            metadata += nodes
        routines.append(with_legal_vectors(module, result))
        nests += [(plan, marks, result) for plan, marks in planned]
    text, module = written(module, routines, metadata)
    layout, readings = Layout(module), []
    for plan, marks, meant in nests:
        readings.append(read_back(plan, marks, meant, module.defined[meant.name], layout))
        if problem := readings[-1].problem:
            raise Misprinted(problem, plan.region)
    return Spliced(text, routines, readings)


def _with_pieces(
    module: Module, routine: Routine, pieces: Sequence[_Piece]
) -> tuple[Routine, list[tuple[Planned, Marks]]]:
    """The new function, and the pieces in it that can be reached."""
    if "Fortran" in module.debug.unit.get("language", ""):
        routine = with_trip_counts(routine)
    namer, blocks, planned = Namer(routine), dict(routine.blocks), []
    for stmt, region, block in pieces:
        new = fragment(region, block, namer)
        blocks = _linked(blocks, region, new)
        planned.append(Planned(stmt, region.after, region.site, block, new.variables))
    result = without_dead_code(restore_ssa(routine.with_blocks(blocks)))
    result, marks = taken_out(without_needless_blocks(result, BLOCK_PREFIX))
    reached = [(plan, marks[plan.site]) for plan in planned if plan.site in marks]
    return without_memory_promises(module, result), reached


def require_expressible(program: Program, loop: Loop | Scop, replacement: Block) -> None:
    """Raise `Unknown` now, for this loop alone, where splicing would for the whole module."""
    assert isinstance(program, IRProgram)
    region = _region(program, loop)
    fragment(region, fitted(region.site, replacement), Namer(region.site.routine))


def _region(program: IRProgram, stmt: Loop | Scop) -> Region:
    region = region_of(program, stmt)
    assert region, "only loops that make a region are joined"
    return region


def written(
    module: Module, changed: Iterable[Routine], metadata: Sequence[str] = ()
) -> tuple[bytes, Module]:
    """The text with these routines, and what it parses as. LLVM's verifier has accepted it."""
    routines = list(changed)
    text = module.written(routines) + "".join(f"\n{node}" for node in metadata).encode()
    text += b"\n" if metadata else b""
    try:
        again = parse_module(text, "the output") if routines else module
    except InputError as error:
        raise Misprinted(str(error)) from error
    if problem := change_outside(module, again, [routine.name for routine in routines], metadata):
        raise Misprinted(problem)
    return text, again


def _linked(blocks: dict[str, BasicBlock], region: Region, new: Fragment) -> dict[str, BasicBlock]:
    """The preheader enters the fragment, and only the fragment enters the old loop."""
    site, entry = region.site, region.site.routine.graph.entry
    preheader = site.routine.graph.idom[site.header]
    first = {site.header: next(iter(new.blocks))}
    blocks[preheader] = blocks[preheader].ending(blocks[preheader].terminator.renamed(first))
    blocks[site.header] = blocks[site.header].renamed({preheader: new.original})
    for name in dict.fromkeys(edge.block for edge in site.exits.values()):
        phis = (
            replace(p, incoming={**p.incoming, **new.inputs[p.result]}) for p in blocks[name].phis
        )
        blocks[name] = replace(blocks[name], phis=tuple(phis))
    blocks[entry] = replace(blocks[entry], instructions=(*new.slots, *blocks[entry].instructions))
    if any(i.calls("llvm.lifetime.") for i in region.instructions):
        # The fragment has no markers, and without any a slot lives as long as the function.
        for name, block in blocks.items():
            kept = (i for i in block.instructions if not i.calls("llvm.lifetime."))
            blocks[name] = replace(block, instructions=tuple(kept))
    if any(i.calls("llvm.experimental.noalias.") for i in region.instructions):
        # Nor does it declare scopes, and one that is not declared would hold for the function.
        for name, block in blocks.items():
            kept = (without_attachments(i, "!alias.scope", "!noalias") for i in block.instructions)
            blocks[name] = replace(block, instructions=tuple(kept))
    return inserted(blocks, site.header, new.blocks)
