"""The loops that isl generates for a schedule, as loops of the tree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import islpy as isl

from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.lower.arithmetic import (
    Linear,
    Scope,
    TooWide,
    arguments,
    as_type,
    fits,
    operation,
)
from polyloop.nest.lower.flags import Guarded, guarded_loop, shared_guards, tested
from polyloop.nest.lower.instance import Instance, Instances
from polyloop.nest.lower.storage import Storage
from polyloop.nest.model import Array, Band, Nest
from polyloop.tree.expr import ONE, Expr, Symbol, Var
from polyloop.tree.stmt import Block, For, If, mentioned
from polyloop.tree.types import INT, LONG, ULONG, Int

_Kind = isl.ast_node_type

# No loop that only data ends runs this long.
_FOREVER = 1 << 60


def generate(nest: Nest) -> tuple[isl.AstNode, list[Band]]:
    """isl's loops. Each mark is a position in the list of bands."""
    bands = list(schedule.bands(nest.schedule))
    context = isl.DEFAULT_CONTEXT
    context.set_ast_build_scale_strides(0)
    context.set_ast_build_detect_min_max(1)

    def configure(node: isl.ScheduleNode, band: Band) -> isl.ScheduleNode:
        if band.unrolled:
            node = node.band_member_set_ast_loop_type(0, isl.ast_loop_type.unroll)
        return node

    tree = schedule.as_isl(nest, lambda band: str(bands.index(band)), configure)
    build = isl.AstBuild.from_context(sets.admitted(nest))
    names = isl.IdList.alloc(context, 0)
    for depth in range(max((len(p.bands) for p in schedule.placements(nest)), default=0)):
        names = names.add(isl.Id(f"#{depth}"))
    return build.set_iterators(names).node_from_schedule(tree), bands


class Loops:
    def __init__(self, nest: Nest, storage: Mapping[Array, Storage]) -> None:
        self._nest, self._storage = nest, storage
        self._instances = Instances(sets.admitted(nest), storage)
        self._root, self._bands = generate(nest) if nest.schedule else (None, [])

    def block(self, scope: Scope) -> Block:
        return () if self._root is None else tested(self._node(self._root, scope, ()))

    def _node(self, node: isl.AstNode, scope: Scope, bands: tuple[Band, ...]) -> list[Guarded]:
        tick()
        match node.get_type():
            case _Kind.block:
                return [
                    item for child in _children(node) for item in self._node(child, scope, bands)
                ]
            case _Kind.mark:
                band = self._bands[int(node.mark_get_id().get_name())]
                return self._node(node.mark_get_node(), scope, (*bands, band))
            case _Kind.if_:
                return self._branch(node, scope, bands)
            case _Kind.for_:
                return self._loop(node, scope, bands)
        return [self._instances.lower(self._instance(node, scope), scope)]

    def _instance(self, node: isl.AstNode, scope: Scope) -> Instance:
        name, *counters = arguments(node.user_get_expr())
        statement = self._nest.by_name[name.id_get_id().get_name()]
        return Instance(statement, tuple(scope.linear(value) for value in counters))

    def _branch(self, node: isl.AstNode, scope: Scope, bands: tuple[Band, ...]) -> list[Guarded]:
        condition, inner = scope.condition(node.if_get_cond()), scope.naming({})
        inner.assume_true(node.if_get_cond())
        then = self._node(node.if_get_then_node(), inner, bands)
        otherwise = (
            self._node(node.if_get_else_node(), scope, bands) if node.if_has_else_node() else []
        )
        shared = shared_guards(then + otherwise)
        return [Guarded(shared, (If(condition, tested(then, shared), tested(otherwise, shared)),))]

    def _loop(self, node: isl.AstNode, scope: Scope, bands: tuple[Band, ...]) -> list[Guarded]:
        name = node.for_get_iterator().id_get_id().get_name()
        if node.for_is_degenerate():
            return self._node(
                node.for_get_body(), scope.naming({name: scope.linear(node.for_get_init())}), bands
            )
        band = bands[int(name[1:])]
        # isl's loops count up, so the index of a loop that counts down is its negated counter.
        sign = 1 if band.counter.step > 0 else -1
        step = int(node.for_get_inc().int_get_val().to_python())
        start, test = scope.linear(node.for_get_init(), sign), node.for_get_cond()
        starts, stop = scope.interval(start), None
        if operation(test) is None:
            last = sign * _FOREVER
        else:
            inclusive = operation(test) == isl.ast_expr_op_type.le
            stop = scope.linear(test.op_get_arg(1), sign, inclusive if sign > 0 else not inclusive)
            last = scope.interval(stop)[1] - 1 if sign > 0 else scope.interval(stop)[0]
        ends = (*starts, last + sign * step)
        kind, source = self._counter_type(band, (min(ends), max(ends))), band.counter.symbol
        written = source and source.storage != "temporary"
        counter = (
            Symbol(source.name, kind, "local")
            if source and written
            else Symbol(_variable_name(band), kind)
        )

        inner = scope.naming({})
        within = (
            (starts[0], max(last, starts[0])) if sign > 0 else (min(last, starts[1]), starts[1])
        )
        value = inner.atom(Var(counter), (min(ends), max(ends)))
        goes_on = ONE if stop is None else _goes_on(inner, value, stop, sign)
        inner.ranges[Var(counter)], inner.names[name] = within, value * sign
        inner.assume((start - value) * sign)
        if stop is not None:
            inner.assume(value - stop + 1 if sign > 0 else stop - value)
        loop = For(counter, as_type(scope.expr(start), kind), goes_on, sign * step, ())
        result = guarded_loop(
            loop, self._node(node.for_get_body(), inner, bands), endless=stop is None
        )
        if result is None:
            raise Unknown(f"nothing would end loop {band.counter.name}")
        return [replace(result, body=(self._annotated(result.body[0], band),))]

    def _annotated(self, loop: object, band: Band) -> For:
        assert isinstance(loop, For)
        own = {storage.symbol for storage in self._storage.values()}
        private = tuple(symbol for symbol in mentioned(loop.body) if symbol in own)
        return replace(loop, threads=band.threads, private=private if band.threads else ())

    def _counter_type(self, band: Band, values: tuple[int, int]) -> Int:
        """The source counter's own type if that holds every value, the one past the end included."""
        source = (band.counter.part_of or band.counter).symbol
        own = source.type if source and isinstance(source.type, Int) else INT
        for kind in (LONG, ULONG) if self._nest.wide else (own, INT, LONG):
            if fits(values, kind):
                return kind
        raise TooWide


def _variable_name(band: Band) -> str:
    """A loop without a counter is named after its keyword, or after a block of LLVM IR."""
    name = sets.isl_name(band.counter.name)
    return "turn" if name in ("for", "while", "do") else name


def _goes_on(scope: Scope, value: Linear, stop: Linear, sign: int) -> Expr:
    return scope.compare("<" if sign > 0 else ">=", value, stop)


def _children(block: isl.AstNode) -> list[isl.AstNode]:
    found: list[isl.AstNode] = []
    block.block_get_children().foreach(found.append)
    return found
