"""A C file to a `Program`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from polyloop import limits
from polyloop.errors import InputError
from polyloop.read.c.calls import Calls
from polyloop.read.c.expressions import Expressions
from polyloop.read.c.inlining import Inlining
from polyloop.read.c.libclang import Node, Unit
from polyloop.read.c.macros import Macros
from polyloop.read.c.positions import Positions
from polyloop.read.c.purity import Purity
from polyloop.read.c.reliance import relied_on
from polyloop.read.c.statements import Statements
from polyloop.read.c.syntax import address_taken, parameters_of
from polyloop.read.c.text import Text
from polyloop.read.file import read_source
from polyloop.tree.expr import Symbol
from polyloop.tree.program import Function, Program
from polyloop.tree.stmt import Block

# libclang brings no omp.h, so the declarations that programs use come from here.
_OWN_HEADERS = Path(__file__).parent / "include"


def read_c(path: Path, flags: Sequence[str] = (), source: bytes | None = None) -> Program:
    """Read `path`, or `source` as if it were saved there. `flags` are a compiler's."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION))
    source = read_source(path) if source is None else source
    unit = _parse(path, source, flags)
    text, macros = Text(unit), Macros(unit)
    declared = [n for n in unit.nodes if n.kind.endswith("_DECL")]
    nodes = [
        node
        for node in declared
        if node.kind == "FUNCTION_DECL" and node.cursor.is_definition() and node.file == unit.file
    ]
    wraps = "-fwrapv" in flags or "-fno-strict-overflow" in flags
    expressions = Expressions(macros, _constant_arguments(nodes), wraps)
    purity, order = Purity(macros), {node: at for at, node in enumerate(declared)}
    # An attribute on a type may be `may_alias`.
    types = (node for node in declared if node.kind in ("TYPEDEF_DECL", "STRUCT_DECL"))
    is_typed = not any(not node.is_system and node.has_attribute for node in types)
    is_typed &= "-fno-strict-aliasing" not in flags
    functions, reliance = [], []
    for node in nodes:
        statements = Statements(Positions(text, macros, expressions.declarations), expressions)
        inlining = Inlining(expressions, node, order, statements.inlined)
        expressions.call = Calls(expressions, purity, inlining, statements.is_in_loop).read
        body = statements.body(node.children[-1])
        calls = tuple((at, callee.name) for at, callee in inlining.direct)
        function = _function(node, body, text, expressions)
        functions.append(replace(function, inlined=calls, strict_aliasing=is_typed))
        reliance.append(relied_on(node, body, inlining.inlined, expressions))
    pins = macros.pins(call for found in reliance for _, call in found.calls)
    functions = [
        replace(function, pins=(*((at, pins[call]) for at, call in found.calls), *found.types))
        for function, found in zip(functions, reliance, strict=True)
    ]
    names = {word for _, word in text.identifiers(0, len(source))}
    names |= macros.definitions.keys() | {node.name for node in declared}
    comments = tuple(text.comments)
    return Program(path, source, "c", tuple(functions), tuple(flags), frozenset(names), comments)


def _parse(path: Path, source: bytes, flags: Sequence[str]) -> Unit:
    if "-m32" in flags:
        raise InputError(f"{path}: only 64-bit targets are supported; leave out -m32")
    # With OpenMP switched on, libclang hides the statements under a directive.
    plain = ["-D_OPENMP=201511" if flag.startswith("-fopenmp") else flag for flag in flags]
    unit = Unit(path, source, [*plain, "-idirafter", str(_OWN_HEADERS)])
    if error := unit.first_error():
        place, message = error
        advice = "correct the file, or pass the flags it is compiled with (-I, -D, or after --)"
        if message.endswith("file not found"):
            advice = "name the folder that holds the header with -I"
        raise InputError(f"{place}: {message}\n  help: {advice}")
    return unit


def _constant_arguments(functions: list[Node]) -> dict[Node, int]:
    """The largest constant that the file passes for each parameter, or gives to a variable."""
    found: dict[Node, int] = {}
    for node in (part for function in functions for part in function.descendants()):
        callee = node.referenced if node.kind == "CALL_EXPR" else None
        if callee and (callee := callee.definition) and callee.kind == "FUNCTION_DECL":
            for parameter, argument in zip(parameters_of(callee), node.children[1:], strict=False):
                inner = argument.stripped()
                variable = inner.referenced if inner.kind == "DECL_REF_EXPR" else None
                source = variable if variable and variable.kind == "VAR_DECL" else argument
                if isinstance(value := source.evaluate(), int):
                    found[parameter] = max(value, found.get(parameter, value))
    return found


def _function(node: Node, body: Block, text: Text, expressions: Expressions) -> Function:
    declarations, macros = expressions.declarations, expressions.macros
    parameters = [declarations.symbol(parameter) for parameter in parameters_of(node)]
    variables: dict[Symbol, None] = {}
    escaping, callees = set(), set()
    for part in node.descendants():
        target = part.referenced if part.kind == "DECL_REF_EXPR" else None
        if target and target.kind == "FUNCTION_DECL":
            callees.add(target.name)
        elif target and target.kind != "ENUM_CONSTANT_DECL":
            variables[declarations.symbol(target)] = None
        elif taken := address_taken(part):
            escaping.add(declarations.symbol(taken))
    if any(part.kind == "INDIRECT_GOTO_STMT" for part in node.descendants()):
        escaping = set(variables)
    start, end = node.start, macros.end(node)
    hidden = text.conditional_identifiers(start, end)
    if any(d.words[:1] == ("include",) for d in text.directives(start, end)):
        # The included text may have an `#if` of its own.
        hidden += [(start, symbol.name) for symbol in variables]
    for use in macros.uses(node.file, node.children[-1].start, end):
        if macros.may_drop_code(use):
            hidden += text.identifiers(use.start, use.end)
    return Function(
        node.name,
        tuple(parameters),
        declarations.type(node.cursor.result_type),
        body,
        text.origin(start, end),
        frozenset(escaping),
        tuple(symbol for symbol in variables if symbol.storage == "global"),
        frozenset(callees),
        hidden=tuple(hidden),
    )
