"""A C file to a `Program`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from polyloop import limits
from polyloop.languages.c.read.allocations import confined, fresh_pointers
from polyloop.languages.c.read.calls import Calls
from polyloop.languages.c.read.declarations import Declarations
from polyloop.languages.c.read.expressions import ExpressionReader
from polyloop.languages.c.read.inlining import Inlining
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.pins import pins_of, with_pins
from polyloop.languages.c.read.positions import Positions
from polyloop.languages.c.read.pragmas import runs_at_once
from polyloop.languages.c.read.purity import Purity
from polyloop.languages.c.read.reliance import obstacles
from polyloop.languages.c.read.room import Rooms
from polyloop.languages.c.read.statements import Statements
from polyloop.languages.c.read.syntax import is_assignment, parameters_of, variables_at
from polyloop.languages.c.read.text import is_identifier
from polyloop.languages.c.read.threaded import ThreadedStatements
from polyloop.languages.c.read.unit import Unit
from polyloop.languages.c.read.visibility import Visibility
from polyloop.languages.file import read_source
from polyloop.tree.expr import Symbol
from polyloop.tree.program import Function, Program, Rules
from polyloop.tree.stmt import Block, Loop, Scop
from polyloop.tree.stmt import statements as each_statement
from polyloop.tree.threads import Threaded

_Reader = TypeVar("_Reader", bound=Statements)


def read_c(path: Path, flags: Sequence[str] = (), source: bytes | None = None) -> Program:
    """Read `path`, or `source` as if it were saved there. `flags` are a compiler's."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION))
    source = read_source(path) if source is None else source
    unit = Unit(path, source, flags)
    expressions = ExpressionReader(unit, _constant_arguments(unit.functions))
    purity, rooms = Purity(unit), Rooms(unit)
    functions, pins = [], []

    def prepared(node: Cursor, kind: type[_Reader]) -> tuple[_Reader, Positions, Inlining]:
        positions = Positions(unit, expressions.declarations)
        statements = kind(positions, expressions, unit.obstacle(node))
        inlining = Inlining(expressions, node, statements.inlined)
        expressions.call = Calls(expressions, purity, inlining, statements.is_in_loop).read
        return statements, positions, inlining

    def threaded(node: Cursor) -> Threaded:
        return prepared(node, ThreadedStatements)[0].threaded(node)

    for node in unit.functions:
        statements, positions, inlining = prepared(node, Statements)
        pragmas = unit.pragmas.inside(unit.file, node.start, unit.macros.end(node))
        body = statements.body(node.children[-1])
        function = _function(node, body, unit, expressions.declarations)
        if any(isinstance(stmt, Loop | Scop) for stmt in each_statement(body)):
            function = rooms.with_room(function, node)
        found = obstacles(node, body, inlining.inlined, unit)
        inlined = {callee for _, callee in inlining.inlined}
        pins.append(pins_of(node, body, unit, expressions.declarations, inlined, purity.holds))
        functions.append(
            replace(
                function,
                obstacles=tuple((unit.text.origin(at, at), reason) for at, reason in found),
                threaded=partial(threaded, node) if any(map(runs_at_once, pragmas)) else None,
                constructs=tuple(positions.constructs(function.origin)),
                unwritable=tuple(positions.unwritable),
            )
        )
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
    changed = {v for part in parts if is_assignment(part) for v in variables_at(part.children[0])}
    for node in parts:
        callee = node.referenced if node.kind == "CALL_EXPR" else None
        if callee and (callee := callee.definition) and callee.kind == "FUNCTION_DECL":
            for parameter, argument in zip(parameters_of(callee), node.children[1:], strict=False):
                inner = argument.stripped()
                variable = inner.referenced if inner.kind == "DECL_REF_EXPR" else None
                source = variable if variable and variable.kind == "VAR_DECL" else argument
                if variable not in changed and isinstance(value := source.evaluate(), int):
                    found[parameter] = max(value, found.get(parameter, value))
    return found


def _function(node: Cursor, body: Block, unit: Unit, declarations: Declarations) -> Function:
    parameters = [declarations.symbol(parameter) for parameter in parameters_of(node)]
    variables: dict[Symbol, None] = {}
    callees = set()
    for part in node.descendants():
        target = part.referenced if part.kind == "DECL_REF_EXPR" else None
        if target and target.kind == "FUNCTION_DECL":
            callees.add(target.name)
        elif target and target.kind != "ENUM_CONSTANT_DECL":
            variables[declarations.symbol(target)] = None
    seen, fresh = Visibility(node, unit, declarations), fresh_pointers(node, unit)
    uses = confined(node, fresh, unit).items()
    return Function(
        node.name,
        tuple(parameters),
        declarations.type(node.cursor.result_type),
        body,
        unit.text.origin(node.start, unit.macros.end(node)),
        frozenset(seen.escaping),
        tuple(symbol for symbol in variables if symbol.storage == "global"),
        frozenset(callees),
        hidden=tuple(seen.hidden),
        unseen=tuple(seen.unseen),
        fresh=frozenset(map(declarations.symbol, fresh)) - seen.escaping,
        confined=tuple((declarations.symbol(v), min(at), max(at)) for v, at in uses),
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
