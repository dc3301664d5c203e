"""The control-flow graphs of a module, as `Graphs`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from polyloop.cfg.draw import to_dot
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import InputError, Refused
from polyloop.languages.graphs import Graphs, IrreducibleRegion, LoopFacts, NestLoops
from polyloop.languages.llvm.emit.splice import spliced, written
from polyloop.languages.llvm.graph.outcome import Outcome
from polyloop.languages.llvm.graph.rotate import rotate_loops
from polyloop.languages.llvm.graph.ssa import is_lcssa
from polyloop.languages.llvm.graph.unify import unify_exits
from polyloop.languages.llvm.text.binding import IRProgram
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.syntax import bare
from polyloop.tree.program import Program
from polyloop.tree.remark import Remark, Step
from polyloop.tree.stmt import Block, Loop, Scop

_REMARKS = {"rotate": "Rotated", "unify-exits": "UnifiedExits"}


class ControlFlow(Graphs):
    passes = tuple(_REMARKS)

    def natural_loops(self, program: Program, function: str | None) -> list[LoopFacts]:
        routines = _routines(program, function).items()
        return [_facts(name, r, loop) for name, r in routines for loop in r.graph.loops]

    def irreducible(self, program: Program, function: str | None) -> list[IrreducibleRegion]:
        return [
            IrreducibleRegion(name, routine.blocks[part[0]].line, tuple(map(bare, part)))
            for name, routine in _routines(program, function).items()
            for part in routine.graph.irreducible
        ]

    def to_dot(self, program: Program, function: str | None) -> str:
        return to_dot(
            {name: routine.graph for name, routine in _routines(program, function).items()}
        )

    def rewired(
        self,
        program: Program,
        replacements: Mapping[Loop | Scop, Block],
        nests: Sequence[NestLoops],
        steps: Sequence[Step],
    ) -> tuple[bytes, list[list[Remark]]]:
        assert isinstance(program, IRProgram)
        originals = program.module.defined
        routines = originals | {
            r.name: r for r in spliced(program, replacements, in_place=True).routines
        }
        # An inner nest follows the unmodelled loop around it, and so has the last word.
        owners = {loop.origin.line: at for at, nest in enumerate(nests) for _, loop in nest.loops}
        notes: list[list[Remark]] = [[] for _ in nests]
        functions = [program.symbols[nest.function] for nest in nests]
        for step in steps:
            lines = {line for name in step.arguments for line in _lines_named(name, nests, program)}
            for function in dict.fromkeys(functions):
                first = functions.index(function)
                routines[function], found = _run(
                    step, routines[function], lines, nests[first], program
                )
                for remark in found:
                    notes[owners.get(remark.line, first)].append(remark)
        changed = (routine for name, routine in routines.items() if routine is not originals[name])
        return written(program.module, changed)[0], notes


def _run(
    step: Step, routine: Routine, lines: set[int], first: NestLoops, program: IRProgram
) -> tuple[Routine, list[Remark]]:
    """On the loops that start on these lines, or else on all."""
    if routine.is_oversized:
        name, loop = first.loops[0]
        outcome = Outcome(f"%{name}", f"is in a function that {routine.obstacle}", refused=True)
        is_meant = loop.origin.line in lines or not lines
        return routine, [_remark(step, outcome, program, loop.origin.line)] if is_meant else []
    starts = {loop.header: routine.blocks[loop.header].line for loop in routine.graph.loops}
    chosen = {header for header, line in starts.items() if line in lines or not lines}
    routine, outcomes = (
        rotate_loops(program.module, routine, chosen)
        if step.name == "rotate"
        else unify_exits(routine, chosen)
    )
    return routine, [_remark(step, found, program, starts[found.header]) for found in outcomes]


def _lines_named(name: str, nests: Sequence[NestLoops], program: Program) -> set[int]:
    """Where the loops with this counter or header start."""
    loops = [pair for nest in nests for pair in nest.loops]
    lines = {
        loop.origin.line
        for counter, loop in loops
        if name.removesuffix(f"@{loop.origin.line}") in (counter, loop.name, f"%{loop.name}")
    }
    if not lines:
        known = ", ".join(dict(loops)) or "none"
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
        _REMARKS[step.name] if outcome.changed else name,
        message,
        outcome.changed,
        line,
    )


def _routines(program: Program, function: str | None) -> dict[str, Routine]:
    assert isinstance(program, IRProgram)
    if function not in (None, *program.symbols):
        raise InputError(f"{program.path}:1:1: no function is named {function}")
    routines = {name: program.routine(name) for name in program.symbols if function in (None, name)}
    return {name: routine for name, routine in routines.items() if not routine.is_oversized}


def _facts(name: str, routine: Routine, loop: NaturalLoop) -> LoopFacts:
    return LoopFacts(
        function=name,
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
