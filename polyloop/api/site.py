"""Where a nest stands in its file, and the code that would replace it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from polyloop.errors import Refused
from polyloop.languages.known import language_of
from polyloop.lift.induction import inductions
from polyloop.lift.surroundings import Surroundings
from polyloop.nest import model
from polyloop.nest.budget import budget
from polyloop.tree.program import Program
from polyloop.tree.stmt import Block, Jump, Loop, Place, Return, Scop, Stmt, blocks, statements
from polyloop.tree.types import Int


@dataclass(frozen=True, eq=False)
class Site:
    program: Program
    around: Surroundings
    region: Loop | Scop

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
        from polyloop.languages.c.emit.splice import excerpt

        lines = (statement.origin.text or excerpt(statement.body)).splitlines()
        return " ".join(w for line in lines if not line.startswith("#") for w in line.split())

    def with_code(self, nest: model.Nest) -> Program:
        """The program with this one nest rewritten. Its trees still describe the old code."""
        replacements = {self.region: lowered(nest)} if nest.changed else {}
        return replace(self.program, source=language_of(self.program).spliced(self.program, replacements))


@contextmanager
def working_on(site: Site | None) -> Iterator[None]:
    """One budget, and refusals that start with the nest's position."""
    try:
        with budget():
            yield
    except Refused as refusal:
        refusal.where = refusal.where or (site.where if site else "")
        raise


def lowered(nest: model.Nest) -> Block:
    from polyloop.lower.assemble import lower

    with budget():
        return lower(nest)


@lru_cache(maxsize=1024)
def counter_name(loop: Loop) -> str:
    """The name of a loop that has no model."""
    counters = (symbol.name for symbol in inductions(loop) if isinstance(symbol.type, Int))
    return next(counters, loop.name)


def exit_count(loop: Loop) -> int:
    inner = list(statements(loop.body))
    own = {s.label for s in inner if isinstance(s, Place)} | {
        s.after for s in inner if isinstance(s, Loop)
    }
    leaving = [
        s for s in inner if isinstance(s, Return) or (isinstance(s, Jump) and s.target not in own)
    ]
    return len({id(stmt) for stmt in leaving})
