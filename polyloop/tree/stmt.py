"""Statements. Readers reduce all control flow to `Loop`, `If` and forward `Jump`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from polyloop.tree.expr import Binary, Call, Const, Expr, Symbol, Var, negation, symbols, walk
from polyloop.tree.types import INT


@dataclass(frozen=True)
class Origin:
    """Where a statement came from: its position, and its bytes from `start` to `end`.

    `text` is set where it means exactly this statement, so that it can be emitted in its place.
    The `lead` bytes before a loop hold hints for the compiler, which go wherever its text goes.
    """

    line: int = 0
    column: int = 0
    start: int = 0
    end: int = 0
    text: str | None = None
    lead: int = 0


NOWHERE = Origin()


@dataclass(frozen=True, eq=False)
class Label:
    """A jump target. `spelling` is the C that reaches it: `break`, `continue` or `goto done`."""

    spelling: str


@dataclass(frozen=True)
class Declare:
    """Starts a new lifetime of a variable, with no value."""

    symbol: Symbol
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Assign:
    """`target = value`, with `value` of the target's type. `x += e` is `x = x + e`."""

    target: Expr
    value: Expr
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Evaluate:
    """An expression, usually a call, whose value is dropped."""

    value: Expr
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class If:
    condition: Expr
    then: Block
    otherwise: Block = ()
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, eq=False)
class Loop:
    """Run `init`, then repeat `body` until a jump leaves it. `after` is placed just behind it.

        for (init; test; step) S    is    init; Loop(if (!test) Jump(after); S; step)

    `name` stands in for the counter's name if the loop has no counter. `form` tells people how
    the loop was written. `obstacle` is a reason why it must not be rewritten. A loop that
    `is_inlined` stands for part of a call, and so is never a nest by itself.
    """

    init: Block
    body: Block
    after: Label
    name: str
    form: str
    origin: Origin = NOWHERE
    obstacle: str | None = None
    is_inlined: bool = False


@dataclass(frozen=True)
class Jump:
    target: Label
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Place:
    """The position of a label."""

    label: Label
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Return:
    value: Expr | None
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Opaque:
    """Code that is not modelled, and why. It may read the variables in `mentions`.

    It may assign to them too, or only to those in `targets` if that is given. The statements in
    `body` may run any number of times, starting anywhere. Unless it `returns`, it ends in a call
    that does not, and a nest can take it for an exit.
    """

    reason: str
    mentions: frozenset[Symbol] = frozenset()
    body: Block = ()
    origin: Origin = field(default=NOWHERE, compare=False)
    targets: frozenset[Symbol] | None = None
    returns: bool = True

    @property
    def assigns(self) -> frozenset[Symbol]:
        return self.mentions if self.targets is None else self.targets


@dataclass(frozen=True, eq=False)
class Scop:
    """Statements that are to be modelled together, as between `#pragma scop` and `endscop`."""

    body: Block
    origin: Origin = NOWHERE
    obstacle: str | None = None
    marked: bool = True


@dataclass(frozen=True)
class For:
    """A generated loop, which declares its counter: `for (counter = start; test; += step)`.

    `independent`: no iteration depends on another through an array. `threads`: run it with
    OpenMP, each thread with its own copy of the variables in `private`. `vectors` asks the
    lowering for that many vectors of iterations at once, each iteration with its own copy of
    those. One with no `step` is a `while` loop, and declares nothing.
    """

    counter: Symbol
    start: Expr
    test: Expr
    step: int
    body: Block
    independent: bool = False
    threads: bool = False
    private: tuple[Symbol, ...] = ()
    vectors: int = 0
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Let:
    """Generated: a scope in which each symbol in turn is a new variable with the given value."""

    bindings: tuple[tuple[Symbol, Expr | None], ...]
    body: Block
    origin: Origin = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Original:
    """Generated: the nest as the user wrote it."""

    origin: Origin = field(default=NOWHERE, compare=False)


Stmt = (
    Declare | Assign | Evaluate | If | Loop | Jump | Place | Return | Opaque | Scop
    | For | Let | Original
)  # fmt: skip
Block = tuple[Stmt, ...]


