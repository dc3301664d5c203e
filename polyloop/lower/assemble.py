"""The code that takes a nest's place: guard, storage, loops, final values and the exit hub."""

from __future__ import annotations

from collections.abc import Iterable

from polyloop.errors import Unknown
from polyloop.lower.arithmetic import Scope, TooWide
from polyloop.lower.errno import keeping_errno
from polyloop.lower.evaluate import Evaluator
from polyloop.lower.guard import Guard, build_guard
from polyloop.lower.loops import Loops
from polyloop.lower.overlap import without_needless_tests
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
    Select,
    Symbol,
    Var,
    conjunction,
    converted,
)
from polyloop.tree.stmt import Assign, Block, Evaluate, If, Let, Original, Stmt, mentioned
from polyloop.tree.types import INT, ULONG, VOID, Pointer, pointee, scalar_bytes


def lower(nest: Nest) -> Block:
    """Raises `Unknown` if the nest cannot be emitted safely."""
    if not all(statement.body for statement in nest.statements):
        raise Unknown("a nest that was built from isl text has no code to emit")
    if nest.site.fixed:
        raise Unknown(f"the loop {nest.site.fixed}, so only the nests inside it can be rewritten")
    nest, with_errno = keeping_errno(without_needless_tests(nest))
    storage = allocate(nest)
    loops = Loops(nest, storage)
    for narrow in (False, True):
        try:
            guard = build_guard(nest, narrow)
            code = with_errno(loops.block(guard.scope))
            block = _guarded(nest, guard, list(storage.values()), code)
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


def _guarded(nest: Nest, guard: Guard, storage: list[Storage], loops: Block) -> Block:
    heap = [
        *nest.buffers,
        *(Buffer(s.symbol, s.extents) for s in storage if s.symbol and s.extents),
    ]
    if (heap or guard.rows) and not nest.site.allocates:
        raise Unknown(NO_HEAP)
    buffers = [(buffer.symbol, _allocation(buffer, nest, guard.scope)) for buffer in heap]
    frees = tuple(Evaluate(Call("__builtin_free", (Var(b),), VOID, pure=False)) for b, _ in buffers)
    finals, hub = _afterwards(nest, guard.scope)
    body = (*loops, *frees, *finals, *hub)
    own = [
        *(s.symbol for s in storage if s.symbol and not s.extents),
        *nest.boundary.locals,
        nest.boundary.selector,
    ]
    used = mentioned(body)
    body = _scoped([(symbol, ZERO) for symbol in own if symbol and symbol in used], body)
    conditions, safe = guard.tests + guard.apart, guard.safe
    if not (buffers or guard.rows or (guard.staged and guard.apart)):
        checked = If(conjunction(conditions), body, (Original(),))
        return _scoped(guard.addresses, (checked,)) if conditions else body

    passed = conjunction([Var(buffer) for buffer, _ in buffers] or [safe])
    if conditions or guard.rows:
        buffers = [(b, Select(safe, call, Cast(ZERO, b.type), b.type)) for b, call in buffers]
    block = _scoped(buffers, (If(passed, body, (*frees, Original())),))
    compare = guard.rows
    if guard.apart:
        rest = (If(safe, compare),) if compare else ()
        compare = (Assign(safe, conjunction(guard.apart)), *rest)
    if compare:
        compare = _scoped(guard.addresses, compare)
        block = (If(safe, compare), *block) if guard.tests else (*compare, *block)
    is_used = safe.symbol in mentioned(block)
    return _scoped([(safe.symbol, conjunction(guard.tests))] if is_used else [], block)
