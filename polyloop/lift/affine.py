"""C's integer expressions as piecewise affine functions, with C's meaning."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

import islpy as isl

from polyloop.lift.choices import Choices
from polyloop.nest import sets
from polyloop.nest.model import Affine, Parameter
from polyloop.tree.expr import (
    COMPARISONS,
    ZERO,
    AddressOf,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Fitting,
    Index,
    Member,
    Select,
    Symbol,
    Unary,
    Var,
    is_load,
    negation,
    walk,
)
from polyloop.tree.idle import may_raise
from polyloop.tree.stmt import Origin
from polyloop.tree.types import ArrayOf, Int, Pointer

_T = TypeVar("_T")
_PERIODS = 4


class NotAffine(Exception):
    pass


@dataclass(frozen=True)
class Context:
    """Where an expression is evaluated: at these counter values, and surely so if `certain`.

    `entry` gives the variable that stands for a load from a table, where one does.
    """

    where: isl.Set
    origin: Origin
    certain: bool = True
    entry: Callable[[Expr, isl.Set], isl.PwAff | None] | None = None

    def within(self, part: isl.Set) -> Context:
        return replace(self, where=self.where & part)


NoteKind = Literal["wrap", "row", "width", "stop", "endless", "never", "unreached", "use"]


@dataclass(eq=False)
class Note:
    """A fact about the counter values in `where`, which shrinks as loops' exits become known.

    `wrap`, `row` and `endless` mark values at which the model would be wrong. `never` is `endless`
    for all of a loop's runs, and `unreached` for a loop that data may end. `width` and `stop`
    mark those at which it would be right but poor: rows overlap, or the program ends. `use` marks
    those at
    which the source evaluates `expr`, which is invariant, or else a row pointer kept in `holder`.
    """

    kind: NoteKind
    where: isl.Set
    origin: Origin
    expr: Expr | None = None
    certain: bool = True
    holder: Symbol | None = None


def can_fail(expr: Expr) -> bool:
    """Whether evaluating it where the source does not could be undefined, or raise an exception."""
    for part in walk(expr):
        arithmetic = isinstance(part, Binary) and part.op in ("+", "-", "*", "/", "%", "<<", ">>")
        converts = isinstance(part, Cast) and not isinstance(part.operand.type, Int)
        is_undefined = isinstance(part.type, Int) and (arithmetic or converts)
        if isinstance(part, Index | Call) or is_undefined or may_raise(part):
            return True
    return False


def _wrapped_around(value: isl.PwAff, period: isl.PwAff, where: isl.Set) -> isl.PwAff:
    """`value % period`, if the value stays within a few periods, as in `(i + n - 1) % n`."""
    result, covered = None, sets.NOWHERE
    for _ in range(_PERIODS):
        inside = value.nonneg_set() & value.lt_set(period)
        piece = value.intersect_domain(inside)
        result, covered = result.union_add(piece) if result else piece, covered | inside
        if where.is_subset(covered):
            return result
        value = value.sub(period)
    raise NotAffine


@dataclass
class Converter:
    """Converts expressions whose variables are already replaced by their closed forms.

    `changes` tells whether the nest may change a variable. `known` holds the values that
    variables have in this build.
    """

    choices: Choices
    changes: Callable[[Symbol], bool]
    known: Mapping[Symbol, int]
    loads_are_invariant: bool = True
    taken: set[str] = field(default_factory=set)
    parameters: dict[Expr, Parameter] = field(default_factory=dict)
    pinned: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    products: bool = True
    """Whether a product of parameters may become a parameter of its own."""

    def attempt(self, convert: Callable[[], _T]) -> _T | None:
        """The result, or None with no trace left of the attempt."""
        parameters, pinned, notes = len(self.parameters), len(self.pinned), len(self.notes)
        try:
            return convert()
        except NotAffine:
            while len(self.parameters) > parameters:
                self.taken.discard(self.parameters.popitem()[1].name)
            del self.pinned[pinned:], self.notes[notes:]
            return None

    def is_invariant(self, expr: Expr, counters: bool = False, rows: bool = False) -> bool:
        """Whether it has one value throughout the nest; or, with `counters`, in each iteration.

        With `rows`, each iteration may load another pointer.
        """
        for part in walk(expr):
            match part:
                case Var(symbol) if self.changes(symbol):
                    return False
                case Affine() if not counters:
                    return False
                case Call(pure=False):
                    return False
                case Index() | Member() if is_load(part) and not self._is_address(expr, part):
                    fixed = not any(isinstance(inner, Affine) for inner in walk(part))
                    fixed |= rows and isinstance(part.type, Pointer)
                    if not (fixed and self.loads_are_invariant) or part in self.choices.varying:
                        return False
        return expr not in self.choices.varying

    @staticmethod
    def _is_address(expr: Expr, part: Expr) -> bool:
        return any(isinstance(e, AddressOf) and e.place is part for e in walk(expr))

    def use(self, expr: Expr, site: Context, holder: Symbol | None = None) -> None:
        """Record that the model relies on what `expr` reads staying the same."""
        self.notes.append(Note("use", site.where, site.origin, expr, site.certain, holder))

    def parameter(
        self, expr: Expr, site: Context, name: str = "", known: int | None = None
    ) -> isl.PwAff:
        if expr not in self.parameters:
            typical = None
            if isinstance(expr, Const):
                known = int(expr.value)
            elif isinstance(expr, Var):
                known, typical = self.known.get(expr.symbol), expr.symbol.typical
            name = sets.fresh(sets.isl_name(name or _sketch(expr)), self.taken)
            self.parameters[expr] = Parameter(name, expr, known, typical)
        if not isinstance(expr, Const):
            self.use(expr, site)
        return sets.variable(self.parameters[expr].name)

    def number(self, value: isl.PwAff) -> int | None:
        """The one value of a function of literals and macros. Those macros become pinned."""
        known = {p.name: p.known for p in self.parameters.values() if p.known is not None}
        involved = sets.names(value)
        if any(name not in known for name in involved):
            return None
        result = sets.as_constant(sets.specialised(value, known))
        if result is not None:
            self.pinned += involved
        return result

    def value(self, expr: Expr, site: Context, modulo: int | None = None) -> isl.PwAff:
        """The value; given `modulo`, any value that agrees with it in that many low bits."""
        if not isinstance(expr.type, Int):
            raise NotAffine
        if modulo is not None and modulo > expr.type.bits:
            modulo = None
        if site.entry and (entry := site.entry(expr, site.where)):
            return entry
        if isinstance(expr, Binary | Unary | Cast | Select | Call):
            result = self.attempt(lambda: self._compound(expr, site, modulo))
            if result is not None:
                return result
        match expr:
            case Const(int(number), _, None):
                return sets.constant(Int(modulo, True, "").wrap(number) if modulo else number)
            case Affine(value, Int() as kind, wraps):
                return self._fit(value, kind, site) if wraps and modulo is None else value
        is_product = any(isinstance(part, Binary) and part.op == "*" for part in walk(expr))
        if not self.is_invariant(expr) or (is_product and not self.products):
            raise NotAffine
        return self.parameter(expr, site)

    def _fit(self, value: isl.PwAff, kind: Int, site: Context) -> isl.PwAff:
        """Reduce to the type's range, or note where that would change the value."""
        if (number := sets.as_constant(value)) is not None:
            return sets.constant(kind.wrap(number))
        outside = site.where - sets.between(value, kind.low, kind.high)
        if site.origin in self.choices.modular and not outside.is_empty():
            wrapped = sets.shifted(value, -kind.low).mod_val(sets.val(1 << kind.bits))
            return sets.shifted(wrapped, kind.low)
        self.notes.append(Note("wrap", outside, site.origin))
        return value

    def _compound(self, expr: Expr, site: Context, modulo: int | None) -> isl.PwAff:
        kind = expr.type
        assert isinstance(kind, Int)
        match expr:
            case Cast(operand) if kind.bits == 1:
                return self.condition(operand, site).indicator_function()
            case Cast(operand) if isinstance(operand.type, Int):
                if modulo or kind.holds(operand.type) or isinstance(expr, Fitting):
                    return self.value(operand, site, modulo)
                return self._fit(self.value(operand, site, kind.bits), kind, site)
            case Unary("!"):
                return self.condition(expr, site).indicator_function()
            case Binary(op) if op in COMPARISONS or op in ("&&", "||"):
                return self.condition(expr, site).indicator_function()
            case Unary(_, _, _, wraps) | Binary("+" | "-" | "*" | "<<", _, _, _, wraps):
                bits = modulo or (kind.bits if wraps else None)
                result = self._ring(expr, site, bits)
                return self._fit(result, kind, site) if wraps and modulo is None else result
            case Binary(op, left, right):
                return self._nonlinear(op, left, right, site)
            case Select(condition, then, otherwise):
                chosen = self.condition(condition, site)
                first = self.value(then, site.within(chosen), modulo).intersect_domain(chosen)
                second = self.value(otherwise, site.within(chosen.complement()), modulo)
                return sets.coalesced(first.union_add(second.subtract_domain(chosen)))
            case Call(meaning=Expr() as meaning):
                return self.value(meaning, site, modulo)
            case Call("abs" | "labs" | "llabs", (argument,), pure=True):
                inner = self.value(argument, site)
                return inner.max(inner.neg())
        raise NotAffine

    def _ring(self, expr: Expr, site: Context, modulo: int | None) -> isl.PwAff:
        """The operations that commute with wrapping."""
        if isinstance(expr, Unary):
            negated = self.value(expr.operand, site, modulo).neg()
            return negated if expr.op == "-" else sets.shifted(negated, -1)
        assert isinstance(expr, Binary)
        left = self.value(expr.left, site, modulo)
        if expr.op == "<<":
            return left.scale_val(sets.val(1 << self._shift(expr.right, site)))
        right = self.value(expr.right, site, modulo)
        if expr.op != "*":
            return left.add(right) if expr.op == "+" else left.sub(right)
        if left.is_cst() or right.is_cst():
            return left.mul(right)
        for factor, other in ((right, left), (left, right)):
            if (number := self.number(factor)) is not None:
                return other.scale_val(sets.val(number))
        raise NotAffine

    def _shift(self, amount: Expr, site: Context) -> int:
        number = self.number(self.value(amount, site))
        if number is None or not 0 <= number < 64:
            raise NotAffine
        return number

    def _nonlinear(self, op: str, left: Expr, right: Expr, site: Context) -> isl.PwAff:
        if op == ">>":
            return sets.floor_divided(self.value(left, site), 1 << self._shift(right, site))
        if op in ("min", "max"):
            first, second = self.value(left, site), self.value(right, site)
            return first.min(second) if op == "min" else first.max(second)
        if op in ("^", "|"):
            a, b = (sets.as_constant(self.value(side, site)) for side in (left, right))
            if a is not None and b is not None:
                return sets.constant(a ^ b if op == "^" else a | b)
        if op not in ("&", "/", "%"):
            raise NotAffine
        if not (number := self.number(divisor := self.value(right, site))):
            if op != "%":
                raise NotAffine
            return _wrapped_around(self.value(left, site), divisor, site.where)
        if op == "&" and number > 0 and number & (number + 1) == 0:
            return self.value(left, site, number.bit_length()).mod_val(sets.val(number + 1))
        value = self.value(left, site)
        if op == "&":
            if -number & (-number - 1):
                raise NotAffine
            return value.sub(value.mod_val(sets.val(-number)))
        if site.where.is_subset(value.nonneg_set()):
            quotient = sets.floor_divided(value, abs(number))
        else:
            quotient = value.tdiv_q(sets.constant(abs(number)))
        if op == "%":
            return value.sub(quotient.scale_val(sets.val(abs(number))))
        return quotient if number > 0 else quotient.neg()

    def unconditionally(self, expr: Expr, site: Context) -> isl.Set:
        """As `condition`, for one that holds no conversion which could change a value."""
        count = len(self.notes)
        holds = self.condition(expr, site)
        if any(note.kind == "wrap" for note in self.notes[count:]):
            raise NotAffine
        return holds

    def condition(self, expr: Expr, site: Context) -> isl.Set:
        """A set that, within the site, holds exactly the points where `expr` is true."""
        site = replace(site, entry=None) if site.entry else site
        match expr:
            case Unary("!", operand):
                return self.condition(operand, site).complement()
            case Binary("&&", left, right):
                first = self.condition(left, site)
                return first & self.condition(right, site.within(first))
            case Binary("||", left, right):
                first = self.condition(left, site)
                return sets.coalesced(
                    first | self.condition(right, site.within(first.complement()))
                )
            case Binary(op, left, right) if op in COMPARISONS and isinstance(left.type, Int):
                return sets.coalesced(
                    sets.COMPARE[op](self.value(left, site), self.value(right, site))
                )
            case Var(type=ArrayOf()):
                return sets.EVERYWHERE
            case Binary("==" | "!=" as op, Var(type=ArrayOf()), other) if _is_null(other):
                return sets.NOWHERE if op == "==" else sets.EVERYWHERE
            case Binary(op) if op in COMPARISONS:
                pass
            case _ if isinstance(expr.type, Int):
                return sets.coalesced(self.value(expr, site).non_zero_set())
        if not self.is_invariant(expr):
            raise NotAffine
        if isinstance(expr.type, Int):
            return self.parameter(expr, site).non_zero_set()
        return self.parameter(negation(expr), site).zero_set()


def _is_null(pointer: Expr) -> bool:
    return _is_null(pointer.operand) if isinstance(pointer, Cast) else pointer == ZERO


def _sketch(expr: Expr) -> str:
    """A name for a parameter, such as `s_n` for `s->n`."""
    match expr:
        case Var(symbol):
            return symbol.name
        case Const(value, _, name):
            return name or str(value)
        case Member(Index(base, Const(0)), name) | Member(base, name):
            return f"{_sketch(base)}_{name}"
        case Index(left, right) | Binary(_, left, right):
            return f"{_sketch(left)}_{_sketch(right)}"
        case Cast(operand) | Unary(_, operand):
            return _sketch(operand)
    return "p"
