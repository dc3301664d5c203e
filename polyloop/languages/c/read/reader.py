"""A C file to a `Program`."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from polyloop import limits
from polyloop.languages.c.read.allocations import confined, fresh_pointers
from polyloop.languages.c.read.calls import Calls
from polyloop.languages.c.read.expressions import ExpressionReader
from polyloop.languages.c.read.inlining import Inlining
from polyloop.languages.c.read.interludes import interludes
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.pins import pins_of, with_pins
from polyloop.languages.c.read.pragmas import runs_at_once
from polyloop.languages.c.read.purity import Purity
from polyloop.languages.c.read.reliance import obstacles
from polyloop.languages.c.read.room import Rooms
from polyloop.languages.c.read.statements import Statements
from polyloop.languages.c.read.syntax import VARIABLES, assigned_in, parameters_of
from polyloop.languages.c.read.text import is_identifier
from polyloop.languages.c.read.threaded import ThreadedStatements
from polyloop.languages.c.read.unit import Unit
from polyloop.languages.c.read.visibility import Visibility
from polyloop.languages.file import read_source
from polyloop.tree.program import Function, Program, Rules
from polyloop.tree.stmt import Loop, Scop, statements
from polyloop.tree.threads import Threaded


def read_c(
    path: Path,
    flags: Sequence[str] = (),
    source: bytes | None = None,
    lines: Collection[int] | None = None,
) -> Program:
    """Read `path`, or `source` as if it were saved there. `flags` are a compiler's.

    With `lines`, the program has only the functions that hold one of those.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION))
    source = read_source(path) if source is None else source
    unit = Unit(path, source, flags)
    expressions = ExpressionReader(unit, _constant_arguments(unit.functions))
    purity, rooms = Purity(unit), Rooms(unit)
    functions, pins = [], []

    def threaded(node: Cursor) -> Threaded:
        reader = ThreadedStatements(expressions, unit.obstacle(node))
        expressions.call = Calls(node, reader, purity).read
        return reader.threaded(node)

    def is_wanted(node: Cursor) -> bool:
        first, last = (unit.text.origin(at, at).line for at in (node.start, unit.macros.end(node)))
        return lines is None or any(first <= line <= last for line in lines)

    for node in filter(is_wanted, unit.functions):
        reader = Statements(expressions, unit.obstacle(node))
        calls = Calls(node, reader, purity)
        expressions.call = calls.read
        function = _function(node, reader, calls.inlining)
        if any(isinstance(stmt, Loop | Scop) for stmt in statements(function.body)):
            function = rooms.with_room(function, node)
        if any(map(runs_at_once, unit.pragmas.inside(unit.file, node.start, function.origin.end))):
            function = replace(function, threaded=partial(threaded, node))
        pins.append(pins_of(node, function.body, expressions.declarations, calls))
        functions.append(function)
    functions = with_pins(functions, pins, unit.macros)
    names = set(filter(is_identifier, set(unit.text.spelt)))
    names |= unit.macros.definitions.names | unit.global_names
    return Program(
        path,
        source,
        "c",
        tuple(functions),
        unit.given.for_building,
        frozenset(names),
        tuple(unit.text.comments),
        unit.is_c89,
        frozenset(unit.macros.definitions.active),
        unit.lasting_names,
    )


def _constant_arguments(functions: list[Cursor]) -> dict[Cursor, int]:
    """The largest constant that the file passes for each parameter, or gives to a variable."""
    found: dict[Cursor, int] = {}
    parts = [part for function in functions for part in function.descendants()]
    changed = {variable for function in functions for variable in assigned_in(function)}
    for node in parts:
        if callee := node.callee and node.callee.definition:
            for parameter, argument in zip(parameters_of(callee), node.children[1:], strict=False):
                inner = argument.stripped()
                variable = inner.referenced if inner.kind == "DECL_REF_EXPR" else None
                source = variable if variable and variable.kind == "VAR_DECL" else argument
                if variable not in changed and isinstance(value := source.evaluate(), int):
                    found[parameter] = max(value, found.get(parameter, value))
    return found


def _function(node: Cursor, reader: Statements, inlining: Inlining) -> Function:
    unit, declarations = reader.expressions.unit, reader.expressions.declarations
    body, named = reader.body(node.children[-1]), dict.fromkeys(node.named)
    variables = dict.fromkeys(declarations.symbol(v) for v in named if v.kind in VARIABLES)
    seen = Visibility(node, declarations, reader.expressions.lent, body)
    fresh = fresh_pointers(node, unit)
    origin = unit.text.origin(node.start, unit.macros.end(node))
    found = obstacles(node, body, inlining.inlined, unit)
    uses = confined(node, fresh, unit).items()
    return Function(
        node.name,
        tuple(map(declarations.symbol, parameters_of(node))),
        declarations.type(node.cursor.result_type),
        body,
        origin,
        frozenset(seen.escaping),
        tuple(symbol for symbol in variables if symbol.storage == "global"),
        frozenset(target.name for target in named if target.kind == "FUNCTION_DECL"),
        obstacles=tuple((unit.text.origin(at, at), reason) for at, reason in found),
        constructs=tuple(reader.positions.constructs(origin)),
        unwritable=tuple(reader.positions.unwritable),
        hidden=tuple(seen.hidden),
        unseen=tuple(seen.unseen),
        fresh=frozenset(map(declarations.symbol, fresh)) - seen.escaping - seen.addressed,
        confined=tuple((declarations.symbol(v), min(at), max(at)) for v, at in uses),
        interludes=tuple(interludes(node.children[-1], unit)),
        is_internal=node.is_internal,
        per_thread=frozenset(unit.pragmas.per_thread),
        rules=Rules(
            rows_bind=True,
            typed=unit.flags.strict_aliasing,
            is_text=True,
            allocates=unit.has_heap,
            wraps=unit.flags.wraps,
        ),
    )
