"""OpenMP's constructs as plain code, which says what each thread does.

    #pragma omp parallel                 for thread in 0..threads:
    { ...                                  ...
    #pragma omp for firstprivate(k)        int k' = k
      for i: A[k++] = 0                    for i: k' = unknown; A[k'++] = 0
    }                                      barrier

Every thread runs every iteration here. Which of them it really gets is the analysis's concern, so
a variable of the thread's own that shared work assigns is unknown where that work starts and ends.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from polyloop.errors import Unknown
from polyloop.lift.constructs import (
    COPIED_OUT,
    assigned_from_outside,
    atomic_place,
    changed_in,
    check_nesting,
    counter_of,
    declared_in,
    flattened,
    governed_loops,
    has_pointers,
    in_heads,
    is_tracked,
    plain_term,
)
from polyloop.lift.induction import inductions
from polyloop.tree.expr import (
    ONE,
    ZERO,
    Binary,
    Call,
    Expr,
    Member,
    Symbol,
    Var,
    addresses_in,
    conjunction,
    converted,
    element,
    holder,
    negation,
    rewrite,
    symbols,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    If,
    Label,
    Loop,
    Opaque,
    Origin,
    Scop,
    Stmt,
    all_expressions,
    assigned,
    counted,
    mentioned,
    statements,
)
from polyloop.tree.threads import (
    TEAM_SIZE,
    THREAD_NUMBER,
    Copy,
    Governed,
    Iteration,
    Pragma,
    Threaded,
)
from polyloop.tree.types import INT, LONG, ArrayOf, Int, Pointer, Record, Type, pointee

_COPIED_IN = ("firstprivate", "linear", "copyin")


@dataclass(frozen=True)
class _Scope:
    """`names` has the copy that stands for each variable, and `around` the open constructs."""

    names: Mapping[Symbol, Expr] = field(default_factory=dict)
    around: tuple[Pragma, ...] = ()
    queries: Mapping[str, Expr] = field(default_factory=dict)

    def read(self, expr: Expr) -> Expr:
        def rule(part: Expr) -> Expr | None:
            if isinstance(part, Call):
                return self.queries.get(part.name)
            return self.names.get(part.symbol) if isinstance(part, Var) else None

        return rewrite(expr, rule)

    def symbol(self, symbol: Symbol) -> Symbol:
        return next(symbols(self.read(Var(symbol))))


class SpeltOut:
    """The code, with what the analysis must know of it. Raises `Unknown`.

    `roles` tells the added statements by their origins. With `restart`, each iteration of a shared
    loop is taken for the first of its thread. `is_reachable` tells whether a pointer or a callee
    could see a variable.
    """

    def __init__(
        self, block: Block, source: Threaded, is_reachable: Callable[[Symbol], bool], restart: bool
    ) -> None:
        self._source, self._is_reachable, self._restart = source, is_reachable, restart
        self.roles: dict[Origin, tuple[str, Pragma]] = {}
        self.teams: dict[Pragma, tuple[Label, Symbol]] = {}
        """The loop over each team's threads, and their number."""
        self.loops: dict[Pragma, list[Label]] = {}
        self.pragmas: list[Pragma] = []
        self.atomic: dict[Pragma, Expr] = {}
        self.sections: dict[Symbol, Origin] = {}
        """The copy of each array section, with the statement that fills it."""
        self.copies: list[Symbol] = []
        self.counters: set[Symbol] = set()
        """Those of the loops that pragmas govern."""
        self.bounds: dict[Pragma, set[Symbol]] = {}
        """The other variables in the heads of those loops."""
        self.data: set[Symbol] = set()
        """The variables whose values no closed form tells, as others may change them."""
        self.doubt = self.gap = ""
        self.carries_values = False
        """Whether a variable of a thread's own keeps its value from one iteration to the next."""
        self._tops: dict[Pragma, Block] = {}
        self.body = self._block(block, _Scope())

    def _block(self, block: Block, scope: _Scope) -> Block:
        return tuple(new for stmt in block for new in self._statement(stmt, scope))

    def _statement(self, stmt: Stmt, scope: _Scope) -> Block:
        read = scope.read
        match stmt:
            case Governed():
                return self._governed(stmt, scope)
            case Iteration(body):
                return *self._tops[stmt.pragma], *self._block(body, scope)
            case Loop(obstacle=str(reason)) | Scop(obstacle=str(reason)):
                raise Unknown(f"the loop on line {stmt.origin.line} {reason}")
            case Scop(body):
                return self._block(body, scope)
            case Loop(init, body):
                return (
                    replace(stmt, init=self._block(init, scope), body=self._block(body, scope)),
                )
            case If(condition, then, otherwise):
                arms = self._block(then, scope), self._block(otherwise, scope)
                return (If(read(condition), *arms, stmt.origin),)
            case Assign(target, value):
                return (Assign(read(target), read(value), stmt.origin),)
            case Evaluate(value):
                return (Evaluate(read(value), stmt.origin),)
            case Opaque(returns=False) if scope.around and not stmt.mentions:
                # It would end the loop over the threads, whose other turns run all the same.
                self.doubt = f"the program may end first, on line {stmt.origin.line}"
                return ()
            case Opaque(reason) if scope.around or stmt.returns:
                raise Unknown(f"the code on line {stmt.origin.line} {reason}")
        return (stmt,)

    def _origin(self, role: str, pragma: Pragma) -> Origin:
        origin = replace(pragma.origin, end=pragma.origin.start, text=f"{role} {len(self.roles)}")
        self.roles[origin] = role, pragma
        return origin

    def _mark(self, role: str, pragma: Pragma) -> Stmt:
        return Evaluate(ZERO, self._origin(role, pragma))

    def _unknown(self, kind: Type) -> Expr:
        self.data.add(symbol := Symbol("unknown", kind))
        return Var(symbol)

    def _forgotten(self, variables: Iterable[Symbol], pragma: Pragma) -> Block:
        origin = self._origin("added", pragma)
        tracked = (s for s in variables if isinstance(s.type, Int | Pointer))
        return tuple(Assign(Var(s), self._unknown(s.type), origin) for s in tracked)

    def _governed(self, stmt: Governed, scope: _Scope) -> Block:
        pragma = stmt.pragma
        check_nesting(stmt, scope.around)
        if "parallel" in pragma.words:
            return self._team(stmt, scope)
        self.pragmas.append(pragma)
        inner = replace(scope, around=(*scope.around, pragma))
        match pragma.words:
            case ("master" | "masked",):
                chosen = converted(scope.read(pragma.filter or ZERO), LONG)
                test = Binary("==", converted(scope.queries[THREAD_NUMBER], LONG), chosen, INT)
                origin = replace(pragma.origin, text=None)
                return (If(test, self._block(stmt.body, inner), (), origin),)
            case ("critical" | "ordered" | "flush" | "atomic",):
                body = self._block(stmt.body, inner)
                if pragma.words == ("atomic",):
                    self.atomic[pragma] = atomic_place(body, pragma)
                return self._mark("entry", pragma), *body
        body = self._with_copies(stmt, inner, is_whole_team=False)
        return *body, *([self._mark("barrier", pragma)] if pragma.ends_in_barrier else [])

    def _team(self, stmt: Governed, scope: _Scope) -> Block:
        pragma, origin = stmt.pragma, replace(stmt.pragma.origin, text=None)
        thread, size = Var(Symbol("thread", INT)), Var(Symbol("threads", INT))
        several = Binary(">", size, ONE, INT)
        limits: list[Expr] = (
            [Binary("||", negation(several), pragma.condition, INT)] if pragma.condition else []
        )
        if pragma.threads:
            limits.append(Binary("<=", converted(size, LONG), pragma.threads, INT))
        allowed = If(conjunction(limits), (self._mark("allowed", pragma),), (), origin)

        used = [s for s in mentioned(stmt.body) if s in self._source.per_thread]
        copied = {copy.symbol for copy in pragma.copies}
        kept = tuple(Copy(s, "threadprivate") for s in used if s not in copied)
        inner = _Scope({}, (pragma,), {THREAD_NUMBER: thread, TEAM_SIZE: size})
        self.pragmas.append(pragma)
        body = self._with_copies(stmt, inner, is_whole_team=True, more=kept)
        self.data.update(assigned_from_outside(body))
        loop = counted(thread, ZERO, size, body, "for", origin)
        self.teams[pragma] = loop.after, size.symbol
        outside = set(changed_in((stmt,))) - declared_in(stmt.body)
        return allowed, loop, *self._forgotten(sorted(outside, key=lambda s: s.name), pragma)

    def _with_copies(
        self, stmt: Governed, scope: _Scope, is_whole_team: bool, more: tuple[Copy, ...] = ()
    ) -> Block:
        """The construct's statement, on the copies that its clauses make."""
        pragma, loops = stmt.pragma, governed_loops(stmt)
        clauses: dict[Symbol, dict[str, Copy]] = {}
        for copy in (*pragma.copies, *more):
            clauses.setdefault(copy.symbol, {})[copy.clause] = copy
        counters = [counter_of(loop, pragma) for loop in loops]
        for counter in counters:
            implied = "lastprivate" if "simd" in pragma.words else "private"
            listed = {
                "lastprivate" if c == "linear" else c for c in clauses.get(counter, [implied])
            }
            clauses[counter] = {clause: Copy(counter, clause) for clause in listed}
        before, after, top = [self._mark("entry", pragma)], list[Stmt](), list[Stmt]()
        names, lanes, added = dict(scope.names), list[Symbol](), self._origin("added", pragma)
        used, declared = set(mentioned(stmt.body)), declared_in(stmt.body)
        for symbol, own in clauses.items():
            original = scope.symbol(symbol)
            if symbol in declared or (symbol not in used and own.keys().isdisjoint(COPIED_OUT)):
                continue
            if own.keys() == {"firstprivate"} and is_whole_team and self._stays(symbol, stmt):
                continue
            self._check_callees(symbol, pragma)
            section = own["reduction"].section if "reduction" in own else None
            names[symbol] = new = self._copy_of(original, bool(section))
            before.append(Declare(new.symbol, added))
            if section:
                first, length = map(scope.read, section)
                self.sections[new.symbol] = origin = self._origin("added", pragma)
                before.append(self._over(new, first, length, origin))
            if not own.keys().isdisjoint(_COPIED_IN):
                before += self._copied(new, Var(original), self._origin("firstprivate", pragma))
            for clause in (clause for clause in COPIED_OUT if clause in own):
                if is_whole_team and not self._is_reachable(symbol):
                    continue
                origin = self._origin(clause, pragma)
                if section:
                    after.append(self._over(Var(original), first, length, origin))
                else:
                    after += self._copied(Var(original), None, origin)
            if "linear" in own:
                top += self._linear(own["linear"], new, loops, scope, before, pragma)
            elif "simd" in pragma.words and symbol not in counters and not section:
                lanes += [new.symbol] if own.keys() - {"firstprivate", "threadprivate"} else []
        if pragma.chunk and not is_whole_team:
            before.append(Evaluate(scope.read(pragma.chunk), self._origin("firstprivate", pragma)))

        inner = replace(scope, names=names)
        self.counters.update(map(inner.symbol, counters))
        self.bounds[pragma] = {inner.symbol(s) for s in in_heads(loops) if s not in counters}
        stepped = {s for s, own in clauses.items() if "linear" in own} | {*counters}
        changed = [inner.symbol(s) for s in changed_in(stmt.body) if s not in declared]
        carried = [s for s in changed if s not in {*map(inner.symbol, stepped), *lanes}]
        if "simd" in pragma.words:
            self.data.update(carried)
        if not pragma.shares_work:
            carried = []
        self.carries_values |= bool(loops) and any(map(is_tracked, carried))
        if self._restart and loops:
            starts = [(Var(s), Var(Symbol(s.name, s.type))) for s in carried if is_tracked(s)]
            before += [Declare(kept.symbol, added) for _, kept in starts]
            before += [Assign(kept, own, added) for own, kept in starts]
            top += [Assign(own, kept, added) for own, kept in starts]
        else:
            top += self._forgotten(carried, pragma)
        top += [Declare(s, added) for s in lanes]
        self._tops[pragma] = self._mark("top", pragma), *top
        self.loops |= {pragma: [loop.after for loop in loops]} if loops else {}
        if "sections" in pragma.words:
            body = tuple(self._sections(stmt, inner, carried))
        else:
            body = self._block(stmt.body, inner)
        return *before, *body, *self._forgotten(carried, pragma), *after

    def _stays(self, symbol: Symbol, stmt: Governed) -> bool:
        """Whether all copies keep the original's value, so that it can stand for them."""
        leaked = (s for e in all_expressions(stmt.body) for s in addresses_in(e))
        if not isinstance(symbol.type, ArrayOf | Record):
            return not (self._is_reachable(symbol) or symbol in assigned(stmt.body))
        targets = (s.target for s in statements(stmt.body) if isinstance(s, Assign))
        return symbol not in {*leaked, *map(holder, targets)} and has_pointers(symbol.type)

    def _check_callees(self, symbol: Symbol, pragma: Pragma) -> None:
        if symbol in self._source.per_thread:
            return
        for at, named in self._source.in_callees.items():
            if symbol in named and pragma.origin.start <= at < pragma.origin.end:
                raise Unknown(
                    f"a function that is called under {pragma} names `{symbol.name}`, "
                    "and OpenMP leaves open which copy it gets"
                )

    def _copy_of(self, original: Symbol, is_section: bool) -> Var:
        kind = ArrayOf(pointee(original.type), None) if is_section else original.type
        self.copies.append(Symbol(original.name, kind, "local"))
        return Var(self.copies[-1])

    def _cells(self, place: Expr) -> Iterator[Expr]:
        """Places that stand for all numbers and pointers in an object."""
        match place.type:
            case ArrayOf():
                yield from self._cells(element(place, self._unknown(LONG)))
            case Record(fields=fields):
                for own in fields:
                    yield from self._cells(Member(place, own.name, own.offset, own.type))
            case _:
                yield place

    def _copied(self, target: Var, source: Var | None, origin: Origin) -> Block:
        """Without a `source`, the target gets data."""
        if source is None:
            return tuple(Assign(c, self._unknown(c.type), origin) for c in self._cells(target))
        if isinstance(source.type, ArrayOf | Record):
            return tuple(Evaluate(cell, origin) for cell in self._cells(source))
        return (Assign(target, source, origin),)

    def _over(self, array: Var, first: Expr, length: Expr, origin: Origin) -> Loop:
        """A loop that writes a section of the array."""
        index, start = Var(Symbol("cell", LONG)), converted(first, LONG)
        cells = self._cells(element(array, index))
        body = tuple(Assign(cell, self._unknown(cell.type), origin) for cell in cells)
        end = Binary("+", start, converted(length, LONG), LONG)
        return counted(index, start, end, body, "for", replace(origin, text=None))

    def _linear(
        self,
        copy: Copy,
        new: Var,
        loops: list[Loop],
        scope: _Scope,
        before: list[Stmt],
        pragma: Pragma,
    ) -> Block:
        """What starts each iteration: the copy gets the value that the clause promises."""
        assert copy.step
        if not loops or not is_tracked(new.symbol):
            raise Unknown(f"`linear({new.symbol.name})` on {pragma} is not modelled")
        real = inductions(replace(loops[-1], body=flattened(loops[-1].body))).get(copy.symbol)
        terms = [plain_term(term, sign) for sign, term in real.terms] if real else []
        if terms != [plain_term(copy.step, 1)]:
            self.gap = f"`{new.symbol.name}` may not advance by the step that `linear` names"
        coming, added = Var(Symbol(new.symbol.name, new.type)), self._origin("added", pragma)
        step = scope.read(copy.step)
        step = step if isinstance(new.type, Pointer) else converted(step, new.type)
        wraps = isinstance(new.type, Int) and not new.type.signed
        before += [Declare(coming.symbol, added), Assign(coming, new, added)]
        advanced = Assign(coming, Binary("+", coming, step, new.type, wraps), added)
        return Declare(new.symbol, added), Assign(new, coming, added), advanced

    def _sections(self, stmt: Governed, scope: _Scope, carried: list[Symbol]) -> Iterator[Stmt]:
        parts: list[list[Stmt]] = [[]]
        starts = [stmt.origin]
        for inner in stmt.body:
            if isinstance(inner, Governed) and inner.pragma.words == ("section",):
                parts.append(list(inner.body))
                starts.append(inner.pragma.origin)
            else:
                parts[-1].append(inner)
        ends = [*(origin.start for origin in starts[1:]), stmt.origin.end]
        for part, origin, end in zip(parts, starts, ends, strict=True):
            section = Pragma(("section",), replace(origin, end=end))
            self.pragmas.append(section)
            yield self._mark("entry", section)
            yield from self._forgotten(carried, section)
            yield from self._block(tuple(part), scope)
