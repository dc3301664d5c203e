"""Basic blocks for the statements that replace one loop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from polyloop.errors import Unknown
from polyloop.languages.llvm.emit.builder import Builder
from polyloop.languages.llvm.emit.regions import Region
from polyloop.languages.llvm.emit.vectors import VectorWriter
from polyloop.languages.llvm.readback.marks import record
from polyloop.languages.llvm.readback.paths import ORIGINAL
from polyloop.languages.llvm.text.binding import ExitEdge
from polyloop.languages.llvm.text.code import BasicBlock, Instruction, Namer, branch, copy, jump
from polyloop.languages.llvm.text.layout import size_of, spelling_of
from polyloop.languages.llvm.text.ops import Operand
from polyloop.tree.expr import AddressOf, Binary, Const, Expr, Symbol, Var, walk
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
    assigned,
    expressions,
    statements,
)
from polyloop.tree.types import ArrayOf, Int


@dataclass(frozen=True)
class Fragment:
    """Blocks that start at the first. `original`, if it is among them, enters the old loop.

    `inputs` gives, for phis outside, the value that comes from each of these blocks.
    `variables` has the one that each of the `slots` holds.
    """

    blocks: dict[str, BasicBlock]
    slots: Sequence[Instruction]
    original: str
    inputs: dict[str, dict[str, str]]
    variables: dict[str, Symbol]


def fragment(region: Region, replacement: Block, namer: Namer) -> Fragment:
    return _Writer(region, replacement, namer).fragment(region.after)


class _Writer:
    def __init__(self, region: Region, replacement: Block, namer: Namer) -> None:
        site = region.site
        self.site, self.replacement, self.builder = site, replacement, Builder(namer)
        everything = list(statements(replacement))
        rebound = {s.counter for s in everything if isinstance(s, For)}
        rebound |= {symbol for s in everything if isinstance(s, Let) for symbol, _ in s.bindings}
        fixed = site.entering.keys() - assigned(replacement) - rebound
        self.code = VectorWriter(self.builder, region, fixed)
        self.addressed = {
            part.place.symbol
            for stmt in everything
            for expr in expressions(stmt)
            for part in walk(expr)
            if isinstance(part, AddressOf) and isinstance(part.place, Var)
        }
        self.labels = {label: self.builder.label("exit") for label in site.exits}
        self.original = self.builder.label("original")
        self.variables: dict[str, Symbol] = {}

    def fragment(self, after: Label) -> Fragment:
        builder, site = self.builder, self.site
        defined = {p.name for p in site.routine.parameters if "noundef" in p.attributes}
        given = [Operand(spelling_of(s.type), value) for s, value in site.entering.items()]
        with builder.hoisted():
            places = (Operand("ptr", address) for address in site.addresses.values())
            builder.add(record(site, None, [*given, *places]))
        for symbol, value in site.entering.items():
            with builder.hoisted():
                kind = spelling_of(symbol.type)
                # New code tests an inner bound even where the source never gets to it.
                may_be_poison = isinstance(symbol.type, Int) and value not in defined
                first = self.code.frozen(value, kind) if may_be_poison else value
                builder.add(copy(self.code.variable(symbol), kind, first))
        self.block(self.replacement)
        ending = jump(self.labels[after]) if after in site.exits else _UNREACHABLE
        inputs: dict[str, dict[str, str]] = {}
        for label, leaving in site.exits.items():
            builder.end(ending, self.labels[label])
            inputs |= self._leave(label, leaving)
            ending = jump(leaving.block)
        builder.end(ending, self.original)
        builder.add(record(site, ORIGINAL))
        builder.end(jump(site.header))
        return Fragment(builder.blocks(), builder.slots, self.original, inputs, self.variables)

    def _leave(self, label: Label, leaving: ExitEdge) -> dict[str, dict[str, str]]:
        """Define again each value of the old loop that later code uses."""
        for name, expr in leaving.values.items():
            self.builder.add(copy(name, self.site.routine.types[name], self.code.value(expr)))
        values = {phi: self.code.value(expr) for phi, expr in leaving.phis.items()}
        types = self.site.routine.types
        handed = [*((name, name) for name in leaving.values), *values.items()]
        self.builder.add(record(self.site, label, (Operand(types[n], v) for n, v in handed)))
        return {phi: {self.builder.block: value} for phi, value in values.items()}

    def block(self, block: Block) -> None:
        """Labels are named anew each time, since unrolling repeats them."""
        own = {s.label: self.builder.label("join") for s in block if isinstance(s, Place)}
        self.labels |= own
        for stmt in block:
            self.builder.location = self.code.annotations.location(stmt.origin)
            self._statement(stmt)

    def _statement(self, stmt: Stmt) -> None:
        builder, code = self.builder, self.code
        match stmt:
            case Assign(target, value):
                code.assign(target, value)
            case Evaluate(value):
                code.value(value)
            case Declare(symbol):
                if symbol not in code.addresses:
                    self._create(symbol)
            case If(condition, then, otherwise):
                test = code.condition(condition)
                code.either(test, lambda: self.block(then), lambda: self.block(otherwise))
            case Jump(target):
                builder.end(jump(self.labels[target]))
            case Place(label):
                builder.fall_into(self.labels[label])
            case Original():
                builder.end(jump(self.original))
            case Let(bindings, body):
                with self._scope(bindings):
                    self.block(body)
            case For(counter, start):
                with self._scope([(counter, start)] if stmt.step else []):
                    self._for(stmt)
            case Loop(init, body, after):
                top = builder.label("loop")
                done = builder.label("done") if after not in self.site.exits else None
                self.labels |= {after: done} if done else {}
                builder.lines[top] = stmt.origin.start
                self.block(init)
                builder.fall_into(top)
                self.block(body)
                builder.end(jump(top), done)
            case _:
                raise Unknown(f"LLVM IR cannot express a generated {type(stmt).__name__}")

    def _for(self, loop: For) -> None:
        builder, counter = self.builder, Var(loop.counter)
        top, body, done = (builder.label(f"{loop.counter.name}.{r}") for r in _PARTS)
        builder.lines[top] = loop.origin.start or self.site.routine.blocks[self.site.header].line
        builder.fall_into(top)
        builder.end(branch(self.code.condition(loop.test), body, done), body)
        self.block(loop.body)
        if loop.step:
            op, step = "+" if loop.step > 0 else "-", Const(abs(loop.step), counter.type)
            self.code.assign(counter, Binary(op, counter, step, counter.type))
        builder.end(jump(top), done)

    @contextmanager
    def _scope(self, bindings: Sequence[tuple[Symbol, Expr | None]]) -> Iterator[None]:
        """An array with a value starts as zeros."""
        code = self.code
        outer = [(s, code.variables.get(s), code.addresses.get(s)) for s, _ in bindings]
        for symbol, value in bindings:
            # The value may mention the variable that this one hides.
            initial = Var(Symbol(symbol.name, symbol.type))
            is_scalar = not isinstance(symbol.type, ArrayOf)
            if value is not None and is_scalar:
                code.assign(initial, value)
            code.variables.pop(symbol, None)
            code.addresses.pop(symbol, None)
            self._create(symbol)
            if value is not None and is_scalar:
                code.assign(Var(symbol), initial)
            elif value is not None:
                extent = f"ptr {code.addresses[symbol]}, i8 0, i64 {size_of(symbol.type)}"
                self.builder.compute(f"call void @llvm.memset.p0.i64({extent}, i1 false)")
        yield
        for symbol, variable, address in reversed(outer):
            for table, name in (code.variables, variable), (code.addresses, address):
                table.pop(symbol, None)
                table.update({symbol: name} if name else {})

    def _create(self, symbol: Symbol) -> None:
        kind = spelling_of(symbol.type)
        if isinstance(symbol.type, ArrayOf) or symbol in self.addressed:
            self.code.addresses[symbol] = slot = self.builder.allocate(symbol.name, kind)
            self.variables[slot] = symbol
        else:
            self.builder.add(copy(self.code.variable(symbol), kind, "undef"))


_PARTS = ("test", "body", "done")
_UNREACHABLE = Instruction(None, "unreachable", "unreachable")
