"""What the analyses return to users, and the tables that show it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import islpy as isl

from polyloop.analysis.directions import Summary
from polyloop.analysis.loops import Parallelism
from polyloop.api.table import Table
from polyloop.languages import graphs
from polyloop.nest import model, sets

if TYPE_CHECKING:
    import sympy

    from polyloop.analysis.races import Race
    from polyloop.search.orders.drivers import Ranked


@dataclass(frozen=True)
class StatementRow:
    """The maps hold may-accesses too; `must_writes` holds only the writes that surely happen."""

    name: str
    line: int
    text: str
    domain: isl.Set
    reads: isl.UnionMap
    writes: isl.UnionMap
    must_writes: isl.UnionMap


@dataclass(frozen=True)
class DependenceRow:
    """`directions` and `distance` are over `loops`, which are common to both statements.

    Unless `exact`, the dependence rests on a may-access and may hold pairs that never conflict.
    """

    kind: str
    array: str
    source: str
    sink: str
    loops: tuple[str, ...]
    directions: tuple[tuple[str, ...], ...]
    distance: tuple[int, ...] | None
    exact: bool
    relation: isl.Map


@dataclass(frozen=True)
class LoopProperties:
    """`parallel` and `width` hold once each iteration has its own copy of the `private` scalars.

    `width` is the most iterations that can run as one vector; None is any number. `reductions`
    maps variables to operators. A floating-point one keeps a loop from being `vectorizable`.
    """

    loop: str
    line: int
    parallel: bool
    vectorizable: bool
    width: int | None
    reductions: dict[str, str]
    private: tuple[str, ...]
    exact: bool


@dataclass(frozen=True)
class LoopRow:
    """`trips` is None for a loop that is not modelled, and an upper bound if data can end it."""

    name: str
    line: int
    depth: int
    form: str
    exits: int
    trips: sympy.Expr | None


def statement(nest: model.Nest, inner: model.Statement, text: str) -> StatementRow:
    known = sets.known_values(nest)

    def joined(accesses: Iterable[model.Access]) -> isl.UnionMap:
        return sets.union_map(sets.specialised(access.relation, known) for access in accesses)

    writes = [access for access in inner.accesses if access.write]
    return StatementRow(
        inner.name,
        inner.origin.line,
        text,
        sets.specialised(inner.domain, known),
        joined(access for access in inner.accesses if not access.write),
        joined(writes),
        joined(access for access in writes if access.exact),
    )


def dependence(summary: Summary) -> DependenceRow:
    inner = summary.dependence
    return DependenceRow(
        inner.kind,
        inner.array.shown,
        inner.source.name,
        inner.sink.name,
        summary.loops,
        summary.directions,
        summary.distance,
        inner.exact,
        summary.relation,
    )


def properties(band: model.Band, facts: Parallelism) -> LoopProperties:
    return LoopProperties(
        band.counter.name,
        band.counter.origin.line,
        facts.parallel,
        facts.vectorizable,
        facts.width,
        {name: found.op for name, found in facts.reductions.items()},
        facts.private,
        facts.exact,
    )


def _vector(parts: Iterable[object]) -> str:
    return f"({', '.join(map(str, parts))})"


def _vectorizes(loop: LoopProperties) -> str:
    if loop.width == 1:
        return "no"
    reach = "yes" if loop.width is None else f"up to {loop.width} wide"
    return reach if loop.vectorizable else f"{reach}, with --reassociate"


def statement_table(items: Iterable[StatementRow]) -> Table[StatementRow]:
    return Table(
        items,
        {"statement": lambda s: s.name, "line": lambda s: s.line or "", "code": lambda s: s.text},
    )


def dependence_table(items: Iterable[DependenceRow]) -> Table[DependenceRow]:
    return Table(
        items,
        {
            "kind": lambda d: d.kind,
            "array": lambda d: d.array,
            "from": lambda d: d.source,
            "to": lambda d: d.sink,
            "loops": lambda d: _vector(d.loops),
            "directions": lambda d: " ".join(map(_vector, d.directions)),
            "distance": lambda d: _vector(d.distance) if d.distance else "",
            "note": lambda d: "" if d.exact else "may: depends on data",
        },
        empty="no dependences",
    )


def property_table(items: Iterable[LoopProperties]) -> Table[LoopProperties]:
    return Table(
        items,
        {
            "loop": lambda p: p.loop,
            "line": lambda p: p.line or "",
            "parallel": lambda p: "yes" if p.parallel else "no",
            "vectorizable": _vectorizes,
            "reduction": lambda p: ", ".join(f"{name} ({op})" for name, op in p.reductions.items()),
            "private": lambda p: ", ".join(p.private),
            "note": lambda p: "" if p.exact else "may: depends on data",
        },
        empty="no loops with statements in them",
    )


def race_table(items: Iterable[Race]) -> Table[Race]:
    return Table(
        items,
        {
            "loop": lambda race: race.loop,
            "line": lambda race: race.line,
            "array": lambda race: race.array,
            "race": lambda race: f"unknown, as {race.doubt}" if race.doubt else "yes",
            "witness": lambda race: race.witness or "",
        },
        empty="no races: the dependences bear out the pragmas",
    )


def loop_table(items: Iterable[LoopRow]) -> Table[LoopRow]:
    return Table(
        items,
        {
            "loop": lambda loop: "  " * loop.depth + loop.name,
            "line": lambda loop: loop.line or "",
            "form": lambda loop: loop.form,
            "exits": lambda loop: loop.exits,
            "trips": lambda loop: "" if loop.trips is None else loop.trips,
        },
    )


def rank_table(items: Iterable[Ranked]) -> Table[Ranked]:
    items = list(items)
    ranks = [entry.rank for entry in items]
    terms = dict.fromkeys(name for entry in items for name in entry.terms)

    def place(entry: Ranked) -> str:
        return "-" if entry.rank is None else f"{entry.rank}{'=' * (ranks.count(entry.rank) > 1)}"

    def term(name: str) -> Callable[[Ranked], str]:
        return lambda entry: f"{entry.terms.get(name, 0):.3g}"

    def verdict(entry: Ranked) -> str:
        return (
            "yes" if entry.legal else "no: " + str(entry.refusal).splitlines()[0].partition(": ")[2]
        )

    return Table(
        items,
        {
            "rank": place,
            "order": lambda entry: " ".join(entry.order),
            "cost": lambda entry: "" if entry.cost is None else f"{entry.cost:.4g}",
            **{name: term(name) for name in terms},
            "legal": verdict,
        },
        empty="no loops with statements in them",
    )


def natural_loop_table(loops: Iterable[graphs.LoopFacts]) -> Table[graphs.LoopFacts]:
    return Table(
        loops,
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
