"""What a language with control-flow graphs offers: facts about them, and passes over them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from polyloop.tree.program import Program
from polyloop.tree.remark import Remark, Step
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


def irreducible(region: tuple[str, ...]) -> str:
    return f"an irreducible region, a cycle with more than one entry ({', '.join(region)})"


class NestLoops(NamedTuple):
    """The loops of one nest, outermost first, each with its counter's name."""

    function: str
    loops: Sequence[tuple[str, Loop]]


class Graphs(Protocol):
    """`function` is a name, or None for all."""

    passes: Collection[str]

    def natural_loops(self, program: Program, function: str | None) -> list[LoopFacts]: ...

    def irreducible(self, program: Program, function: str | None) -> list[IrreducibleRegion]: ...

    def to_dot(self, program: Program, function: str | None) -> str: ...

    def rewired(
        self,
        program: Program,
        replacements: Mapping[Loop | Scop, Block],
        nests: Sequence[NestLoops],
        steps: Sequence[Step],
    ) -> tuple[bytes, list[list[Remark]]]:
        """Splice in the replacements, and run the steps on the graphs of the nests' functions.

        That gives the new file, and the remarks on each nest.
        """
