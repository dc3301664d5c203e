"""A C file to a `Program`."""

from __future__ import annotations

import sys
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from polyloop import limits
from polyloop.errors import InputError
from polyloop.read.c.expressions import Expressions
from polyloop.read.c.libclang import Node, Unit
from polyloop.read.c.macros import Macros
from polyloop.read.c.statements import Statements
from polyloop.read.c.text import Text
from polyloop.read.file import read_source
from polyloop.tree.expr import Symbol
from polyloop.tree.program import Function, Program
from polyloop.tree.stmt import Block, Loop, Scop, blocks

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
    functions = [_function(node, text, expressions) for node in nodes]
    reliance = [_relied_on(n, f.body, expressions) for n, f in zip(nodes, functions, strict=True)]
    pins = macros.pins(call for calls, _ in reliance for _, call in calls)
    functions = [
        replace(function, pins=(*((at, pins[call]) for at, call in calls), *typed))
        for function, (calls, typed) in zip(functions, reliance, strict=True)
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
            parameters = [child for child in callee.children if child.kind == "PARM_DECL"]
            for parameter, argument in zip(parameters, node.children[1:], strict=False):
                inner = argument.stripped()
                variable = inner.referenced if inner.kind == "DECL_REF_EXPR" else None
                source = variable if variable and variable.kind == "VAR_DECL" else argument
                if isinstance(value := source.evaluate(), int):
                    found[parameter] = max(value, found.get(parameter, value))
    return found


def _function(node: Node, text: Text, expressions: Expressions) -> Function:
    declarations, macros = expressions.declarations, expressions.macros
    parameters = [declarations.symbol(c) for c in node.children if c.kind == "PARM_DECL"]
    variables: dict[Symbol, None] = {}
    escaping, callees = set(), set()
    for part in node.descendants():
        target = part.referenced if part.kind == "DECL_REF_EXPR" else None
        if target and target.kind == "FUNCTION_DECL":
            callees.add(target.name)
        elif target and target.kind != "ENUM_CONSTANT_DECL":
            variables[declarations.symbol(target)] = None
        elif part.operator == "&" and part.kind == "UNARY_OPERATOR":
            inner = part.children[0].stripped()
            while inner.kind == "MEMBER_REF_EXPR":
                inner = inner.children[0].stripped()
            target = inner.referenced if inner.kind == "DECL_REF_EXPR" else None
            if target and target.kind != "FUNCTION_DECL":
                escaping.add(declarations.symbol(target))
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
        Statements(text, expressions).body(node.children[-1]),
        text.origin(start, end),
        frozenset(escaping),
        tuple(symbol for symbol in variables if symbol.storage == "global"),
        frozenset(callees),
        hidden=tuple(hidden),
    )


def _outermost(block: Block) -> list[tuple[int, int]]:
    spans = []
    for stmt in block:
        if isinstance(stmt, Loop | Scop):
            spans.append((stmt.origin.start, stmt.origin.end))
        else:
            spans += [span for inner in blocks(stmt) for span in _outermost(inner)]
    return spans


def _relied_on(
    function: Node, body: Block, expressions: Expressions
) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """By offset in the function's loops: the macro calls to pin, and finished type pins."""
    macros, spans = expressions.macros, _outermost(body)
    calls, pins = [], []
    for start, end in spans:
        for use in macros.uses(function.file, start, end):
            found = macros.to_pin(function.file, use.start, use.start + 1, start)
            calls += [(use.start, call) for call in found]
    known: dict[Node, tuple[list[str], list[str]]] = {}
    for part in function.descendants() if spans else ():
        target = part.referenced if part.kind in ("DECL_REF_EXPR", "TYPE_REF") else None
        if target and not target.is_system and target.kind != "ENUM_CONSTANT_DECL":
            at = bisect_right(spans, (part.start, sys.maxsize))
            if at and part.start < spans[at - 1][1] and part.file == function.file:
                if target not in known:
                    known[target] = expressions.declarations.relied_on(target, part.start)
                calls += [(part.start, call) for call in known[target][0]]
                pins += [(part.start, pin) for pin in known[target][1]]
    return calls, pins
