"""The code that takes a nest's place: guard, storage, loops, final values and the exit hub."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from polyloop.errors import Unknown
from polyloop.lower.arithmetic import Scope, TooWide
from polyloop.lower.errno import keeping_errno
from polyloop.lower.evaluate import Evaluator
from polyloop.lower.guard import Guard, build_guard
from polyloop.lower.loops import Loops
from polyloop.lower.overlap import apart_variables, without_needless_tests
from polyloop.lower.storage import Storage, allocate
from polyloop.nest import sets
from polyloop.nest.model import NO_HEAP, Buffer, Nest
from polyloop.tree.expr import (
    ZERO,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Symbol,
    Var,
    conjunction,
    converted,
    negation,
)
from polyloop.tree.kernel import Kernel
from polyloop.tree.stmt import Assign, Block, Evaluate, If, Let, Original, Stmt, mentioned
from polyloop.tree.types import INT, ULONG, VOID, Pointer, pointee, scalar_bytes


def lower(nest: Nest) -> Block:
    """Raises `Unknown` if the nest cannot be emitted safely."""
    if not all(statement.body for statement in nest.statements):
        raise Unknown("a nest that was built from isl text has no code to emit")
    if nest.site.fixed:
        raise Unknown(f"the loop {nest.site.fixed}, so only the nests inside it can be rewritten")
    tested = without_needless_tests(nest)
    apart = apart_variables(nest, tested)
    nest, with_errno = keeping_errno(tested)
    storage = allocate(nest)
    loops = Loops(nest, storage)
    for narrow in (False, True):
        try:
            guard = build_guard(nest, narrow)
            code = with_errno(loops.block(guard.scope))
            block = _guarded(nest, guard, list(storage.values()), Kernel((), code, apart=apart))
        except TooWide:
            continue
        used = mentioned(block)
        return _scoped(
            [(copy, value) for copy, value in nest.boundary.snapshots if copy in used], block
        )
    raise Unknown("the new loop bounds might not fit in 64 bits")


def _scoped(bindings: Iterable[tuple[Symbol, Expr | None]], body: Block) -> Block:
    return (Let(found, body),) if (found := tuple(bindings)) else body


def _when(test: Expr | None, stmt: Stmt) -> Stmt:
    return If(test, (stmt,)) if test else stmt


def _afterwards(nest: Nest, scope: Scope) -> tuple[Block, Block]:
    """The assignments of final values, and the hub."""
    admitted = sets.admitted(nest)
    evaluator = Evaluator(admitted)
    finals = []
    for final in nest.boundary.finals:
        if not (where := final.where.intersect_params(admitted)).is_empty():
            value = Evaluator(where).expression(final.value, scope)
            finals.append(
                _when(evaluator.test(final.where, scope), Assign(Var(final.symbol), value))
            )
    hub: list[Stmt] = []
    for way in nest.boundary.exits:
        if way.code and nest.boundary.selector:
            hub.append(
                If(
                    Binary("==", Var(nest.boundary.selector), Const(way.code, INT), INT),
                    (way.leave,),
                )
            )
    for way in nest.boundary.exits:
        if not way.where.intersect_params(admitted).is_empty():
            hub.append(_when(evaluator.test(way.where, scope), way.leave))
    if hub and not nest.boundary.ends and isinstance(hub[-1], If):
        hub[-1:] = hub[-1].then
    return tuple(finals), tuple(hub)


def _allocation(buffer: Buffer, nest: Nest, scope: Scope) -> Expr:
    """`calloc` checks the product of its arguments for overflow."""
    evaluator, kind = Evaluator(sets.admitted(nest)), buffer.symbol.type
    count, *inner = (converted(evaluator.expression(e, scope), ULONG) for e in buffer.extents)
    size: Expr = Const(scalar_bytes(pointee(kind)), ULONG)
    for extent in inner:
        size = Binary("*", extent, size, ULONG, True)
    return Cast(Call("__builtin_calloc", (count, size), Pointer(VOID), pure=False), kind)


def _guarded(nest: Nest, guard: Guard, storage: list[Storage], kernel: Kernel) -> Block:
    """The tests of sizes stand in the user's function, and those of addresses in the kernel."""
    finals, hub = _afterwards(nest, guard.scope)
    after = (*finals, *hub)
    on_stack = (s.symbol for s in storage if not s.extents)
    own = filter(None, [*on_stack, *nest.boundary.locals, nest.boundary.selector])
    used, outlasting = mentioned((kernel, *after)), mentioned(after)
    declared = [(symbol, ZERO) for symbol in own if symbol in used]
    inner = _scoped((pair for pair in declared if pair[0] not in outlasting), kernel.body)
    outer = [pair for pair in declared if pair[0] in outlasting]
    body, tests = _attempted(nest, guard, storage, inner), conjunction(guard.tests)
    if body is inner:
        body = _scoped(outer, (replace(kernel, body=body), *after))
        return (If(tests, body, (Original(),)),) if guard.tests else body
    kernel = replace(kernel, body=body, outcome=guard.safe.symbol)
    attempt = _when(tests if guard.tests else None, kernel)
    ending = If(guard.safe, after, (Original(),))
    if not after:
        ending = If(negation(guard.safe), (Original(),))
    return _scoped([(guard.safe.symbol, ZERO), *outer], (attempt, ending))


def _attempted(nest: Nest, guard: Guard, storage: list[Storage], body: Block) -> Block:
    """The body under the tests of addresses, and with its buffers. Each of these sets `safe`."""
    heap = [
        *nest.buffers,
        *(Buffer(s.symbol, s.extents) for s in storage if s.symbol and s.extents),
    ]
    has_rows = any(region.rows for pair in nest.assumptions.apart for region in pair)
    if (heap or has_rows) and not nest.site.allocates:
        raise Unknown(NO_HEAP)
    safe = guard.safe
    if heap:
        pointers = [Var(buffer.symbol) for buffer in heap]
        exist: list[Expr] = [Binary("!=", p, Cast(ZERO, p.type), INT) for p in pointers]
        frees = (Evaluate(Call("__builtin_free", (p,), VOID, pure=False)) for p in pointers)
        buffers = [(buffer.symbol, _allocation(buffer, nest, guard.scope)) for buffer in heap]
        body = _scoped(buffers, (Assign(safe, conjunction(exist)), If(safe, body), *frees))
    for step in reversed(guard.steps):
        body = _scoped(step.variables, (*step.code, If(safe, body)))
    return body
