"""The kernel of a rewritten nest, and how it becomes a function of its own.

    for i: sum += A[i]   ->   sum_copy = sum; f(n, A, &sum_copy); sum = sum_copy

Pasted beside the user's loop, new code would take its registers and spoil its layout, and so slow
it down at just the small sizes for which the guard keeps it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

from polyloop.tree.expr import (
    ZERO,
    AddressOf,
    Call,
    Cast,
    Const,
    Expr,
    SizeOf,
    Symbol,
    Var,
    element,
    rewrite,
    walk,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    Evaluate,
    For,
    If,
    Let,
    Return,
    Stmt,
    assigned,
    mentioned,
    statements,
)
from polyloop.tree.types import BOOL, VOID, ArrayOf, Complex, Float, Int, Pointer, Type
from polyloop.tree.vectors import Vector


@dataclass(frozen=True)
class Kernel(Let):
    """Generated: the new loops, with their storage and the guard's tests of addresses.

    No jump leaves it. If one of its tests can fail, it assigns to `outcome` whether the loops ran.
    No cell that it writes is reached both through a variable in `apart` and in another way.
    """

    outcome: Symbol | None = None
    apart: frozenset[Symbol] = frozenset()


class Parameter(NamedTuple):
    """If it `is_apart`, the compiler may be told so, as by `restrict`."""

    symbol: Symbol
    type: Type
    argument: Expr
    is_apart: bool = False


class Routine(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]
    result: Type
    body: Block


class Caller(NamedTuple):
    """What a kernel must know of the function around it.

    Another function can name the variables and constants for which `is_shared` holds. A pointer
    may reach the `escaping` variables. Those in `defined` surely have a value where the nest
    starts. `declared` gives the parameters as the language needs them.
    """

    is_shared: Callable[[Var | Const], bool]
    escaping: Collection[Symbol]
    defined: Collection[Symbol]
    declared: Callable[[list[Parameter]], list[Parameter]] = list


def closed(kernel: Kernel, name: str, caller: Caller) -> tuple[Block, Routine]:
    """The statements that call the kernel as a function of that name, and that function."""
    closing = _Closing(kernel, caller)
    body = _mapped(kernel.body, closing.inside)
    if outcome := kernel.outcome:
        body = (Let(((outcome, ZERO),), (*body, *closing.stores, Return(Var(outcome)))),)
    else:
        body += tuple(closing.stores)
    in_order = sorted(closing.parameters.values(), key=lambda own: own.symbol.at or inf)
    parameters = tuple(caller.declared(in_order))
    result = outcome.type if outcome else VOID
    call = Call(name, tuple(parameter.argument for parameter in parameters), result, pure=False)
    calling: Block = (
        Assign(Var(outcome), call) if outcome else Evaluate(call),
        *(Assign(variable, Var(copy)) for copy, variable in closing.copies),
    )
    routine = Routine(name, parameters, result, (Let(tuple(closing.loads), body),))
    return (Let(tuple(closing.copies), calling),), routine


def with_turns(
    routine: Routine, names: Iterator[str], caller: Caller
) -> tuple[Routine, list[Routine]]:
    """With the body of each loop on threads as a function of its own, if it has loops.

    A compiler moves such a loop out of its function, and forgets there which pointers are apart.
    """
    turns: list[Routine] = []
    apart = {own.symbol for own in routine.parameters if own.is_apart}
    for stmt in statements(routine.body):
        bound = stmt.bindings if isinstance(stmt, Let) else ()
        apart |= {s for s, value in bound if isinstance(s.type, ArrayOf) or _is_new_memory(value)}

    def changed(stmt: Stmt) -> Stmt:
        match stmt:
            case For(threads=True, body=body) if _is_worth_a_call(body):
                # Other threads must see no store that the loop would not make.
                shared = set(assigned(body)).difference(stmt.private)
                own = caller._replace(escaping=shared, defined=mentioned(body))
                calling, turn = closed(Kernel((), body, apart=frozenset(apart)), next(names), own)
                turns.append(turn)
                return replace(stmt, body=calling)
            case If(_, then, otherwise):
                then, otherwise = (tuple(map(changed, arm)) for arm in (then, otherwise))
                return replace(stmt, then=then, otherwise=otherwise)
            case For(body=body) | Let(body=body):
                return replace(stmt, body=tuple(map(changed, body)))
        return stmt

    return routine._replace(body=tuple(map(changed, routine.body))), turns


def _is_new_memory(value: Expr | None) -> bool:
    inner = value.operand if isinstance(value, Cast) else value
    return isinstance(inner, Call) and inner.name == "__builtin_calloc"


def _is_worth_a_call(body: Block) -> bool:
    """Whether it has loops, and takes no vector from outside."""
    lets = (stmt for stmt in statements(body) if isinstance(stmt, Let))
    own = {symbol for let in lets for symbol, _ in let.bindings}
    is_closed = not any(isinstance(s.type, Vector) for s in mentioned(body) if s not in own)
    return is_closed and any(isinstance(stmt, For) for stmt in statements(body))


class _Closing:
    """The `parameters`, by what they stand for.

    A number that the kernel assigns to, or that may have no value yet, goes by its address. The
    function starts with its `loads` of those, and ends with its `stores`. The caller gives the
    addresses of `copies` where it can, so that its own variables stay in registers.
    """

    def __init__(self, kernel: Kernel, caller: Caller) -> None:
        self._kernel, self._caller, self._changed = kernel, caller, assigned(kernel.body)
        self.parameters: dict[Expr, Parameter] = {}
        self.loads: list[tuple[Symbol, Expr | None]] = []
        self.stores: list[Stmt] = []
        self.copies: list[tuple[Symbol, Var]] = []
        self._places: dict[Expr, Expr] = {}

    def inside(self, expr: Expr, bound: frozenset[Symbol]) -> Expr:
        """The expression as the function has it."""

        def is_passed(part: Expr) -> bool:
            if isinstance(part, Var):
                is_own = part.symbol in bound or part.symbol is self._kernel.outcome
                return not (is_own or self._caller.is_shared(part))
            return isinstance(part, Const) and bool(part.name) and not self._caller.is_shared(part)

        def is_constant(part: Expr) -> bool:
            return is_passed(part) and (not isinstance(part, Var) or part.symbol.const)

        def rule(part: Expr) -> Expr | None:
            match part:
                case Call(meaning=Expr()):
                    return rewrite(replace(part, meaning=None), rule)
                case Cast(value, Int(signed=False), True) if any(map(is_constant, walk(value))):
                    # Compilers would warn of the sign, now that they do not see the value.
                    return replace(part, operand=rewrite(value, rule), implicit=False)
                case SizeOf(Var(symbol) as whole) if is_passed(whole):
                    return self._number(part, f"{symbol.name}_size")
                case SizeOf(place):
                    return replace(part, place=rewrite(place, rule))
                case AddressOf(Var(type=ArrayOf()) as whole) if is_passed(whole):
                    return Cast(self._variable(whole), Pointer(VOID))
                case Var() if is_passed(part):
                    return self._variable(part)
                case Const(name=str(name)) if is_passed(part):
                    return self._number(part, name.lower() if name.isidentifier() else "size")
            return None

        return rewrite(expr, rule)

    def _number(self, value: Expr, name: str) -> Expr:
        own = Parameter(Symbol(name, value.type), value.type, value)
        return Var(self.parameters.setdefault(value, own).symbol)

    def _variable(self, variable: Var) -> Expr:
        if variable not in self._places:
            self._places[variable] = self._passed(variable)
        return self._places[variable]

    def _passed(self, variable: Var) -> Expr:
        symbol, kind, caller = variable.symbol, variable.type, self._caller
        is_apart = symbol in self._kernel.apart
        if isinstance(kind, ArrayOf):
            self.parameters[variable] = Parameter(symbol, Pointer(kind.element), variable, is_apart)
            return variable
        is_own = symbol.storage not in ("static", "global") and symbol not in caller.escaping
        is_scalar = isinstance(kind, Int | Float | Complex | Pointer)
        has_value = symbol in caller.defined
        # Not all bytes are a truth value, so one that has none yet cannot be loaded.
        if not (is_own and is_scalar and (has_value or kind != BOOL)):
            # What is known of a pointer's cells says nothing of the pointer itself.
            is_apart = is_own or (is_apart and not isinstance(kind, Pointer))
            return self._by_address(variable, variable, is_apart)
        if has_value and symbol not in self._changed:
            is_apart &= isinstance(kind, Pointer)
            self.parameters[variable] = Parameter(symbol, kind, variable, is_apart)
            return variable
        given = variable
        if has_value and symbol.storage != "temporary":
            self.copies.append((copy := Symbol(f"{symbol.name}_copy", kind), variable))
            given = Var(copy)
        place = self._by_address(variable, given, is_apart=False)
        self.loads.append((symbol, place))
        if symbol in self._changed:
            self.stores.append(Assign(place, variable))
        return variable

    def _by_address(self, variable: Var, given: Var, is_apart: bool) -> Expr:
        address = Symbol(f"{variable.symbol.name}_at", Pointer(variable.type))
        argument = AddressOf(given, address.type)
        self.parameters[variable] = Parameter(address, address.type, argument, is_apart)
        return element(Var(address))


def _mapped(
    block: Block,
    change: Callable[[Expr, frozenset[Symbol]], Expr],
    bound: frozenset[Symbol] = frozenset(),
) -> Block:
    """`change` gets each expression with the variables that the block has declared around it."""

    def statement(stmt: Stmt) -> Stmt:
        match stmt:
            case Assign(target, value):
                return replace(stmt, target=change(target, bound), value=change(value, bound))
            case Evaluate(value):
                return replace(stmt, value=change(value, bound))
            case If(condition, then, otherwise):
                test = change(condition, bound)
                then, otherwise = (_mapped(arm, change, bound) for arm in (then, otherwise))
                return If(test, then, otherwise, stmt.origin)
            case For(counter, start, test):
                # One with no step declares no counter.
                inner = bound | {counter} if stmt.step else bound
                head = replace(stmt, start=change(start, bound), test=change(test, inner))
                return replace(head, body=_mapped(stmt.body, change, inner))
            case Let(bindings, body):
                inner, kept = bound, []
                for symbol, first in bindings:
                    kept.append((symbol, first and change(first, inner)))
                    inner |= {symbol}
                return replace(stmt, bindings=tuple(kept), body=_mapped(body, change, inner))
        return stmt

    return tuple(map(statement, block))
