"""The order of a nest's labels and jumps, and the shapes of control that lifting accepts."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from itertools import groupby

from polyloop import limits
from polyloop.lift.choices import Unmodelled
from polyloop.lift.promotion import with_cells_promoted
from polyloop.lift.steps import with_common_steps
from polyloop.lift.surroundings import Surroundings
from polyloop.tree.editing import with_expressions
from polyloop.tree.expr import Binary, Call, Expr, Symbol, Unary, Var, converted, rewrite, walk
from polyloop.tree.fields import with_fields_apart
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    If,
    Jump,
    Label,
    Loop,
    Opaque,
    Origin,
    Place,
    Return,
    Scop,
    Stmt,
    blocks,
    expressions,
    statements,
)
from polyloop.tree.summary import Summary

OUTSIDE = math.inf


class Control:
    """A nest's code with each `return` made a jump, and each label's place in program order.

    `leaving` maps the labels outside the nest to the statements that continue there. Calls that
    do not return jump to `stop`.
    """

    def __init__(self, region: Loop | Scop, around: Surroundings) -> None:
        self._around, result = around, around.function.result
        self.summaries: dict[str, Summary] = {}
        """Of the functions that it calls, and of which nothing else is known."""
        self.foreign: dict[str, Symbol] = {}
        """The variables that only those can name."""
        self.result = Symbol("result", result, stands_for="return")
        self.leaving: dict[Label, Jump | Return] = {}
        self._return, self.stop = Label("return"), Label("exit")
        self._positions: dict[Label, int] = {}
        self._clock = 0
        self._open: list[Label] = []
        self._inner = labels_in((region,))
        self.ends: dict[int, int] = {}
        """The position just after each `If`, by `id`."""
        code: Block = (region,)
        if around.function.rules.is_text:
            code = with_cells_promoted(with_fields_apart(code, around.is_reachable), around)
        self.body = self._block(with_common_steps(code, around.is_reachable))

    def position(self, label: Label) -> float:
        return self._positions.get(label, OUTSIDE)

    def _tick(self) -> int:
        self._clock += 1
        return self._clock

    def _block(self, block: Block) -> Block:
        self._open += [stmt.label for stmt in block if isinstance(stmt, Place)]
        return tuple(new for stmt in block for new in self._statement(stmt))

    def _place(self, label: Label) -> None:
        self._open.remove(label)
        self._positions[label] = self._tick()

    def _declared(self, expr: Expr) -> Expr | None:
        """In IR a call has no obstacle, and may touch everything. With one, its summary counts."""
        if not (isinstance(expr, Call) and expr.name in self._around.touches):
            return None
        if expr.pure or expr.reads_only or expr.obstacle:
            return None
        return rewrite(replace(expr, obstacle=f"calls `{expr.name}`"), self._declared)

    def _statement(self, stmt: Stmt) -> Block:
        if self._around.touches:
            stmt = with_expressions(stmt, lambda expr: rewrite(expr, self._declared))
        for call in (part for expr in expressions(stmt) for part in walk(expr)):
            if isinstance(call, Call) and call.obstacle:
                if not (summary := self._around.effects(call.name)):
                    raise Unmodelled(call.obstacle, stmt.origin)
                self.summaries[call.name] = summary
        match stmt:
            case Opaque(returns=False):
                self.leaving[self.stop] = Jump(self.stop)
                return (Jump(self.stop, stmt.origin),)
            case Opaque(reason):
                raise Unmodelled(reason, stmt.origin)
            case Scop(body):
                return self._block(body)
            case Place(label):
                self._place(label)
            case Loop(init, body, after):
                self._open.append(after)
                stmt = replace(stmt, init=self._block(init), body=self._block(body))
                self._place(after)
            case If() if split := _split(stmt):
                return self._block(split)
            case If(_, then, otherwise):
                stmt = replace(stmt, then=self._block(then), otherwise=self._block(otherwise))
                self.ends[id(stmt)] = self._tick()
            case Jump(target) if target not in self._inner:
                self.leaving[target] = Jump(target)
            case Jump(target) if target not in self._open:
                raise Unmodelled("has a `goto` that jumps backward or into a block", stmt.origin)
            case Return(value):
                self.leaving[self._return] = Return(value and Var(self.result))
                leave = Jump(self._return, stmt.origin)
                if value is None:
                    return (leave,)
                kept = converted(value, self.result.type, implicit=True)
                return Assign(Var(self.result), kept, stmt.origin), leave
        return (stmt,)


def targets(block: Block) -> Counter[Label]:
    """With the number of jumps to each."""
    return Counter(stmt.target for stmt in statements(block) if isinstance(stmt, Jump))


def labels_in(block: Block) -> set[Label]:
    """Those that are placed in it, and those behind its loops."""
    found = (s for s in statements(block) if isinstance(s, Place | Loop))
    return {s.label if isinstance(s, Place) else s.after for s in found}


def is_simple(block: Block, last: bool = True) -> bool:
    """Whether the block can be one statement: assignments and branches, jumping only last."""
    for at, stmt in enumerate(block):
        final = last and at == len(block) - 1
        if isinstance(stmt, If):
            if not (is_simple(stmt.then, final) and is_simple(stmt.otherwise, final)):
                return False
        elif not (isinstance(stmt, Assign | Evaluate) or (final and isinstance(stmt, Jump))):
            return False
    return True


def _split(stmt: If) -> Block:
    """Two tests for a jump on `a || b` or `!(a && b)`, since one of them may be affine."""
    condition, then, otherwise = stmt.condition, stmt.then, stmt.otherwise
    origin = replace(stmt.origin, text=None)
    while isinstance(condition, Unary) and condition.op == "!":
        condition, then, otherwise = condition.operand, otherwise, then
    match condition, then, otherwise:
        case (Binary("&&", left, right), (), (Jump(),)) | (
            Binary("||", left, right),
            (Jump(),),
            (),
        ):
            return If(left, then, otherwise, origin), If(right, then, otherwise, origin)
    return ()


def early_exits(region: Loop | Scop) -> set[Origin]:
    """The branches that jump, other than the loops' own tests."""
    code = list(statements([region]))
    tests = {stmt.origin for stmt in code if isinstance(stmt, Loop)}
    return {stmt.origin for stmt in code if isinstance(stmt, If) and targets((stmt,))} - tests


