"""From the pragmas in and around a nest to the model of what their threads run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache

from polyloop.errors import Unknown
from polyloop.lift import phases
from polyloop.lift.choices import Choices, Unmodelled
from polyloop.lift.constructs import declared_in
from polyloop.lift.known import Known
from polyloop.lift.lift import lift
from polyloop.lift.sources import Sources
from polyloop.lift.spelling_out import SpeltOut
from polyloop.lift.surroundings import Surroundings
from polyloop.nest import sets
from polyloop.nest.model import Nest, Statement
from polyloop.nest.team import SharedLoop, Team, Threads
from polyloop.tree.expr import (
    AddressOf,
    Call,
    Cast,
    Const,
    Var,
    negation,
    root_name,
    symbols,
)
from polyloop.tree.program import Function
from polyloop.tree.stmt import (
    Block,
    If,
    Origin,
    Scop,
    Stmt,
    assigned,
    blocks,
    parts_in,
    statements,
)
from polyloop.tree.threads import QUERIES, Governed, Pragma, Threaded
from polyloop.tree.types import ArrayOf

_CLAUSES = ("firstprivate", "lastprivate", "linear", "reduction")
_ALONE = (("critical",), ("atomic",), ("ordered",), ("flush",))


@lru_cache(maxsize=8)
def _read(function: Function) -> Threaded:
    return function.threaded() if function.threaded else Threaded(())


def _overlap(first: Origin, second: Origin) -> bool:
    return first.start < second.end and second.start < first.end


def _governing(function: Function, nest: Origin) -> list[Governed]:
    """The pragmas in and around the nest that may run code at once."""
    found = (s for s in statements(_read(function).body) if isinstance(s, Governed))
    return [s for s in found if _overlap(s.origin, nest) and s.pragma.words not in _ALONE]


def is_threaded(function: Function, nest: Origin) -> bool:
    """Whether, in this build or another, a pragma may give code of the nest to threads or lanes."""
    others = (c for c in function.constructs if c.words not in _ALONE and _overlap(c.origin, nest))
    return bool(_governing(function, nest) or any(others) or _read(function).obstacle)


def scopes(around: Surroundings, nest: Origin) -> list[Scope]:
    """Code that holds all that may run beside the nest, the most code first. Raises `Unknown`."""
    function = around.function
    source, found = _read(function), _governing(function, nest)
    if source.obstacle:
        raise Unknown(source.obstacle)
    if not found:
        raise Unknown("its pragmas are not in this build")
    for pragma in (s.pragma for s in _outermost(source.body)):
        if pragma.obstacle and "parallel" not in pragma.words:
            # It may start work that outlasts it.
            raise Unknown(pragma.obstacle)
    is_callers = any(s.pragma.needs_team for s in _outermost(source.body))
    whole: Block = (phases.as_region(function, source.body),) if is_callers else source.body
    spans = [nest, *(s.origin for s in _outermost(whole) if _overlap(s.origin, nest))]
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    origin = replace(nest, start=start, end=end, text=None)
    # The pragmas and the `#if`s are all accounted for, so no variable is hidden by them.
    around = replace(around, function=replace(function, hidden=(), constructs=(), unwritable=()))
    code, known = _within(whole, origin, Known(around))
    found_scopes = [Scope(code, origin, known, source, is_callers)]
    if phase := phases.around(code, nest, function.escaping):
        found_scopes.append(Scope((phase,), origin, known.despite(code[0]), source, is_callers))
    return found_scopes


def _outermost(block: Block) -> Iterator[Governed]:
    for stmt in block:
        if isinstance(stmt, Governed):
            yield stmt
        else:
            yield from (found for inner in blocks(stmt) for found in _outermost(inner))


def _within(block: Block, origin: Origin, known: Known) -> tuple[Block, Known]:
    """The statements in the range, and what is known before them."""

    def is_inside(stmt: Stmt) -> bool:
        return origin.start <= stmt.origin.start < origin.end and stmt.origin.end <= origin.end

    for at, stmt in enumerate(block):
        if is_inside(stmt):
            return tuple(filter(is_inside, block[at:])), known
        kept = known.despite(stmt)
        for index, inner in enumerate(blocks(stmt)):
            if any(map(is_inside, statements(inner))):
                if isinstance(stmt, If):
                    kept = known.given(negation(stmt.condition) if index else stmt.condition)
                return _within(inner, origin, kept)
        known = kept.after(stmt)
    raise Unknown("the code under its pragmas was not found")


class Scope:
    def __init__(
        self, code: Block, origin: Origin, known: Known, source: Threaded, is_callers: bool
    ) -> None:
        self._code, self._origin, self._known = code, origin, known
        self._source, self._is_callers = source, is_callers
        self.model = cache(self._model)

    def _model(self, restart: bool) -> Threads:
        """With `restart`, as `SpeltOut` has it. Raises `Unknown`."""
        spelt = SpeltOut(self._code, self._source, self._known.around.is_reachable, restart)
        nest = self._lifted(spelt)
        marks: dict[tuple[str, Pragma], Statement] = {}
        own, copying = [], {}
        for statement in nest.statements:
            role, pragma = spelt.roles.get(statement.origin, ("", None))
            if pragma:
                marks[role, pragma] = statement
            if pragma and role in _CLAUSES:
                copying[statement] = pragma, role
            if not role or role in _CLAUSES:
                own.append(statement)
        for pragma, used in spelt.bounds.items():
            top, is_own = (
                marks.get(("top", pragma)),
                used & {*spelt.copies, *declared_in(spelt.body)},
            )
            if pragma.needs_team and top and is_own and not top.domain.is_bounded():
                raise Unknown(f"the bounds of the loop under {pragma} may differ among the threads")
        teams = tuple(self._teams(nest, spelt, marks))
        loops = (
            SharedLoop(
                pragma, tuple(nest.site.counters[a] for a in labels), top, *self._chunk(pragma)
            )
            for pragma, labels in spelt.loops.items()
            if (top := marks.get(("top", pragma)))
        )
        parameters = self._known.around.function.parameters if self._is_callers else ()
        return Threads(
            nest,
            tuple(own),
            teams,
            tuple(loops),
            tuple(spelt.pragmas),
            copying,
            {pragma: statement for (role, pragma), statement in marks.items() if role == "entry"},
            spelt.atomic,
            frozenset(parameters),
            frozenset(spelt.counters),
            any(isinstance(part, Call) and part.name in QUERIES for part in parts_in(self._code)),
            spelt.carries_values,
            spelt.doubt,
            spelt.gap or _past_sections(nest, spelt) or _joined(nest, self._known.around.function),
        )

    def _lifted(self, spelt: SpeltOut) -> Nest:
        around, origin = self._known.around, self._origin
        function, region = around.function, Scop(spelt.body, origin)
        for place, reason in function.obstacles:
            if origin.start <= place.start < origin.end:
                raise Unknown(f"the code on line {place.line} {reason}")
        names = {symbol.name for symbol in function.escaping.union(function.globals)}
        # Naming a member array takes the struct's address.
        places = (
            p for p in parts_in(spelt.body) if type(p) is AddressOf or type(p.type) is ArrayOf
        )
        taken = {symbol for place in places for symbol in symbols(place)}
        escaping = function.escaping | {s for s in spelt.copies if s.name in names and s in taken}
        function = replace(function, body=(region, *function.body), escaping=escaping)
        apart = {pragma.origin.start + 1 for pragma in spelt.pragmas}
        choices = Choices(varying=set(map(Var, spelt.data)), apart=apart)
        known = replace(self._known, around=replace(around, function=function))
        try:
            nest = lift(region, known, choices=choices)
        except Unmodelled as error:
            line = error.origin.line or origin.line
            raise Unknown(f"the threads' code {error.reason} (line {line})") from None
        if choices.endless:
            raise Unknown("a loop of the threads may never end")
        return nest

    def _teams(
        self, nest: Nest, spelt: SpeltOut, marks: dict[tuple[str, Pragma], Statement]
    ) -> Iterator[Team]:
        names = {parameter.value: parameter.name for parameter in nest.parameters}
        for pragma, (label, size) in spelt.teams.items():
            if thread := nest.site.counters.get(label):
                if Var(size) not in names:
                    raise Unknown(f"the threads of {pragma} cannot be counted")
                barriers = (s for (role, _), s in marks.items() if role == "barrier")
                own = tuple(barrier for barrier in barriers if thread in barrier.counters)
                allowed = marks.get(("allowed", pragma))
                yield Team(pragma, thread, names[Var(size)], allowed, own, self._is_callers)

    def _chunk(self, pragma: Pragma) -> tuple[int | None, bool]:
        """As in `SharedLoop`. A size that comes from outside the function may be 1."""
        size, function = pragma.chunk, self._known.around.function
        size = size.operand if isinstance(size, Cast) else size
        if isinstance(size, Var) and size.symbol not in assigned(self._code):
            if size.symbol in function.parameters and size.symbol not in assigned(function.body):
                return 1, True
            size = self._known.constants.get(size.symbol, size)
        if isinstance(size, Const) and size.value >= 1:
            return int(size.value), False
        return None, size is not None


def _joined(nest: Nest, function: Function) -> str:
    """That memory does not overlap may be asked of a caller, but not of the function's own code."""
    sources = Sources(function)
    for first, second in nest.assumptions.apart:
        if sources.may_join(first, second):
            names = dict.fromkeys(f"`{root_name(region.root)}`" for region in (first, second))
            return f"the function may have made pointers in {' and '.join(names)} overlap"
    return ""


def _past_sections(nest: Nest, spelt: SpeltOut) -> str:
    """Whether a reduction's array is surely used outside the section that the clause names."""
    for symbol, origin in spelt.sections.items():
        found = [(s, a) for s in nest.statements for a in s.accesses if a.array.root == Var(symbol)]
        listed = [a.relation.range() for s, a in found if s.origin == origin and a.subscripts[0]]
        for _, access in found:
            cells = access.relation.range().intersect_params(sets.in_this_build(nest))
            if access.exact and not cells.is_subset(
                sets.joined(listed) if listed else cells - cells
            ):
                return f"`{symbol.name}` may be used outside the section that is reduced"
    return ""
