"""A nest's kernel as a `static` function before the user's, wherever C allows that."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from polyloop.languages.c.emit.expressions import ExpressionPrinter
from polyloop.languages.c.emit.macros import CELLS
from polyloop.languages.c.emit.shield import WORD
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    SizeOf,
    Symbol,
    Var,
    Verbatim,
    conjunction,
    converted,
    element,
    symbols,
    walk,
)
from polyloop.tree.kernel import Caller, Kernel, Parameter, Routine, closed, with_turns
from polyloop.tree.liveness import defined_at
from polyloop.tree.program import Function, Room
from polyloop.tree.slices import Slice
from polyloop.tree.stmt import (
    Assign,
    Block,
    If,
    Let,
    Loop,
    Opaque,
    Origin,
    Scop,
    Stmt,
    all_expressions,
    assigned,
    statements,
)
from polyloop.tree.types import (
    INT,
    LONG,
    ULONG,
    VOID,
    ArrayOf,
    Float,
    Other,
    Pointer,
    Record,
    Type,
    arrays_in,
    pointee,
)

# The operand on the far left is always evaluated, as in `!(p = malloc(n)) || !(q = malloc(n))`.
_FIRST_TARGET = re.compile(rb"[\s(!]*(\w+)\s*=(?!=)")


class _Open(Exception):
    """The kernel needs something that only its function can name."""


def outlined(
    source: bytes, function: Function, region: Loop | Scop, block: Block, names: Iterator[str]
) -> tuple[Block, list[Routine]]:
    """The code with a call for its kernel, and its functions; or else the code as it is."""
    kernel = next((stmt for stmt in statements(block) if isinstance(stmt, Kernel)), None)
    if not (kernel and function.room):
        return block, []
    try:
        outliner = _Outliner(source, function, function.room, region.origin, kernel)
        return outliner.outlined(block, names, region if isinstance(region, Slice) else None)
    except _Open:
        return block, []


class _Outliner:
    def __init__(
        self, source: bytes, function: Function, room: Room, region: Origin, kernel: Kernel
    ) -> None:
        self._source = source
        self._function, self._room, self._region, self._kernel = function, room, region, kernel
        self._is_conditional = any(a <= region.start < b for a, b in room.conditional)
        self._is_threaded = bool(function.threaded) and not function.is_serial(region)
        self._pins: dict[Expr, None] = {}

    def outlined(
        self, block: Block, names: Iterator[str], part: Slice | None
    ) -> tuple[Block, list[Routine]]:
        function, kernel, region = self._function, self._kernel, self._region
        if any(self._room.own.intersection(WORD.findall(t)) for t in function.choices_in(region)):
            raise _Open
        self._check(kernel.body)
        lets = (stmt for stmt in statements(block) if isinstance(stmt, Let))
        temporaries = {s for let in lets for s, _ in let.bindings if s.storage == "temporary"}
        defined = defined_at(function.body, region, self._sets)
        defined |= {*function.parameters, *temporaries}
        defined |= {s for axis in (part.axes if part else ()) for s in (axis.skip, axis.fewer)}
        # What only macros compute on may be a struct in another build, which must still compile.
        hidden = {name for at, name in function.hidden if region.start <= at < region.end}
        defined -= {s for s in defined if s.name in hidden and isinstance(s.type, Float)}
        # Other threads must see no store that the source would not make.
        shared = set(assigned(kernel.body)).difference(part.own if part else ())
        escaping = function.escaping.union(shared if self._is_threaded else ())
        caller = Caller(self._is_shared, escaping, defined, self._declared)
        calling, routine = closed(kernel, next(names), caller)
        code, turns = self._calling(block, calling), list[Routine]()
        with suppress(_Open):
            routine, turns = with_turns(routine, names, caller)
        return code, [*turns, routine]

    def _sets(self, stmt: Stmt) -> list[Symbol]:
        """The variables to which it assigns on every path, in every build that has the nest."""
        start, end, nest = stmt.origin.start, stmt.origin.end, self._region.start
        match stmt:
            case Assign(Var(symbol)):
                found = [symbol]
            case Opaque():
                first = _FIRST_TARGET.match(self._source, start, end)
                name = first and first[1].decode()
                found = [s for s in stmt.assigns if s.name == name or start <= (s.at or -1) < end]
            case _:
                return []
        others = (range(a, b) for a, b in self._room.conditional if not a <= nest < b)
        return [] if any(start in branch for branch in others) else found

    def _calling(self, block: Block, calling: Block) -> Block:
        """The branch that holds the kernel is the guard's, and gets the new pins."""
        result: Block = ()
        for stmt in block:
            if stmt is self._kernel:
                result += calling
            elif isinstance(stmt, Let):
                result += (replace(stmt, body=self._calling(stmt.body, calling)),)
            elif isinstance(stmt, If) and any(s is self._kernel for s in statements(stmt.then)):
                test = conjunction([stmt.condition, *self._pins])
                result += (If(test, self._calling(stmt.then, calling), stmt.otherwise),)
            else:
                result += (stmt,)
        return result

    def _can_name(self, *words: str) -> bool:
        return not self._is_conditional and self._room.own.isdisjoint(words)

    def _is_shared(self, part: Var | Const) -> bool:
        if isinstance(part, Const):
            return self._can_name(*WORD.findall(part.name or ""))
        # Under OpenMP, the name of a global may stand for a private copy.
        is_global = part.symbol.storage == "global" and not self._is_threaded
        return is_global and self._can_name(part.symbol.name)

    def _check(self, body: Block) -> None:
        """Parameters lose the qualifiers of their cells, so no pointer may be handed on."""
        parts = [part for expr in all_expressions(body) for part in walk(expr)]
        kinds = [part.type for part in parts if isinstance(part, Cast)]
        for stmt in statements(body):
            kinds += (s.type for s, _ in stmt.bindings) if isinstance(stmt, Let) else ()
            if isinstance(stmt, Assign) and isinstance(stmt.target.type, Pointer):
                raise _Open
        for kind in set(kinds):
            self._check_name(kind)
            if any(_has_names(array.extent) for array in arrays_in(kind) if array.extent):
                raise _Open
        for call in (part for part in parts if isinstance(part, Call)):
            if call.name.startswith(("POLYLOOP_", "__builtin_")):
                continue
            cells = (pointee(a.type) for a in call.arguments if _is_address(a.type))
            if not self._can_name(call.name) or any(isinstance(kind, Pointer) for kind in cells):
                raise _Open

    def _check_name(self, kind: Type) -> None:
        """libclang puts brackets in the name of a function's type, and of a struct without one."""
        while isinstance(kind, Pointer | ArrayOf):
            kind = pointee(kind)
        if isinstance(kind, Record | Other) and not kind.name.lower().startswith("polyloop_"):
            is_plain = kind == VOID or kind.name.startswith("_Complex")
            if not is_plain and ("(" in kind.name or not self._can_name(kind.name)):
                raise _Open

    def _declared(self, parameters: Sequence[Parameter]) -> list[Parameter]:
        """The numbers come first, since the types of arrays may name them."""
        numbers = [p for p in parameters if not isinstance(p.type, Pointer)]
        pointers = []
        for own in (p for p in parameters if isinstance(p.type, Pointer)):
            self._check_name(own.type)
            given = own.argument
            cell = given.place if isinstance(given, AddressOf) else element(given)
            if isinstance(given, AddressOf) and self._may_be_register(given.place):
                raise _Open
            kind = Pointer(self._type_of(cell, own.symbol.name, numbers))
            argument = Call(CELLS, (given,), Pointer(VOID))
            pointers.append(own._replace(type=kind, argument=argument))
        return numbers + pointers

    def _may_be_register(self, place: Expr) -> bool:
        is_automatic = isinstance(place, Var) and place.symbol.storage in ("local", "parameter")
        is_taken = any(symbol in self._function.escaping for symbol in symbols(place))
        return self._room.has_registers and is_automatic and not is_taken

    def _type_of(self, place: Expr, name: str, numbers: list[Parameter]) -> Type:
        """With extents that the kernel can name. A length that it cannot joins the `numbers`."""
        match kind := place.type:
            case Pointer(target):
                # `sizeof` would load the pointer.
                if not all(self._is_known(array, numbers) for array in arrays_in(target)):
                    raise _Open
                return Pointer(self._type_of(element(place), name, numbers))
            case ArrayOf(cell, extent):
                if not self._is_known(kind, numbers):
                    size: Expr = SizeOf(element(place))
                    if isinstance(cell, ArrayOf):
                        size = Binary("max", size, Const(1, ULONG), ULONG)
                    length = Cast(Binary("/", SizeOf(place), size, ULONG), LONG)
                    numbers.append(Parameter(Symbol(f"{name}_length", LONG), LONG, length))
                    extent = Var(numbers[-1].symbol)
                elif extent and not any(symbols(extent)):
                    # To the pin of its type, a row of run-time length has any length.
                    size = Binary("*", SizeOf(element(place)), converted(extent, ULONG), ULONG)
                    self._pins[Binary("==", SizeOf(place), size, INT)] = None
                return ArrayOf(self._type_of(element(place), name, numbers), extent)
            case Record(tag):
                # The other pins know a struct only by the fields that the nest names.
                own = ExpressionPrinter({})(place)
                self._pins[Verbatim(f"__builtin_types_compatible_p(__typeof__({own}), {tag})")] = (
                    None
                )
        return kind

    def _is_known(self, kind: ArrayOf, numbers: Sequence[Parameter]) -> bool:
        """Whether its extent means in the kernel what it meant where the array was declared."""
        function = self._function
        steady = {p.symbol for p in numbers if p.symbol in function.parameters}
        steady -= {*assigned(function.body)}
        for part in walk(kind.extent) if kind.extent else ():
            if isinstance(part, Var) and (part.symbol not in steady or function.hidden):
                return False
            if isinstance(part, Const) and part.name and not self._is_shared(part):
                return False
            if not isinstance(part, Var | Const | Binary | Cast):
                return False
        return kind.stable


def _is_address(kind: Type) -> bool:
    return isinstance(kind, Pointer | ArrayOf)


def _has_names(extent: Expr) -> bool:
    return not isinstance(extent, Const) or bool(extent.name)
