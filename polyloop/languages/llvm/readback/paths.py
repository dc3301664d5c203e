"""Taking paths through a tree, one after another, until each statement has run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from polyloop.languages.llvm.readback.meant import Values
from polyloop.languages.llvm.text.layout import size_of
from polyloop.tree.expr import (
    COMPARISONS,
    AddressOf,
    Binary,
    Call,
    Const,
    Expr,
    Select,
    Symbol,
    Var,
    walk,
)
from polyloop.tree.program import LIKELY
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    For,
    If,
    Jump,
    Label,
    Let,
    Loop,
    Original,
    Place,
    Stmt,
    all_expressions,
    statements,
)
from polyloop.tree.types import ArrayOf

TURNS = 6
"""Of one loop. A path that needs more is cut off."""

_DOUBLED = 2
"""Of the loops around a statement, so many get a second turn on one path."""

ORIGINAL, CUT_OFF = Label("the original"), Label("cut off")


class Paths:
    """`waiting` holds the identities of the statements that no path has reached.

    Each side of a choice is to be taken too, and a second turn of each loop, since a counter that
    is zero hides its factor.
    """

    def __init__(self, block: Block) -> None:
        self._block = block
        self.waiting = {id(stmt) for stmt in statements(block)}
        self._inside: dict[int, set[int]] = {}
        parts = [part for expr in all_expressions(block) for part in walk(expr)]
        choices = (id(part) for part in parts if isinstance(part, Select))
        self._sides = {(choice, side) for choice in choices for side in (True, False)}
        self._single = {id(stmt) for stmt in statements(block) if isinstance(stmt, For)}
        places = (part.place for part in parts if isinstance(part, AddressOf))
        self._addressed = {place.symbol for place in places if isinstance(place, Var)}

    @property
    def goals(self) -> int:
        """How much is left to reach."""
        return len(self.waiting) + len(self._sides) + len(self._single)

    def take(self, values: Values) -> Label | None:
        """Run it once more. The result is the label that it leaves for, if any."""
        self._values, self._is_leaving, self._doubled = values, False, 0
        values.waiting = self._sides
        self._steps = 20 * TURNS * sum(1 for _ in statements(self._block))
        return self._run(self._block)

    def _awaits(self, block: Block) -> bool:
        return not self.waiting.isdisjoint(self._identities(block))

    def _identities(self, block: Block) -> set[int]:
        if id(block) not in self._inside:
            parts = (part for expr in all_expressions(block) for part in walk(expr))
            choices = (part for part in parts if isinstance(part, Select))
            self._inside[id(block)] = {*map(id, statements(block)), *map(id, choices)}
        return self._inside[id(block)]

    def _run(self, block: Block) -> Label | None:
        target = None
        for at, stmt in enumerate(block):
            if target is None:
                self._prepare(stmt, block[at + 1 : at + 2])
                self.waiting.discard(id(stmt))
                self._steps -= 1
                target = self._statement(stmt) if self._steps > 0 else CUT_OFF
            elif isinstance(stmt, Place) and stmt.label is target:
                self.waiting.discard(id(stmt))
                target = None
        return target

    def _prepare(self, stmt: Stmt, following: Block) -> None:
        """Settle a test that reaches its branch by way of a variable, as that branch wishes."""
        match stmt, following:
            case Assign(flag, (Binary(op) | Call(op)) as test), (If(tested, then, otherwise),) if (
                flag == tested and op in ("&&", LIKELY, *COMPARISONS)
            ):
                self._values.holds(test, self._wish(then, otherwise))

    def _statement(self, stmt: Stmt) -> Label | None:
        values = self._values
        match stmt:
            case Assign(target, value):
                values.assign(target, value)
            case Evaluate(value):
                values.of(value)
            case Declare(symbol) if symbol not in values.addresses:
                self._create(symbol)
            case If(condition, then, otherwise):
                holds = values.holds(condition, self._wish(then, otherwise))
                return self._run(then if holds else otherwise)
            case Jump(target):
                return target
            case Original():
                return ORIGINAL
            case Let(bindings, body):
                with self._scope(bindings):
                    return self._run(body)
            case For(counter, start):
                with self._scope([(counter, start)] if stmt.step else []):
                    return self._for(stmt)
            case Loop():
                return self._loop(stmt)
        return None

    def _wish(self, then: Block, otherwise: Block) -> bool:
        """New statements come first, and of those, the ones after which the path goes on."""

        others = self._single | {choice for choice, _ in self._sides}

        def merit(arm: Block) -> tuple[bool, bool, float]:
            leaves = bool(arm) and isinstance(arm[-1], Jump | Original)
            chance, is_useful = self._values.world.random.random(), others & self._identities(arm)
            if self._is_leaving:
                return self._awaits(arm), False, leaves + 1.2 * chance
            is_new = self._awaits(arm) and not (leaves and chance < self._patience)
            return is_new, bool(is_useful), chance - leaves

        return merit(then) > merit(otherwise)

    @property
    def _patience(self) -> float:
        """The chance of passing a new exit by, so that the code behind many of them is reached."""
        return 1 - 1 / (1 + len(self.waiting) / 4)

    def _for(self, loop: For) -> Label | None:
        counter = Var(loop.counter)
        step = Binary(
            "+-"[loop.step < 0], counter, Const(abs(loop.step), counter.type), counter.type
        )
        doubles = id(loop) in self._single and self._doubled < _DOUBLED
        self._doubled += doubles
        waiting, target = -1, None
        for turn in range(TURNS):
            gains = len(self.waiting) != waiting and turn < TURNS - 1 and self._awaits(loop.body)
            waiting = len(self.waiting)
            if not self._values.holds(loop.test, turn <= doubles or gains):
                break
            self._single -= {id(loop)} if turn else set()
            if target := self._run(loop.body):
                break
            if loop.step:
                self._values.assign(counter, step)
        else:
            target = CUT_OFF
        self._doubled -= doubles
        return target

    def _loop(self, loop: Loop) -> Label | None:
        before, target = self._is_leaving, self._run(loop.init)
        for turn in range(TURNS):
            self._is_leaving = turn > 0
            target = target or self._run(loop.body)
        self._is_leaving = before
        return None if target is loop.after else target or CUT_OFF

    @contextmanager
    def _scope(self, bindings: Sequence[tuple[Symbol, Expr | None]]) -> Iterator[None]:
        """An array with a value starts as zeros."""
        values = self._values
        tables = values.scalars, values.addresses
        hidden = [(table, s, table.get(s)) for s, _ in bindings for table in tables]
        for symbol, value in bindings:
            is_array = isinstance(symbol.type, ArrayOf)
            first = None if value is None or is_array else values.converted(value, symbol.type)
            values.addresses.pop(symbol, None)
            self._create(symbol)
            if first is not None:
                values.put(Var(symbol), first)
            elif value is not None:
                extent = values.addresses[symbol], 0, size_of(symbol.type), 0
                values.trace.call("void", "llvm.memset.p0.i64", *extent)
        yield
        for table, symbol, old in reversed(hidden):
            table.pop(symbol, None)
            table.update({} if old is None else {symbol: old})

    def _create(self, symbol: Symbol) -> None:
        self._values.scalars.pop(symbol, None)
        if isinstance(symbol.type, ArrayOf) or symbol in self._addressed:
            self._values.addresses[symbol] = self._values.world.value("ptr", "slot", symbol)
