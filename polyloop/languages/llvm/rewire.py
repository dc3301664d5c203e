"""What only LLVM IR has: facts about the control-flow graph, its drawing, and passes over it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from polyloop.api.nest import Nest
from polyloop.api.table import Table
from polyloop.cfg.draw import to_dot
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import InputError, Refused
from polyloop.languages.llvm.emit.splice import rewritten, written
from polyloop.languages.llvm.graph.outcome import Outcome, irreducible
from polyloop.languages.llvm.graph.rotate import rotate_loops
from polyloop.languages.llvm.graph.ssa import is_lcssa
from polyloop.languages.llvm.graph.unify import unify_exits
from polyloop.languages.llvm.text.binding import IRProgram
from polyloop.languages.llvm.text.check import check
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.syntax import bare
from polyloop.nest.model import Remark
from polyloop.passes.text import Step
from polyloop.tree.program import Program
from polyloop.tree.stmt import Block, Loop, Scop


@dataclass(frozen=True)
class LoopFacts:
    """A natural loop as the file has it. Blocks are named without their `%`."""

    function: str
    line: int
    depth: int
    header: str
    immediate_dominator: str
    preheader: str | None
    blocks: tuple[str, ...]
    latches: tuple[str, ...]
    exiting: tuple[str, ...]
    exits: tuple[str, ...]
    rotated: bool
    simplified: bool
    lcssa: bool


@dataclass(frozen=True)
class IrreducibleRegion:
    function: str
    line: int
    blocks: tuple[str, ...]

    def __str__(self) -> str:
        return f"in {self.function}: {irreducible(self.blocks)}, is left alone"


def loop_facts(program: Program, function: str | None = None) -> Table[LoopFacts]:
    routines = _routines(program, function)
    return Table(
        (_facts(routine, loop) for routine in routines for loop in routine.graph.loops),
        {
            "header": lambda loop: "  " * (loop.depth - 1) + loop.header,
            "preheader": lambda loop: loop.preheader or "-",
            "latches": lambda loop: " ".join(loop.latches),
            "exiting": lambda loop: " ".join(loop.exiting) or "-",
            "exit blocks": lambda loop: " ".join(loop.exits) or "-",
            "rotated": lambda loop: "yes" if loop.rotated else "no",
            "simplified": lambda loop: "yes" if loop.simplified else "no",
            "LCSSA": lambda loop: "yes" if loop.lcssa else "no",
        },
        empty="no loops",
    )


def irreducible_regions(program: Program, function: str | None = None) -> list[IrreducibleRegion]:
    return [
        IrreducibleRegion(routine.name, routine.blocks[region[0]].line, tuple(map(bare, region)))
        for routine in _routines(program, function)
        for region in routine.graph.irreducible
    ]


def draw(program: Program, function: str | None = None) -> str:
    """The control-flow graphs in Graphviz's language."""
    return to_dot({routine.name: routine.graph for routine in _routines(program, function)})


CFG_PASSES = {"rotate": "Rotated", "unify-exits": "UnifiedExits"}
"""The passes that work on any reducible function, and the remark for a loop that each changes."""


@dataclass(frozen=True, eq=False, repr=False)
class _RewiredNest(Nest):
    """A nest, modelled or not, with what passes over the graph had to say about its loops."""

    _notes: tuple[Remark, ...] = ()

    @property
    def remarks(self) -> tuple[Remark, ...]:
        return (*super().remarks, *self._notes)

    @property
    def changed(self) -> bool:
        return super().changed or any(note.applied for note in self._notes)


