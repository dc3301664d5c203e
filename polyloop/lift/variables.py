"""The scalar variables of a nest while it is executed symbolically."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

import islpy as isl

from polyloop.lift import values
from polyloop.lift.affine import Context, Converter, NotAffine
from polyloop.lift.induction import Increment
from polyloop.lift.values import Value
from polyloop.nest import sets
from polyloop.nest.model import Affine, Counter
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Call,
    Const,
    Expr,
    Fitting,
    Index,
    Member,
    Select,
    Symbol,
    Var,
    converted,
    is_load,
    rewrite,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import Block, Declare, assigned, statements
from polyloop.tree.types import LONG, Int, Pointer

_LARGEST_FORM = 400


class Variables:
    """Integers and pointers are *tracked*: their values are known as closed forms, and they need
    no storage. A variable whose closed form is missing where it is read becomes *stored*.

    `initial` holds values that variables surely have on entry. `can_track` may veto a variable.
    `snapshots` gathers the variables that hold others' values from before the nest.
    """

    def __init__(
        self,
        body: Block,
        converter: Converter,
        initial: Mapping[Symbol, Const],
        can_track: Callable[[Symbol], bool],
        snapshots: dict[Symbol, Symbol],
    ) -> None:
        self.converter, self._choices = converter, converter.choices
        self.declared = {s.symbol for s in statements(body) if isinstance(s, Declare)}
        self.values: dict[Symbol, Value] = {
            symbol: ()
            for symbol in assigned(body)
            if isinstance(symbol.type, Int | Pointer)
            and can_track(symbol)
            and Var(symbol) not in self._choices.varying
        }
        self.carried: frozenset[Symbol] = frozenset()
        """The variables that the enclosing loops assign."""
        self.snapshots = snapshots
        self.guessed: set[Symbol] = set()
        """Stored pointers whose closed forms hold data, and only tell which array they are in."""
        self._initial = initial

    def is_stored(self, symbol: Symbol) -> bool:
        return symbol not in self.values or symbol in self._choices.stored

    def _on_entry(self, symbol: Symbol) -> Value:
        if symbol in self.carried or symbol in self.declared:
            return None
        if symbol in self._initial:
            return values.everywhere(self._initial[symbol])
        if symbol not in self.snapshots:
            self.snapshots[symbol] = Symbol(
                f"{symbol.name}_0", symbol.type, typical=symbol.typical, stands_for=symbol.name
            )
        return values.everywhere(Var(self.snapshots[symbol]))

    def current(self, symbol: Symbol, where: isl.Set) -> Expr | None:
        """The closed form. Where there is none, the variable becomes stored."""
        value = self.values[symbol]
        if value and value[0].where is sets.EVERYWHERE:
            return value[0].value
        value = values.restricted(value, where)
        if value is not None and not where.is_subset(values.covered(value)):
            value = values.over(value, self._on_entry(symbol), where)
        if value:
            return values.as_expression(value)
        if not where.is_empty():
            self._choices.stored.add(symbol)
        return None

    def closed_forms(self, wanted: list[Symbol], where: isl.Set) -> dict[Symbol, Expr]:
        found = ((s, self.current(s, where)) for s in dict.fromkeys(wanted) if s in self.values)
        return {
            symbol: _with_steps_at(value, where) for symbol, value in found if value is not None
        }

    def closed(self, expr: Expr, where: isl.Set) -> Expr:
        return substitute(expr, self.closed_forms(list(symbols(expr)), where))

    def assign(self, symbol: Symbol, value: Expr, site: Context) -> None:
        closed = self.closed(value, site.where)
        small = len(list(walk(closed))) <= _LARGEST_FORM
        is_pointer = isinstance(symbol.type, Pointer)
        # A closed form is computed only where it is used, which would lose an `errno`.
        can_fail = any(isinstance(part, Call) and part.errors for part in walk(value))
        if can_fail and not self.converter.is_invariant(closed):
            self.store(symbol)
        elif small and self.converter.is_invariant(closed, counters=True):
            self.converter.use(closed, site)
            self.values[symbol] = values.everywhere(closed)
        elif small and is_pointer and self.converter.is_invariant(closed, True, rows=True):
            self.converter.use(closed, site, holder=symbol)
            self.values[symbol] = values.everywhere(closed)
        else:
            self.store(symbol)
            if small and is_pointer and self._has_steady_base(closed):
                self.guessed.add(symbol)
                self.values[symbol] = values.everywhere(closed)

    def _has_steady_base(self, pointer: Expr) -> bool:
        """Whether data at most chooses its place in an array, or among arrays."""
        match pointer:
            case Select(_, first, second):
                return self._has_steady_base(first) and self._has_steady_base(second)
            case Binary("+" | "-", base) | AddressOf(Index(base) | Member(base)):
                return self._has_steady_base(base)
            case Index(base) | Member(base) if not is_load(pointer):
                return self._has_steady_base(base)
        return self.converter.is_invariant(pointer, counters=True, rows=True)

    def store(self, symbol: Symbol) -> None:
        """The variable now holds data."""
        if symbol in self.values:
            self._choices.stored.add(symbol)
            self.values[symbol] = None

    def forget(self, changed: set[Symbol]) -> None:
        self.values.update({symbol: None for symbol in changed if symbol in self.values})

    def amount(self, step: Increment, site: Context) -> Expr | None:
        """The step as a `long`, if it stays the same throughout the loop."""
        total: Expr = Const(0, LONG)
        for sign, term in step.terms:
            closed = self.closed(term, site.where)
            if not self.converter.is_invariant(closed, counters=True):
                return None
            self.converter.use(closed, site)
            part = converted(closed, LONG, implicit=True)
            first = total == Const(0, LONG) and sign > 0
            total = part if first else Binary("+" if sign > 0 else "-", total, part, LONG, True)
        return total

    def net_change(
        self, symbol: Symbol, start: isl.PwAff, site: Context, counter: Counter
    ) -> Increment | None:
        """How far the variable is from `start`, if that is the same in every iteration."""
        pieces = values.restricted(self.values[symbol], site.where)
        if not pieces or not site.where.is_subset(values.covered(pieces)):
            return None
        end = self.converter.attempt(
            lambda: self.converter.value(_distance(values.as_expression(pieces), symbol), site)
        )
        if end is None:
            return None
        # What the change is for each value of all else, whichever iteration this is.
        change = end.sub(start).intersect_domain(site.where).as_map()
        for name in change.get_var_dict(sets.PARAM):
            if name == counter.key or "+" in name:
                change = change.project_out(
                    sets.PARAM, change.find_dim_by_name(sets.PARAM, name), 1
                )
        if not change.is_single_valued():
            return None
        # It matters only where an iteration follows, so its pieces may reach beyond that.
        amount = sets.constant(0)
        for where, piece in change.as_pw_multi_aff().get_at(0).get_pieces():
            wide = where.gist(change.domain())
            amount = amount.subtract_domain(wide).union_add(isl.PwAff.alloc(wide, piece))
        amount = sets.coalesced(amount)
        return Increment(((1, Affine(amount, LONG)),), wraps=False)

    def progression(
        self, symbol: Symbol, step: Increment, site: Context
    ) -> tuple[isl.PwAff, int] | None:
        """The first value and the constant step of an integer, where it has them."""
        start, amount = self.current(symbol, site.where), self.amount(step, site)
        kind = symbol.type
        if start is None or amount is None or not isinstance(kind, Int):
            return None
        convert, bits = self.converter, kind.bits if step.wraps else None
        stride = convert.attempt(lambda: convert.value(amount, site, bits or 64))
        number = None if stride is None else convert.number(stride)
        first = convert.attempt(lambda: convert.value(start, site)) if number else None
        return (first, number) if first is not None and number else None

    def induction_value(
        self, symbol: Symbol, step: Increment, count: isl.PwAff, site: Context
    ) -> Value:
        """The value at the top of the iteration that has `count` others before it."""
        if found := self.progression(symbol, step, site):
            value = found[0].add(count.scale_val(sets.val(found[1])))
            return values.everywhere(Affine(value, symbol.type, step.wraps))
        start, amount = self.current(symbol, site.where), self.amount(step, site)
        if start is None or amount is None:
            return None
        kind = symbol.type
        wraps = isinstance(kind, Int) and (step.wraps or kind.bits >= 64)
        advance = Binary("*", Affine(count, LONG), amount, LONG, wraps)
        if isinstance(kind, Pointer):
            return values.everywhere(Binary("+", start, advance, kind))
        total = Binary("+", converted(start, LONG, implicit=True), advance, LONG, wraps)
        return values.everywhere(converted(total, kind) if wraps else Fitting(total, kind))


def _with_steps_at(value: Expr, where: isl.Set) -> Expr:
    """With a number for each step that is constant there.

    A pointer that walks a window and is rewound advances by 1, wherever the window is not empty.
    """

    def rule(part: Expr) -> Expr | None:
        match part:
            case Binary("*", Affine(), Affine() as step) if step.value.n_piece() > 1:
                for place, piece in step.value.get_pieces():
                    if piece.is_cst() and where.is_subset(place):
                        return replace(part, right=replace(step, value=isl.PwAff.from_aff(piece)))
        return None

    return rewrite(value, rule)


def moved_by(symbol: Symbol, amount: isl.PwAff) -> Expr:
    """A value of the variable's type that lies this far from zero, or from some fixed address."""
    if isinstance(symbol.type, Pointer):
        return Binary("+", Var(Symbol(symbol.name, symbol.type)), Affine(amount, LONG), symbol.type)
    return Affine(amount, symbol.type)


def _distance(value: Expr, symbol: Symbol) -> Expr:
    """The inverse of `moved_by`, for a value that has since only been added to."""
    match value:
        case _ if not isinstance(symbol.type, Pointer):
            return value
        case Var():
            return Const(0, LONG)
        case Binary("+" | "-" as op, start, step) if value.type == symbol.type:
            return Binary(op, _distance(start, symbol), converted(step, LONG, implicit=True), LONG)
        case Select(test, first, second):
            return Select(test, _distance(first, symbol), _distance(second, symbol), LONG)
    raise NotAffine


def iterations(counter: Counter, start: isl.PwAff) -> tuple[isl.Set, isl.PwAff]:
    """The values that the counter would take for ever, and how many come before each."""
    travelled = sets.variable(counter.key).sub(start)
    travelled = travelled if counter.step > 0 else travelled.neg()
    on_grid = travelled.mod_val(sets.val(abs(counter.step))).zero_set()
    return travelled.nonneg_set() & on_grid, sets.floor_divided(travelled, abs(counter.step))
