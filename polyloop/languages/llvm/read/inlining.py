"""The bodies of helpers in place of the calls that loops make to them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from polyloop import limits
from polyloop.languages.llvm.graph.ssa import restore_ssa
from polyloop.languages.llvm.read.effects import is_marker
from polyloop.languages.llvm.read.naming import Names
from polyloop.languages.llvm.read.normalize import normalize
from polyloop.languages.llvm.read.obstacles import obstacles_in
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.binding import BLOCK_PREFIX, INLINED_PREFIX, named
from polyloop.languages.llvm.text.code import (
    BasicBlock,
    Instruction,
    Namer,
    Routine,
    copy,
    jump,
    succeeded,
)
from polyloop.languages.llvm.text.ops import Allocation, integer_value

# The attributes by which the same instructions compile to something else.
_SETTINGS = re.compile(r'"(target-features|denormal.*|.*-fp-math)"|strictfp|null_pointer_is_valid')
_COPYING = frozenset({"byval", "inalloca", "preallocated"})


class Inliner:
    """`prepare` gives a callee in normal form."""

    def __init__(self, source: Source, prepare: Callable[[str], Routine]) -> None:
        self._source, self._effects, self._module = source, source.effects, source.module
        self._prepare = prepare
        self._bodies: dict[str, Routine | None] = {}
        self._depth = 0

    def in_loops(self, routine: Routine) -> Routine:
        """The same object if there is nothing to inline."""
        return self._within(routine, list(routine.graph.innermost))

    def _within(self, routine: Routine, blocks: list[str]) -> Routine:
        before, room = routine, limits.INLINED_NODES
        for call in [call for call in routine.instructions(blocks) if call.callee]:
            callee = self._callee(call, before)
            if callee and (size := _size(callee)) <= room:
                routine, room = self._inlined(routine, call, callee), room - size
        return before if routine is before else normalize(restore_ssa(routine))

    def _callee(self, call: Instruction, caller: Routine) -> Routine | None:
        module, found = self._module, self._module.defined.get(call.callee or "")
        if found is None or found.obstacle or module.is_interposable(found):
            return None
        kinds = [argument.type for argument in call.op.operands]
        if kinds != [p.type for p in found.parameters] or call.type != found.result:
            return None
        if found.signature.is_variadic or call.is_musttail:
            return None
        if self._effects.is_pure(call) and call.type[0] not in "ip":
            return None  # It is no subscript, and reads better as a call.
        as_call = replace(call, opcode="call")
        if _COPYING & module.argument_attributes(call).keys() or self._is_refused(as_call):
            return None
        if self._settings(found) != self._settings(caller):
            return None
        if found.name not in self._bodies and self._depth < limits.CALL_DEPTH:
            self._bodies[found.name] = None  # which is the answer for a recursive function
            self._depth += 1
            body = self._prepare(found.name)
            body = self._within(body, list(body.blocks))
            self._bodies[found.name] = body if self._is_plain(body) else None
            self._depth -= 1
        return self._bodies.get(found.name)

    def _settings(self, routine: Routine) -> set[str]:
        found = self._module.function_attributes(routine.name)
        return {text for name, text in found.items() if _SETTINGS.fullmatch(name)}

    def _is_refused(self, instruction: Instruction) -> bool:
        return any(obstacles_in(instruction, self._source))

    def _is_plain(self, body: Routine) -> bool:
        """Whether a model could tell all that it does, on the paths that return."""
        graph = body.graph
        ends = [name for name, block in body.blocks.items() if block.terminator.opcode == "ret"]
        returning = graph.reaching(ends)
        if not ends or graph.irreducible or any(b.startswith(BLOCK_PREFIX) for b in body.blocks):
            return False
        for name, block in body.blocks.items():
            for instruction in block.instructions:
                if isinstance(instruction.op, Allocation):
                    count = instruction.op.count
                    if name != graph.entry or (count and integer_value(count.value) is None):
                        return False
                elif instruction.opcode in ("ret", "unreachable") or is_marker(instruction):
                    continue
                elif (
                    instruction.is_musttail
                    or self._is_refused(instruction)
                    or (name in returning and self._effects.is_opaque(instruction))
                ):
                    return False
        return True

    def _inlined(self, routine: Routine, call: Instruction, callee: Routine) -> Routine:
        """Each return assigns the call's result, so SSA form must be restored."""
        places = (
            (n, at, i) for n, b in routine.blocks.items() for at, i in enumerate(b.instructions)
        )
        home, at = next((name, at) for name, at, other in places if other is call)
        namer, known = Namer(routine), Names(self._source, callee).known
        label = INLINED_PREFIX + re.sub(r"[^\w.]", "_", callee.name, flags=re.ASCII)
        names = {name: namer.fresh(label) for name in callee.blocks}
        names |= {v: namer.fresh(named(own) if (own := known([v])) else v) for v in callee.homes}
        names |= {p.name: a.value for p, a in zip(callee.parameters, call.op.operands, strict=True)}
        behind = namer.fresh(home, ".resumed")
        slots: list[Instruction] = []
        new: dict[str, BasicBlock] = {}
        for name, original in callee.blocks.items():
            copied = original.renamed(names)
            phis = tuple(replace(phi, result=names[phi.result]) for phi in copied.phis)
            code: list[Instruction] = []
            for instruction in self._copies(copied, call, names, behind):
                (slots if instruction.opcode == "alloca" else code).append(instruction)
            new[names[name]] = BasicBlock(phis, tuple(code), call.line)
        onwards, unwinding = routine.blocks[home].instructions[at + 1 :], []
        if call.opcode == "invoke":
            onwards = (replace(jump(call.targets[0]), line=call.line),)
            unwinding = self._unwinding(new, call.targets[1], namer)
        new[behind] = BasicBlock((), onwards, call.line)
        start = replace(jump(names[callee.graph.entry]), line=call.line)
        blocks = {}
        for name, old in routine.blocks.items():
            if name == home:
                old = replace(old, instructions=(*old.instructions[:at], start))
            sources = unwinding if old.is_landing_pad else [behind]
            phis = tuple(
                replace(phi, incoming=_moved(dict(phi.incoming), home, sources)) for phi in old.phis
            )
            hoisted = slots if name == routine.graph.entry else []
            blocks[name] = BasicBlock(phis, (*hoisted, *old.instructions), old.line)
            blocks |= new if name == home else {}
        return routine.with_blocks(blocks)

    def _copies(
        self, block: BasicBlock, call: Instruction, names: dict[str, str], behind: str
    ) -> Iterator[Instruction]:
        """The code at the call's position, without what it says of the callee's own run."""
        for instruction in (i for i in block.instructions if not is_marker(i)):
            tag = () if self._module.has_tags_by_function else instruction.only("!tbaa")
            text = instruction.text.removeprefix("tail ").removeprefix("notail ")
            if instruction.opcode == "ret":
                if call.result:
                    yield copy(call.result, call.type, instruction.op.values[0])
                instruction, text = jump(behind), jump(behind).text
            yield replace(
                instruction,
                result=instruction.result and names[instruction.result],
                text=text,
                attachments=(*call.only("!dbg"), *tag),
                line=call.line,
            )

    def _unwinding(self, blocks: dict[str, BasicBlock], pad: str, namer: Namer) -> list[str]:
        """Send exceptions to `pad`, and give the blocks that do."""
        found, pending = [], list(blocks)
        while pending:
            block = blocks[name := pending.pop()]
            for at, call in enumerate(block.instructions):
                if call.opcode == "call" and self._effects.may_throw(call):
                    rest = namer.fresh(name)
                    text = (
                        f"invoke{call.text.removeprefix('call')} to label {rest} unwind label {pad}"
                    )
                    code = (*block.instructions[:at], replace(call, opcode="invoke", text=text))
                    blocks[name] = replace(block, instructions=code)
                    succeeded(blocks, block.terminator.targets, name, rest)
                    blocks[rest] = BasicBlock((), block.instructions[at + 1 :], block.line)
                    found.append(name)
                    pending.append(rest)
                    break
        return found


def _moved(incoming: dict[str, str], old: str, new: list[str]) -> dict[str, str]:
    if old in incoming:
        incoming |= dict.fromkeys(new, incoming.pop(old))
    return incoming


def _size(routine: Routine) -> int:
    return sum(instruction.opcode != "debug" for instruction in routine.instructions())
