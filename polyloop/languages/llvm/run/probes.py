"""Put a probe after every comparison and before every branch of IR, and find the new loops."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from itertools import pairwise

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.emit.kernels import kernels_of
from polyloop.languages.llvm.run.checks import DECLARATION, Checker
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import BLOCK_PREFIX, IRProgram
from polyloop.languages.llvm.text.code import Code, Instruction, Namer, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import Branch, Compare, Operand, real_value
from polyloop.languages.probes import TYPE_LIMITS, Probe, Probed, Rewrite

_DECLARATIONS = (
    DECLARATION,
    "declare void @polyloop_branch(i32, i32)",
    "declare void @polyloop_integers(i32, i32, i64, i64)",
    "declare void @polyloop_reals(i32, i32, double, double)",
)


def probe_ir(program: IRProgram, functions: Collection[str], known: Collection[Hashable]) -> Probed:
    """Probe and check these functions. Code is new unless its pieces are `known`."""
    module, probed = program.module, Probed()
    messages: dict[str, int] = {}
    routines = []
    for name in (name for name in program.symbols if name in functions):
        routine = program.routine(name)
        parts = routine, *kernels_of(module, routine)
        probed.constants[name] = [value for part in parts for value in _constants(module, part)]
        for part in parts:
            with_probes = _Routine(program, name, part, probed, known).with_probes()
            routines.append(Checker(program, with_probes, messages).checked())
    lines = [module.written(routines).decode(errors="surrogateescape"), *_DECLARATIONS]
    for message, number in messages.items():
        text = syntax.escaped(f"{message}\0")
        lines.append(f'@polyloop_message_{number} = constant [{len(text) // 3} x i8] c"{text}"')
    probed.text = "\n".join(lines)
    return probed


def _constants(module: Module, routine: Routine) -> Iterator[int | float]:
    ranges = (item for i in routine.instructions() for item in module.items(i.node("!range")))
    words = [*syntax.tokens(routine.header), *routine.words(), *syntax.tokens(" ".join(ranges))]
    for word in (word for before, word in pairwise(words) if before != "align"):
        if word in TYPE_LIMITS:
            yield TYPE_LIMITS[word]
        elif word.removeprefix("-").isdecimal():
            yield int(word)
        elif (real := real_value(word)) is not None:
            yield real


class _Routine:
    def __init__(
        self,
        program: IRProgram,
        name: str,
        routine: Routine,
        probed: Probed,
        known: Collection[Hashable],
    ) -> None:
        self.origin = program.origin
        self.name, self.routine, self.probed, self.known = name, routine, probed, known
        self.code, graph = Code(Namer(routine), stem="%verify"), routine.graph
        self.generated = {block for block in graph.order if block.startswith(BLOCK_PREFIX)}
        self.old = [
            loop
            for loop in graph.loops
            if self._is_known(loop.blocks) or self.generated
            if self.generated.isdisjoint(loop.blocks)
        ]
        kept = {block for loop in self.old if not loop.parent for block in loop.blocks}
        self.new = self.generated or set(graph.order) - kept
        if self._is_known(graph.order):
            self.new = set()
        self.entries: dict[str, int] = {}

    def _is_known(self, blocks: Collection[str]) -> bool:
        """Whether the other version has the same code, but for the numbering of its values."""
        lines = [self.routine.name]
        for name in blocks:
            block = self.routine.blocks[name]
            lines += (f"{phi.result} {sorted(phi.incoming.values())}" for phi in block.phis)
            lines += (f"{i.result} {i.text}" for i in block.instructions if i.opcode != "debug")
        numbers: dict[str, int] = {}
        text = "\n".join(lines)
        piece = re.sub(r"%\d+\b", lambda m: f"%{numbers.setdefault(m[0], len(numbers))}", text)
        self.probed.pieces.add(piece)
        return piece in self.known

    def with_probes(self) -> Routine:
        routine, blocks = self.routine, dict(self.routine.blocks)
        for name in routine.graph.order:
            *body, last = blocks[name].instructions
            for instruction in body:
                self.code.instructions.append(instruction)
                if isinstance(op := instruction.op, Compare) and instruction.type == "i1":
                    self._compare(
                        name, instruction, instruction.text, instruction.result, *op.operands
                    )
            if not any(instruction.is_musttail for instruction in body):
                self._leave(name, last)
            blocks[name] = replace(blocks[name], instructions=(*self.code.taken(), last))
        self._rewrites()
        return routine.with_blocks(blocks)

    def _add(self, block: str, instruction: Instruction, text: str) -> int:
        return self.probed.add(
            Probe(self.name, self.origin(instruction.line).line, text, block in self.new)
        )

    def _compare(
        self, block: str, at: Instruction, text: str, outcome: str | None, *operands: Operand
    ) -> None:
        code, kind = self.code, operands[0].type
        if kind in ("float", "double"):
            callee, wide, convert = "reals", "double", "fpext"
        elif kind == "ptr" or 0 < syntax.bits_of(kind) <= 64:
            callee, wide, convert = "integers", "i64", "ptrtoint" if kind == "ptr" else "sext"
        else:
            return
        # A probe may look at poison, which `freeze` keeps from being reported.
        outcome = code.add(f"zext i1 {code.add(f'freeze i1 {outcome}')} to i32")
        values = [code.add(f"freeze {operand}") for operand in operands]
        if kind != wide:
            values = [code.add(f"{convert} {kind} {value} to {wide}") for value in values]
        passed = ", ".join(f"{wide} {value}" for value in values)
        probe = self._add(block, at, text)
        code.add(f"call void @polyloop_{callee}(i32 {probe}, i32 {outcome}, {passed})")

    def _leave(self, block: str, last: Instruction) -> None:
        """Every block gets a probe, which also bounds the steps of any cycle."""
        outcome, text = "1", ""
        if isinstance(last.op, Branch) and len(last.targets) > 1:
            tested = last.op.tested
            if last.opcode == "switch":
                for value, _ in last.op.table:
                    test = f"icmp eq {tested}, {value}"
                    equal = self.code.add(test)
                    self._compare(block, last, test, equal, tested, Operand(tested.type, value))
            else:
                frozen = self.code.add(f"freeze {tested}")
                outcome = self.code.add(f"zext i1 {frozen} to i32")
                made = self.routine.op(tested.value)
                is_named = tested.value[0] == "%" and not isinstance(made, Compare)
                text = f"br {tested}" if is_named else ""
        probe = self._add(block, last, text)
        self.entries[block] = probe
        self.code.add(f"call void @polyloop_branch(i32 {probe}, i32 {outcome})")

    def _rewrites(self) -> None:
        """One new loop must run, and so must each alternative to an old nest."""
        graph = self.routine.graph
        self._require(graph.entry, self._innermost(graph.entry))
        for loop in self.old:
            way, choices = loop.header, loop.entering
            while len(choices) == 1 and len(graph.successors(choices[0])) == 1:
                way, choices = choices[0], graph.predecessors(choices[0])
            for block in (block for block in choices if block in self.new):
                for other in (b for b in graph.successors(block) if b != way):
                    taken = [other] if self.generated else []
                    self._require(block, self._innermost(other) or taken)

    def _innermost(self, dominator: str) -> list[str]:
        """A block that only an iteration reaches, for each new innermost loop below this one."""
        graph = self.routine.graph
        parents = {loop.parent for loop in graph.loops}

        def is_new(loop: NaturalLoop) -> bool:
            return not self.new.isdisjoint(loop.blocks) and loop not in parents

        loops = (loop for loop in graph.loops if graph.dominates(dominator, loop.header))
        return [latch for loop in loops if is_new(loop) for latch in loop.latches]

    def _require(self, at: str, blocks: list[str]) -> None:
        probes = [self.entries[block] for block in blocks if block in self.entries]
        if edges := tuple((probe, outcome) for probe in probes for outcome in (False, True)):
            line = self.origin(self.routine.blocks[at].line).line
            self.probed.rewrites.append(Rewrite(self.name, line, edges))
