"""Turning `memset` and `memcpy` back into the inner loops that LLVM's optimiser made them from."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace

from polyloop.languages.llvm.read.polynomials import Polynomials
from polyloop.languages.llvm.text import attributes
from polyloop.languages.llvm.text.code import (
    BasicBlock,
    Code,
    Instruction,
    Namer,
    Phi,
    Routine,
    branch,
    inserted,
    jump,
    succeeded,
)
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.module import Module
from polyloop.tree.types import Float, Int


def expand_idioms(module: Module, routine: Routine, layout: Layout) -> Routine:
    """Expand each such call in a loop that fills or copies whole elements."""
    inside = routine.instructions(routine.graph.innermost)
    calls = [i for i in inside if i.calls("llvm.memset.p0", "llvm.memcpy.p0")]
    polynomials, elements = Polynomials(routine, layout), defaultdict(set)
    addresses = polynomials.addresses
    for instruction in routine.instructions() if calls else ():
        if memory := instruction.access:
            elements[addresses.of(memory.address).base].add(memory.type)
    for name, variable in module.globals.items() if calls else ():
        elements[name].update(re.findall(r"^\[.* x (\w+)\]+$", variable.type))
    for call in calls:
        target, source, length, volatile = call.op.operands
        bases = [addresses.of(p.value).base for p in (target, source) if p.type == "ptr"]
        kinds = set().union(*(elements[base] for base in bases)) or {f"i{8 * _alignment(call)}"}
        plain = volatile.value == "false" and (target.type, length.type) == ("ptr", "i64")
        if plain and len(kinds) == 1 and (source.type == "ptr" or source.value == "0"):
            kind = layout.type(spelling := kinds.pop())
            factors = (factor for _, factor in polynomials.of(length.value).all_terms)
            if isinstance(kind, Int | Float) and spelling != "i1":
                whole = all(factor % size_of(kind) == 0 for factor in factors)
                routine = _expanded(routine, call, spelling, size_of(kind)) if whole else routine
    return routine


def _alignment(call: Instruction) -> int:
    """What the call states for all its pointers, up to that of the widest element."""
    stated = [int(n) for a in call.op.operands if (n := attributes.argument(a.attributes, "align"))]
    return min(8, *stated) if len(stated) > call.calls("llvm.memcpy.") else 1


def _expanded(routine: Routine, call: Instruction, kind: str, size: int) -> Routine:
    name = next(name for name, b in routine.blocks.items() if call in b.instructions)
    block, namer = routine.blocks[name], Namer(routine)
    at, (target, source, length, _) = block.instructions.index(call), call.op.operands
    like = "%memcpy" if source.type == "ptr" else "%memset"
    header, body, rest = (namer.fresh(like, suffix) for suffix in ("", ".body", ".done"))
    count, index, more, following, into, out_of, value = (namer.fresh() for _ in range(7))
    align = min(size, _alignment(call))
    code = Code(namer, replace(call, attachments=call.only("!dbg")))
    code.add(f"ashr exact {length}, {size.bit_length() - 1}", count)
    start = *code.taken(), jump(header)
    code.add(f"icmp slt i64 {index}, {count}", more)
    test = *code.taken(), branch(more, body, rest)
    if source.type == "ptr":
        code.add(f"getelementptr {kind}, {source}, i64 {index}", out_of)
        code.add(f"load {kind}, ptr {out_of}, align {align}", value)
    else:
        value = "0" if kind[0] == "i" else "0.0"
    code.add(f"getelementptr {kind}, {target}, i64 {index}", into)
    code.add(f"store {kind} {value}, ptr {into}, align {align}")
    code.add(f"add nsw i64 {index}, 1", following)
    step, counter = (*code.taken(), jump(header)), Phi(index, "i64", {name: "0", body: following})
    blocks = {
        **routine.blocks,
        name: replace(block, instructions=(*block.instructions[:at], *start)),
    }
    succeeded(blocks, block.terminator.targets, name, rest)
    new = {
        header: BasicBlock((counter,), test, call.line),
        body: BasicBlock((), step, call.line),
        rest: BasicBlock((), block.instructions[at + 1 :], call.line),
    }
    names = list(blocks)
    behind = names[names.index(name) + 1 :]
    return routine.with_blocks(inserted(blocks, behind[0], new) if behind else blocks | new)