def _depth(stmt: Stmt) -> int:
    inner = max((_depth(s) for block in blocks(stmt) for s in block), default=0)
    return inner + isinstance(stmt, Loop)


def check_size(region: Loop | Scop) -> None:
    if (depth := _depth(region)) > limits.NEST_DEPTH:
        raise Unmodelled(f"is {depth} deep, over the limit of {limits.NEST_DEPTH}", region.origin)
    count = sum(isinstance(stmt, Assign | Evaluate) for stmt in statements([region]))
    check_count(count, limits.NEST_ASSIGNMENTS, region)
    check_count(_least_statements((region,)), limits.NEST_STATEMENTS, region)


def _least_statements(block: Block) -> int:
    """How many the block has if each long run of assignments can become one."""
    count = 0
    for is_run, group in groupby(
        block, lambda stmt: isinstance(stmt, Declare) or is_simple((stmt,))
    ):
        own = list(group)
        found = sum(isinstance(stmt, Assign | Evaluate) for stmt in own)
        found += sum(_least_statements(inner) for stmt in own for inner in blocks(stmt))
        count += 1 if is_run and found > limits.SEPARATE_STATEMENTS else found
    return count


def check_count(count: int, limit: int, region: Loop | Scop) -> None:
    if count > limit:
        reason = f"has {count} statements, over the limit of {limit}"
        raise Unmodelled(reason, region.origin)
