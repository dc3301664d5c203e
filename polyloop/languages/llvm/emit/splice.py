"""Put generated code in place of loops. Functions without a replacement keep their bytes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from polyloop.errors import InputError, PolyloopError
from polyloop.languages.llvm.emit.statements import Fragment, fragment
from polyloop.languages.llvm.graph.merge import without_needless_blocks
from polyloop.languages.llvm.graph.ssa import restore_ssa, without_dead_code
from polyloop.languages.llvm.text.binding import BLOCK_PREFIX, IRProgram, LoopSite
from polyloop.languages.llvm.text.check import check
from polyloop.languages.llvm.text.code import BasicBlock, Namer, Routine, inserted
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.promises import without_attachments, without_memory_promises
from polyloop.tree.program import Program
from polyloop.tree.stmt import Block, Loop, Scop


def splice(program: Program, replacements: Mapping[Loop | Scop, Block]) -> bytes:
    """The module as assembly, with each of these loops replaced."""
    assert isinstance(program, IRProgram)
    return written(program.module, rewritten(program, replacements))


def require_expressible(program: Program, loop: Loop | Scop, replacement: Block) -> None:
    """Raise `Unknown` now, for this loop alone, where splicing would for the whole module."""
    assert isinstance(program, IRProgram) and isinstance(loop, Loop)
    site = program.sites[loop]()
    fragment(site, loop.after, replacement, Namer(site.routine))


def rewritten(program: IRProgram, replacements: Mapping[Loop | Scop, Block]) -> list[Routine]:
    """The routines that hold one of these loops, with it replaced."""
    chosen = {loop: site() for loop, site in program.sites.items() if loop in replacements}
    changed = []
    for routine in dict.fromkeys(site.routine for site in chosen.values()):
        namer, blocks = Namer(routine), dict(routine.blocks)
        for loop, site in chosen.items():
            if site.routine is routine:
                blocks = _linked(
                    blocks, site, fragment(site, loop.after, replacements[loop], namer)
                )
        result = without_dead_code(restore_ssa(routine.with_blocks(blocks)))
        result = without_needless_blocks(result, BLOCK_PREFIX)
        changed.append(without_memory_promises(program.module, result))
    return changed


def written(module: Module, changed: Iterable[Routine]) -> bytes:
    """The module with these routines, once LLVM's verifier has accepted it."""
    routines = list(changed)
    text = module.written(routines)
    try:
        if routines:
            check(text, "the output")
    except InputError as error:
        raise PolyloopError(f"polyloop generated invalid IR, which is a bug: {error}") from error
    return text


def _linked(blocks: dict[str, BasicBlock], site: LoopSite, new: Fragment) -> dict[str, BasicBlock]:
    """The preheader enters the fragment, and only the fragment enters the old loop."""
    loop, entry = site.routine.graph.loop(site.header), site.routine.graph.entry
    [preheader] = loop.entering
    first = {site.header: next(iter(new.blocks))}
    blocks[preheader] = blocks[preheader].ending(blocks[preheader].terminator.renamed(first))
    blocks[site.header] = blocks[site.header].renamed({preheader: new.original})
    for name in loop.exits:
        phis = (
            replace(p, incoming={**p.incoming, **new.inputs[p.result]}) for p in blocks[name].phis
        )
        blocks[name] = replace(blocks[name], phis=tuple(phis))
    blocks[entry] = replace(blocks[entry], instructions=(*new.slots, *blocks[entry].instructions))
    if any(i.calls("llvm.lifetime.") for i in site.routine.instructions(loop.blocks)):
        # The fragment has no markers, and without any a slot lives as long as the function.
        for name, block in blocks.items():
            kept = (i for i in block.instructions if not i.calls("llvm.lifetime."))
            blocks[name] = replace(block, instructions=tuple(kept))
    if any(i.calls("llvm.experimental.noalias.") for i in site.routine.instructions(loop.blocks)):
        # Nor does it declare scopes, and one that is not declared would hold for the function.
        for name, block in blocks.items():
            kept = (without_attachments(i, "!alias.scope", "!noalias") for i in block.instructions)
            blocks[name] = replace(block, instructions=tuple(kept))
    return inserted(blocks, site.header, new.blocks)
