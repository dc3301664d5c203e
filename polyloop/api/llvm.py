"""What only LLVM IR has: facts about the control-flow graph, its drawing, and passes over it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from polyloop.cfg.draw import to_dot
from polyloop.cfg.ir.binding import IRProgram
from polyloop.cfg.ir.check import check
from polyloop.cfg.ir.code import Routine
from polyloop.cfg.ir.syntax import bare
from polyloop.cfg.loops import NaturalLoop
from polyloop.cfg.rotate import rotate_loops
from polyloop.cfg.ssa import is_lcssa
from polyloop.cfg.unify import unify_exits
from polyloop.emit.llvm.splice import written
from polyloop.errors import InputError
from polyloop.read.llvm.reader import read_llvm
from polyloop.tree.program import Program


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


def loop_facts(program: Program, function: str | None = None) -> list[LoopFacts]:
    routines = _routines(program, function)
    return [_facts(routine, loop) for routine in routines for loop in routine.graph.loops]


def irreducible_regions(program: Program, function: str | None = None) -> list[IrreducibleRegion]:
    return [
        IrreducibleRegion(routine.name, routine.blocks[region[0]].line, tuple(map(bare, region)))
        for routine in _routines(program, function)
        for region in routine.graph.irreducible
    ]


def draw(program: Program, function: str | None = None) -> str:
    """The control-flow graphs in Graphviz's language."""
    return to_dot({routine.name: routine.graph for routine in _routines(program, function)})


@dataclass(frozen=True)
class CfgRemark:
    """What a pass did to the loop at `header`. A `refused` loop needed the pass."""

    function: str
    line: int
    header: str
    message: str
    changed: bool
    refused: bool


def run_cfg_pass(
    program: Program, name: str, function: str | None = None, lines: Collection[int] | None = None
) -> tuple[Program, list[CfgRemark]]:
    """Run `rotate` or `unify-exits` on every loop, or on those whose headers are on `lines`."""
    assert isinstance(program, IRProgram)
    changed, remarks = [], []
    for routine in _routines(program, function):
        starts = {loop.header: routine.blocks[loop.header].line for loop in routine.graph.loops}
        headers = {header for header, line in starts.items() if lines is None or line in lines}
        if name == "rotate":
            result, outcomes = rotate_loops(program.module, routine, headers)
        else:
            result, outcomes = unify_exits(routine, headers)
        changed += [result] if result is not routine else []
        remarks += [
            CfgRemark(
                routine.name, starts[o.header], bare(o.header), o.message, o.changed, o.refused
            )
            for o in outcomes
        ]
    if changed:
        program = read_llvm(program.path, program.flags, written(program.module, changed))
    return program, remarks


def encoded(assembly: bytes, output: Path) -> bytes:
    """The module as a file of that name should hold it."""
    return check(assembly, str(output)).bitcode if output.suffix == ".bc" else assembly


def _routines(program: Program, function: str | None) -> list[Routine]:
    if not isinstance(program, IRProgram):
        raise InputError(f"{program.path}: only LLVM IR (.ll, .bc) has a control-flow graph")
    return [routine for routine in program.module.routines if function in (None, routine.name)]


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
