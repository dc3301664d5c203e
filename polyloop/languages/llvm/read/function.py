"""One function as a loop tree."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from polyloop.cfg.loops import NaturalLoop
from polyloop.cfg.structure import Arm, Node, structure
from polyloop.languages.graphs import irreducible
from polyloop.languages.llvm.graph.ssa import live_in
from polyloop.languages.llvm.read.arithmetic import retyped
from polyloop.languages.llvm.read.conditionals import with_conditionals
from polyloop.languages.llvm.read.descriptors import Contiguous, as_contiguous
from polyloop.languages.llvm.read.effects import is_marker
from polyloop.languages.llvm.read.naming import ELEMENT
from polyloop.languages.llvm.read.obstacles import obstacle, why_unwritable
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.read.values import Values
from polyloop.languages.llvm.text.binding import INLINED_PREFIX, ExitEdge, Foreign, LoopSite
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import BYTE
from polyloop.languages.llvm.text.ops import Branch, Operand
from polyloop.languages.llvm.text.tags import is_typed
from polyloop.tree.expr import (
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Index,
    Symbol,
    Var,
    conjunction,
    root_name,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.program import Function, Pin, Rules
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    Label,
    Loop,
    Opaque,
    Origin,
    Return,
    Stmt,
    parts_in,
    statements,
)
from polyloop.tree.types import BOOL, LONG, ArrayOf, Pointer

_DATA = Pointer(BYTE)


class FunctionReader:
    def __init__(self, source: Source, routine: Routine, typical: Mapping[str, int]) -> None:
        self._source, self._actual, self._origin = source, routine, source.origin
        self._assumed: Mapping[str, list[Contiguous]] = {}
        if source.is_fortran and not routine.obstacle:
            routine, self._assumed = as_contiguous(routine, source.layout)
        self.routine, self.layout, self._module = routine, source.layout, source.module
        self.values = values = Values(source, routine, typical)
        self._pins: dict[str, Expr] = {}
        self.sites: dict[Loop, Callable[[], LoopSite]] = {}
        self._addresses = {symbol: address for address, symbol in values.objects.items()}
        self._private = self._private_variables()

    def function(self) -> Function:
        routine, values = self.routine, self.values
        nodes = {name: self._node(name) for name in routine.graph.order}
        body = structure(routine.graph, nodes, self._loop)
        origin = self._origin(routine.span.start + 1)
        if regions := routine.graph.irreducible:
            mentions = frozenset({*values.scalars.values(), *values.objects.values()})
            where = self._origin(routine.blocks[regions[0][0]].line)
            body = (Opaque(irreducible(regions[0]), mentions, body, where),)
        is_cxx = self._source.is_compiled and not self._source.is_fortran
        in_loops = routine.instructions(routine.graph.innermost)
        return Function(
            self._source.functions[routine.name],
            tuple(values.scalars[parameter.name] for parameter in routine.parameters),
            self.layout.type(routine.result),
            (*self._declarations(None, origin), *body),
            origin,
            escaping=frozenset(values.objects[slot] for slot in self._escaping_slots()),
            fresh=frozenset(_slots(body)),
            globals=tuple(values.globals.values()),
            pins=tuple(self._pinned()),
            unwritable=tuple(
                (routine.blocks[outer.header].line, reason)
                for loop in routine.graph.loops
                if (reason := why_unwritable(self._source, routine, loop))
                for outer in loop.outwards()
            ),
            rules=Rules(
                rows_bind=not _has_inner_subscripts(body),
                typed=is_cxx and is_typed(self._module, routine, in_loops),
                allocates=all(map(self._module.is_from_library, ("calloc", "free"))),
                first_index=int(self._source.is_fortran),
            ),
        )

    def _pinned(self) -> Iterator[Pin]:
        """What each loop assumes of the strides of its arrays."""
        for block, arrays in self._assumed.items():
            for array in dict.fromkeys(arrays):
                test = self._is_contiguous(array)
                text = f"contiguous({root_name(self.values.cell(array.base, array.offset, _DATA))})"
                # A second test under one name is of another rank, or of a namesake.
                known = self._pins.setdefault(text, test)
                self._pins[text] = known if test in walk(known) else Binary("&&", known, test, BOOL)
                for loop in self.routine.graph.innermost[block].outwards():
                    line = self.routine.blocks[loop.header].line
                    yield Pin(line, line, text)

    def _is_contiguous(self, array: Contiguous) -> Expr:
        field = partial(self.values.cell, array.base, kind=LONG)
        tests: list[Expr] = [Cast(self.values.operand(Operand("ptr", array.base)), BOOL)]
        stride: Expr = Const(array.element_bytes, LONG)
        for dimension in range(array.rank):
            tests.append(Binary("==", field(array.stride(dimension)), stride, BOOL))
            stride = Binary("*", stride, field(array.extent(dimension)), LONG, wraps=True)
        return conjunction(tests)

    def _node(self, name: str) -> Node:
        *code, last = self.routine.blocks[name].instructions
        body = [stmt for instruction in code for stmt in self._statements(instruction)]
        origin = self._origin(last.line or self.routine.blocks[name].line)
        conditions: dict[str, Expr] = {}
        targets = list(dict.fromkeys(last.targets))
        if last.opcode == "ret":
            results = (self.values.operand(o, self.layout.type(o.type)) for o in last.op.operands)
            body.append(Return(next(results, None), origin))
        elif last.opcode not in ("br", "switch"):
            body += self._statements(last)
            body += [] if targets else [Return(None, origin)]
            for target in targets[:-1]:
                conditions[target] = Call(f"reaches {target}", (), BOOL, pure=False)
        elif len(targets) > 1 and isinstance(last.op, Branch):
            conditions = self._conditions(last.op, last.opcode == "br")
            targets = [*conditions, last.op.default]
        arms = (Arm(conditions.get(t), self._copies(name, t), t) for t in targets)
        return Node(tuple(body), tuple(arms), origin)

    def _conditions(self, branch: Branch, is_two_way: bool) -> dict[str, Expr]:
        value = self.values.operand(branch.tested)
        if is_two_way:
            return {branch.table[0][1]: value}
        tests: dict[str, list[Expr]] = defaultdict(list)
        for number, target in (case for case in branch.table if case[1] != branch.default):
            case = self.values.operand(Operand(branch.tested.type, number), value.type)
            tests[target].append(Binary("==", value, case, BOOL))
        return {target: _any_of(own) for target, own in tests.items()}

    def _statements(self, instruction: Instruction) -> Iterator[Stmt]:
        values, result, origin = self.values, instruction.result, self._origin(instruction.line)
        if is_marker(instruction) or result in values.folded or result in values.objects:
            return
        if (memory := instruction.plain) and memory.value:
            target = values.place(memory.address, self.layout.type(memory.type))
            stored = values.operand(Operand(memory.type, memory.value), target.type)
            yield Assign(target, stored, origin)
        elif result:
            variable = Var(values.scalars[result])
            yield Assign(variable, retyped(values.computed(instruction), variable.type), origin)
        else:
            yield Evaluate(values.computed(instruction), origin)

    def _copies(self, source: str, target: str) -> Block:
        """An edge's phis, which all read before any writes, as assignments in sequence."""
        origin = self._origin(self.routine.blocks[target].line)
        pending: dict[Symbol, Expr] = {}
        for phi in self.routine.blocks[target].phis:
            symbol, value = self.values.scalars[phi.result], phi.incoming[source]
            if value not in ("undef", "poison") and self.values.scalars.get(value) is not symbol:
                pending[symbol] = self.values.operand(Operand(phi.type, value), symbol.type)
        copies: list[Stmt] = []
        while pending:
            read = {s for own, value in pending.items() for s in symbols(value) if s is not own}
            symbol = next((s for s in pending if s not in read), next(iter(pending)))
            if symbol in read:
                saved = Symbol(f"{symbol.name}_old", symbol.type)
                copies += [Declare(saved, origin), Assign(Var(saved), Var(symbol), origin)]
                pending = {s: substitute(v, {symbol: Var(saved)}) for s, v in pending.items()}
            copies.append(Assign(Var(symbol), pending.pop(symbol), origin))
        return tuple(copies)

    def _private_variables(self) -> dict[NaturalLoop | None, list[Symbol]]:
        """Each variable under the innermost loop that neither carries it nor lets it out."""
        graph, values = self.routine.graph, self.values
        blocks: dict[Symbol, list[str]] = defaultdict(list)
        for name in graph.order:
            for value in sorted(values.liveness.mentioned[name] & values.scalars.keys()):
                blocks[values.scalars[value]].append(name)
        carried = {
            loop: {values.scalars.get(value) for value in values.liveness.entering[loop.header]}
            for loop in graph.loops
        }
        found: dict[NaturalLoop | None, list[Symbol]] = defaultdict(list)
        found[None] += (symbol for symbol in values.objects.values() if symbol.storage == "local")
        for symbol, mentions in blocks.items():
            first = graph.innermost.get(mentions[0])
            loops = (
                loop
                for loop in (first.outwards() if first else ())
                if symbol not in carried[loop] and all(block in loop for block in mentions)
            )
            if symbol.storage != "parameter":
                found[next(loops, None)].append(symbol)
        return found

    def _declarations(self, loop: NaturalLoop | None, origin: Origin) -> Block:
        where = replace(origin, start=0, end=0)  # No assignment is part of the declaration.
        return tuple(Declare(symbol, where) for symbol in self._private[loop])

    def _escaping_slots(self) -> set[str]:
        """The stack slots whose address is used for more than loading and storing."""
        used = self.routine.merged
        for instruction in self.routine.instructions():
            result = instruction.result
            if memory := instruction.plain:
                used.append(memory.value or "%")
            elif not is_marker(instruction) and not (
                result in self.values.folded and self.values.addresses.computed(result)
            ):
                used += instruction.uses
        bases = {self.values.addresses.of(value).base for value in used if value[0] == "%"}
        return {base for base in bases if base in self.values.objects and base[0] == "%"}

    def _loop(
        self, loop: NaturalLoop, init: Block, body: Block, after: Label, exits: Mapping[Label, str]
    ) -> Loop:
        origin = self._origin(self.routine.blocks[loop.header].line)
        made = Loop(
            init,
            (*self._declarations(loop, origin), *with_conditionals(body, self._private[loop])),
            after,
            self._source.loop_name(loop.header),
            _form(loop),
            origin,
            obstacle(self._source, self.routine, loop),
            self._is_inlined(loop),
        )
        self.sites[made] = lambda: self._site(loop, exits)
        return made

    def _is_inlined(self, loop: NaturalLoop) -> bool:
        """Whether it stands for a call, or for an operation on whole arrays."""
        phis = self.routine.blocks[loop.header].phis
        is_implied = (
            self._source.is_fortran and phis and self.values.names.of([phis[-1].result]) == ELEMENT
        )
        return bool(is_implied) or loop.header.startswith(INLINED_PREFIX)

    def _site(self, loop: NaturalLoop, exits: Mapping[Label, str]) -> LoopSite:
        scalars = self.values.scalars
        live = self.values.liveness.leaving(loop.entering[0])
        entering = {scalars[value]: value for value in sorted(live) if value in scalars}
        entering |= {scalars[p.name]: p.name for p in self.routine.parameters}
        module, leaving = self._module, self._exits(loop, exits)
        return LoopSite(
            module, self._actual, loop.header, entering, self._addresses, leaving, self._pins
        )

    def _exits(self, loop: NaturalLoop, labels: Mapping[Label, str]) -> dict[Label, ExitEdge]:
        """Later code needs the values that it uses, and a later nest those that they fold to."""
        routine, values = self.routine, self.values
        outside = {value for value, block in routine.uses() if block not in loop}
        own = [value for value, home in routine.homes.items() if home in loop]
        live = live_in(routine, outside.intersection(own))
        exits = {}
        for label, block in labels.items():
            variables = values.liveness.entering[block]
            needed = (v for v in own if v in variables or block in live.get(v, ()))
            phis = {phi.result: values.local(phi.result) for phi in routine.blocks[block].phis}
            exits[label] = ExitEdge(block, phis, {value: values.local(value) for value in needed})
        return exits