def rewire(
    program: Program,
    replacements: Mapping[Loop | Scop, Block],
    nests: Sequence[Nest],
    steps: Sequence[Step],
) -> tuple[bytes, list[Nest]]:
    """Splice in the replacements, and run `steps` on the graphs of the nests' functions."""
    assert isinstance(program, IRProgram)
    originals = {routine.name: routine for routine in program.module.routines}
    routines = originals | {r.name: r for r in rewritten(program, replacements)}
    # An inner nest follows the unmodelled loop around it, and so has the last word.
    owners = {loop.origin.line: nest for nest in nests for loop, _ in nest._source.loops()}
    notes: dict[Nest, list[Remark]] = defaultdict(list)
    for step in steps:
        lines = {line for name in step.arguments for line in _lines_named(name, nests, program)}
        for function in dict.fromkeys(nest.function for nest in nests):
            routine = routines[function]
            first = next(nest for nest in nests if nest.function == function)
            if routine.is_oversized:
                message = f"is in a function that {routine.obstacle}"
                outcome = Outcome(f"%{first.loops[0]}", message, refused=True)
                if first.line in lines or not lines:
                    notes[first].append(_remark(step, outcome, program, first.line))
                continue
            starts = {loop.header: routine.blocks[loop.header].line for loop in routine.graph.loops}
            chosen = {header for header, line in starts.items() if line in lines or not lines}
            routines[function], outcomes = (
                rotate_loops(program.module, routine, chosen)
                if step.name == "rotate"
                else unify_exits(routine, chosen)
            )
            for outcome in outcomes:
                line = starts[outcome.header]
                notes[owners.get(line, first)].append(_remark(step, outcome, program, line))
    changed = (routine for name, routine in routines.items() if routine is not originals[name])
    results = [_RewiredNest(n._site, n._inner, n.reason, tuple(notes[n])) for n in nests]
    return written(program.module, changed), list(results)


def _lines_named(name: str, nests: Sequence[Nest], program: Program) -> set[int]:
    """Where the loops with this counter or header start."""
    lines = {
        loop.origin.line
        for nest in nests
        for counter, (loop, _) in zip(nest.loops, nest._source.loops(), strict=True)
        if name.removesuffix(f"@{loop.origin.line}") in (counter, loop.name, f"%{loop.name}")
    }
    if not lines:
        known = ", ".join(dict.fromkeys(loop for nest in nests for loop in nest.loops)) or "none"
        raise InputError(f"{program.path}:1:1: no loop is named {name}\n  help: there are {known}")
    return lines


def _remark(step: Step, outcome: Outcome, program: Program, line: int) -> Remark:
    message = f"the loop at {outcome.header} {outcome.message}"
    if outcome.refused and step.arguments:
        refusal = Refused(f"cannot {step}: {message}")
        refusal.where = f"{program.path}:{line}:1"
        raise refusal
    name = "NotApplied" if outcome.refused else "NotNeeded"
    return Remark(
        step.name,
        CFG_PASSES[step.name] if outcome.changed else name,
        message,
        outcome.changed,
        line,
    )


def encoded(assembly: bytes, output: Path) -> bytes:
    """The module as a file of that name should hold it."""
    return check(assembly, str(output)).bitcode if output.suffix == ".bc" else assembly


def _routines(program: Program, function: str | None) -> list[Routine]:
    if not isinstance(program, IRProgram):
        raise InputError(f"{program.path}: only LLVM IR (.ll, .bc) has a control-flow graph")
    if function not in (None, *(routine.name for routine in program.module.routines)):
        raise InputError(f"{program.path}:1:1: no function is named {function}")
    routines = (routine for routine in program.module.routines if not routine.is_oversized)
    return [routine for routine in routines if function in (None, routine.name)]


def _facts(routine: Routine, loop: NaturalLoop) -> LoopFacts:
    return LoopFacts(
        function=routine.name,
        line=routine.blocks[loop.header].line,
        depth=loop.depth,
        header=bare(loop.header),
        immediate_dominator=bare(routine.graph.idom[loop.header]),
        preheader=loop.preheader and bare(loop.preheader),
        blocks=tuple(map(bare, loop.blocks)),
        latches=tuple(map(bare, loop.latches)),
        exiting=tuple(map(bare, loop.exiting)),
        exits=tuple(map(bare, loop.exits)),
        rotated=loop.is_rotated,
        simplified=loop.is_simplified,
        lcssa=is_lcssa(routine, loop),
    )
