"""`!llvm.loop`, which holds a loop's pragmas and promises, and is attached to its latches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.promises import without_attachments


def hint_of(routine: Routine, loop: NaturalLoop) -> str | None:
    """As for LLVM, a loop has the attachment only if all its latches do."""
    hint, *others = {routine.blocks[b].terminator.attachment("!llvm.loop") for b in loop.latches}
    return None if others else hint


def with_hints_of(before: Routine, after: Routine, headers: Mapping[str, str]) -> Routine:
    """Give each loop the hint that it had, and no other, whichever its latches now are.

    `headers` has the new header of each loop whose header has changed.
    """
    ends = (block.terminator for block in before.blocks.values())
    if not any(terminator.attachment("!llvm.loop") for terminator in ends):
        return after
    had = {headers.get(old.header, old.header): hint_of(before, old) for old in before.graph.loops}
    wanted: dict[str, set[str | None]] = defaultdict(set)
    for loop in after.graph.loops:
        for latch in loop.latches:
            wanted[latch].add(had.get(loop.header))
    blocks = dict(after.blocks)
    for name, block in after.blocks.items():
        hint = wanted[name].pop() if len(wanted[name]) == 1 else None
        if hint != block.terminator.attachment("!llvm.loop"):
            end = without_attachments(block.terminator, "!llvm.loop")
            attachments = (*end.attachments, hint) if hint else end.attachments
            blocks[name] = block.ending(replace(end, attachments=attachments))
    same = all(block is after.blocks[name] for name, block in blocks.items())
    return after if same else after.with_blocks(blocks)
