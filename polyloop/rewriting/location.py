"""Where a nest stands in its file, and the code that would replace it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from polyloop.errors import NoSuchLoop, Refused, contained
from polyloop.languages.known import language_of
from polyloop.languages.language import Replacements
from polyloop.lift.flags import as_written
from polyloop.lift.induction import inductions, loop_name
from polyloop.lift.surroundings import Surroundings
from polyloop.nest import model
from polyloop.nest.budget import budget
from polyloop.rewriting.linking import Linked
from polyloop.rewriting.lowering import carried_out
from polyloop.tree.program import Program
from polyloop.tree.remark import Step
from polyloop.tree.stmt import (
    Block,
    Jump,
    Loop,
    Origin,
    Place,
    Return,
    Scop,
    Stmt,
    blocks,
    statements,
)
from polyloop.tree.types import Int

JOINING = ("fuse", "shift", "join", "fuse-tiles")
"""The passes for which outermost loops that follow each other are read as one nest."""


@dataclass(frozen=True, eq=False)
class Location:
    program: Program
    around: Surroundings
    is_joined: bool
    linked: Linked | None
    region: Loop | Scop

    @property
    def start(self) -> Origin:
        """That of its first loop."""
        return self.loops()[0][0].origin

    def starts_at(self, place: str) -> bool:
        return place in (f"{self.start.line}", f"{self.start.line}:{self.start.column}")

    def holds(self, origin: Origin) -> bool:
        return self.region.origin.start <= origin.start < self.region.origin.end

    @property
    def is_run(self) -> bool:
        """Whether it is several loops that follow each other, and were joined."""
        return self.is_joined and isinstance(self.region, Scop) and not self.region.marked

    @property
    def where(self) -> str:
        return self.program.where(self.region.origin)

    def loops(self) -> list[tuple[Loop, int]]:
        """Each loop as written, with its depth."""

        def visit(stmt: Stmt, depth: int) -> Iterator[tuple[Loop, int]]:
            if isinstance(stmt, Loop):
                yield stmt, depth
            for inner in (s for block in blocks(stmt) for s in block):
                yield from visit(inner, depth + isinstance(stmt, Loop))

        return list(visit(self.region, 0))

    def text(self, statement: model.Statement) -> str:
        """The statement as one line of C."""
        excerpt = language_of(self.program).excerpt
        lines = (statement.origin.text or excerpt(as_written(statement.body))).splitlines()
        return " ".join(w for line in lines if not line.startswith("#") for w in line.split())

    def own(self, step: Step, counters: Sequence[str]) -> Step:
        """The step in this nest's terms. Raises `NoSuchLoop` if it is for another nest."""
        from polyloop.passes.pipeline import loops_named

        if step.at and not self.starts_at(step.at):
            origin = self.start
            raise NoSuchLoop(f"this nest starts at {origin.line}:{origin.column}, not at {step.at}")
        names = {
            name: f"{counter}@{loop.origin.line}"
            for counter, (loop, _) in zip(counters, self.loops(), strict=True)
            for name in language_of(self.program).other_names(loop, counters)
        }
        for counter, (loop, _) in zip(counters, self.loops(), strict=True):
            # A loop that only counts its iterations answers to its keyword too.
            if counter == loop_name(loop) and not any(
                isinstance(s.type, Int) for s in inductions(loop)
            ):
                names.setdefault(loop.name, f"{counter}@{loop.origin.line}")
        named = loops_named(step)
        return Step(step.name, tuple(names.get(a, a) if a in named else a for a in step.arguments))

    def anchored(self, steps: Sequence[Step]) -> list[Step]:
        """The steps, each saying where this nest is unless the lines of its loops do."""
        own = [loop for loop, _ in self.loops()]
        every = (s for function in self.program.functions for s in statements(function.body))
        ends = {loop.after for loop in own}
        others = {s.origin.line for s in every if isinstance(s, Loop) and s.after not in ends}
        lines = {loop.origin.line for loop in own} - others
        line, column = own[0].origin.line, own[0].origin.column
        at = f"{line}" if line in lines else f"{line}:{column}"

        def is_clear(step: Step) -> bool:
            named = {int(found) for found in re.findall(r"@(\d+)", ",".join(step.arguments))}
            return bool(named & lines) and step.name not in JOINING

        joined = [Step("join", at=at)] if self.is_run and steps else []
        return [*joined, *(step if is_clear(step) else replace(step, at=at) for step in steps)]

    def spliced(self, replacements: Replacements) -> bytes:
        return language_of(self.program).spliced(self.program, replacements)


@contextmanager
def working_on(location: Location | None) -> Iterator[None]:
    """One budget, and refusals that start with the nest's position."""
    try:
        with contained(), budget():
            yield
    except Refused as refusal:
        refusal.where = refusal.where or (location.where if location else "")
        raise


def lowered(nest: model.Nest) -> Block:
    return carried_out(nest)[1]


@lru_cache(maxsize=1024)
def counter_name(loop: Loop) -> str:
    """The name of a loop that has no model."""
    counters = (symbol.name for symbol in inductions(loop) if isinstance(symbol.type, Int))
    return next(counters, loop_name(loop))


def exit_count(loop: Loop) -> int:
    inner = list(statements(loop.body))
    own = {s.label for s in inner if isinstance(s, Place)} | {
        s.after for s in inner if isinstance(s, Loop)
    }
    leaving = [
        s for s in inner if isinstance(s, Return) or (isinstance(s, Jump) and s.target not in own)
    ]
    return len({id(stmt) for stmt in leaving})