def counted(
    at: Var, start: Expr, end: Expr, body: Block, name: str, origin: Origin, down: bool = False
) -> Loop:
    """A loop that the source does not spell out, over the values from `start` to before `end`."""
    one, after = Const(1, at.type), Label("break")
    first = Binary("-", end, one, at.type) if down else start
    test = Binary(">=", at, start, INT) if down else Binary("<", at, end, INT)
    step = Assign(at, Binary("-" if down else "+", at, one, at.type), origin)
    leave = If(negation(test), (Jump(after, origin),), (), origin)
    init = Declare(at.symbol, origin), Assign(at, first, origin)
    return Loop(init, (leave, *body, step), after, name, name, origin, is_inlined=True)


def blocks(stmt: Stmt) -> tuple[Block, ...]:
    match stmt:
        case If(_, first, second) | Loop(first, second):
            return first, second
        case Opaque(body=body) | Scop(body=body) | For(body=body) | Let(body=body):
            return (body,)
    return ()


def statements(block: Iterable[Stmt]) -> Iterator[Stmt]:
    """Every statement at any depth, in source order."""
    stack = list(block)[::-1]
    while stack:
        stmt = stack.pop()
        yield stmt
        for inner in reversed(blocks(stmt)):
            stack.extend(reversed(inner))


def expressions(stmt: Stmt) -> tuple[Expr, ...]:
    """The statement's own expressions, without those of the statements inside it."""
    match stmt:
        case Assign(first, second) | For(_, first, second):
            return first, second
        case Evaluate(only) | If(only) | Return(Expr() as only):
            return (only,)
        case Let(bindings):
            return tuple(value for _, value in bindings if value is not None)
    return ()


def all_expressions(block: Iterable[Stmt]) -> Iterator[Expr]:
    return (expr for stmt in statements(block) for expr in expressions(stmt))


def parts_in(block: Iterable[Stmt]) -> Iterator[Expr]:
    """All its expressions, and all their parts."""
    return (part for expr in all_expressions(block) for part in walk(expr))


def impure_calls(block: Iterable[Stmt]) -> list[Call]:
    return [part for part in parts_in(block) if isinstance(part, Call) and not part.pure]


def mentioned(block: Iterable[Stmt]) -> list[Symbol]:
    """The variables that the block reads or writes, in order of appearance."""
    found = (symbol for expr in all_expressions(block) for symbol in symbols(expr))
    return list(dict.fromkeys(found))


def assigned(block: Iterable[Stmt]) -> list[Symbol]:
    """The variables that the block may assign to by name, in order of appearance."""
    found: dict[Symbol, None] = {}
    for stmt in statements(block):
        match stmt:
            case Assign(Var(symbol)) | Declare(symbol):
                found[symbol] = None
            case Opaque():
                found.update(dict.fromkeys(stmt.assigns))
    return list(found)


def map_expressions(
    block: Block, change: Callable[[Expr], Expr], of_target: Callable[[Expr], Expr] | None = None
) -> Block:
    """Apply `change` throughout code without a `Loop`. An altered statement loses its source text.

    `of_target` takes its place for what is assigned to.
    """
    inside = partial(map_expressions, change=change, of_target=of_target)

    def variable(symbol: Symbol) -> Symbol:
        return new.symbol if isinstance(new := change(Var(symbol)), Var) else symbol

    result: list[Stmt] = []
    for stmt in block:
        new = stmt
        match stmt:
            case Assign(target, value):
                new = Assign((of_target or change)(target), change(value))
            case Evaluate(value):
                new = Evaluate(change(value))
            case If(condition, then, otherwise):
                new = If(change(condition), inside(then), inside(otherwise))
            case For(_, start, test, _, body):
                new = replace(stmt, start=change(start), test=change(test), body=inside(body))
            case Let(bindings, body):
                bound = tuple((variable(s), value and change(value)) for s, value in bindings)
                new = replace(stmt, bindings=bound, body=inside(body))
        result.append(stmt if new == stmt else replace(new, origin=replace(stmt.origin, text=None)))
    return tuple(result)