def _slots(body: Block) -> Iterator[Symbol]:
    """The pointers that only ever hold an array of run-time size on the stack."""
    stores = [stmt for stmt in statements(body) if isinstance(stmt, Assign)]
    counts = Counter(stmt.target for stmt in stores if isinstance(stmt.target, Var))
    for stmt in stores:
        value = stmt.value.operand if isinstance(stmt.value, Cast) else stmt.value
        is_slot = isinstance(value, Foreign) and value.template.opcode == "alloca"
        if is_slot and isinstance(stmt.target, Var) and counts[stmt.target] == 1:
            yield from [symbol] if (symbol := stmt.target.symbol).storage == "temporary" else []


def _any_of(tests: list[Expr]) -> Expr:
    """Balanced, since a `switch` may have thousands of cases."""
    half = (len(tests) + 1) // 2
    return (
        Binary("||", _any_of(tests[:half]), _any_of(tests[half:]), BOOL) if tests[1:] else tests[0]
    )


def _form(loop: NaturalLoop) -> str:
    if loop.is_rotated:
        return "tested at the bottom"
    if loop.is_exiting(loop.header):
        return "tested at the top"
    return "tested in the middle" if loop.exits else "endless"


def _has_inner_subscripts(body: Block) -> bool:
    """Whether a subscript could leave a row or a field, which in IR it may."""
    return any(
        isinstance(part.base.type, ArrayOf)
        and not (isinstance(part.base, Var) or isinstance(part.index, Const))
        for part in parts_in(body)
        if isinstance(part, Index)
    )
